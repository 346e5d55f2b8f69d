//! The connection as awc sees it. We dial it ourselves, so that the guard sees the real address and a
//! request's last checks come after the handshake; awc is only lent it.

use super::repair::{self, Head};
use actix_rt::net::{ActixStream, Ready};
use actix_tls::connect::{ConnectError, ConnectInfo, Connection};
use awc::http::Uri;
use bytes::{Buf, BytesMut};
use std::cell::RefCell;
use std::io;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::OwnedSemaphorePermit;

/// awc reads 8 KB at a time. Reading ahead of it saves system calls.
const READ_AHEAD: usize = 60 * 1024;
const LONGEST_HEAD: usize = 128 * 1024;

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}
pub type Socket = Box<dyn Stream>;

/// How far the current request has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Progress {
    Idle,
    Sent,
    Heard,
    HeadPassed,
}

struct State {
    socket: Option<(Socket, OwnedSemaphorePermit)>,
    unread: BytesMut,
    progress: Progress,
    lent: bool,
}

pub struct Wire(Rc<RefCell<State>>);

impl Wire {
    /// The wire, and a client that can use nothing else. The client follows no redirect and has no time limit.
    pub fn new(socket: Socket, permit: OwnedSemaphorePermit) -> (Self, awc::Client) {
        let state = State {
            socket: Some((socket, permit)),
            unread: BytesMut::new(),
            progress: Progress::Idle,
            lent: false,
        };
        let state = Rc::new(RefCell::new(state));
        let lender = state.clone();
        let lend_once = actix_service::fn_service(move |target: ConnectInfo<Uri>| {
            let was_lent = std::mem::replace(&mut lender.borrow_mut().lent, true);
            let loan = (!was_lent)
                .then(|| Connection::new(target.request().clone(), Loan(lender.clone())));
            std::future::ready(loan.ok_or(ConnectError::Unresolved))
        });
        let connector = awc::Connector::new()
            .connector(lend_once)
            .conn_keep_alive(Duration::MAX)
            .conn_lifetime(Duration::MAX);
        (
            Self(state),
            awc::Client::builder()
                .connector(connector)
                .disable_redirects()
                .disable_timeout()
                .finish(),
        )
    }

    /// False once the site has closed the connection, or has sent something unasked.
    pub fn is_open(&self) -> bool {
        let mut state = self.0.borrow_mut();
        let mut context = Context::from_waker(Waker::noop());
        state.socket().is_ok_and(|socket| {
            socket
                .poll_read(&mut context, &mut ReadBuf::new(&mut [0]))
                .is_pending()
        })
    }

    /// Ends a request, and says how far it came.
    pub fn finish(&self) -> Progress {
        let mut state = self.0.borrow_mut();
        if !std::mem::take(&mut state.unread).is_empty() {
            state.socket = None;
        }
        std::mem::replace(&mut state.progress, Progress::Idle)
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.0.borrow_mut().socket = None;
    }
}

impl State {
    fn socket(&mut self) -> io::Result<Pin<&mut Socket>> {
        self.socket
            .as_mut()
            .map(|(socket, _)| Pin::new(socket))
            .ok_or(io::ErrorKind::NotConnected.into())
    }

    fn poll_fill(&mut self, context: &mut Context) -> Poll<io::Result<usize>> {
        let Some((socket, _)) = &mut self.socket else {
            return Poll::Ready(Ok(0));
        };
        self.unread.reserve(READ_AHEAD);
        let read = tokio_util::io::poll_read_buf(Pin::new(socket), context, &mut self.unread);
        if read.is_pending() && self.unread.is_empty() {
            // Thousands of requests may be waiting, and none needs a buffer meanwhile.
            self.unread = BytesMut::new();
        }
        read
    }

    /// Reads until `unread` starts with a final head that awc accepts, or the connection ends.
    fn poll_head(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        loop {
            match if self.unread.is_empty() {
                Head::Partial
            } else {
                repair::inspect(&self.unread)
            } {
                Head::Partial if self.unread.len() > LONGEST_HEAD => {
                    return Poll::Ready(Err(io::Error::other("its head is too long")));
                }
                Head::Partial if ready!(self.poll_fill(context))? == 0 => break,
                Head::Partial => self.progress = Progress::Heard,
                Head::Interim(length) => self.unread.advance(length),
                Head::Sound => break,
                Head::Mended(length, head) => {
                    self.unread = [&head, &self.unread[length..]].concat().as_slice().into();
                    break;
                }
            }
        }
        if self.progress == Progress::Heard {
            self.progress = Progress::HeadPassed;
        }
        Poll::Ready(Ok(()))
    }
}

struct Loan(Rc<RefCell<State>>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.borrow_mut().socket = None;
    }
}

impl std::fmt::Debug for Loan {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Loan")
    }
}

impl AsyncRead for Loan {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        out: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let mut state = self.0.borrow_mut();
        match state.progress {
            Progress::Idle => return state.socket()?.poll_read(context, out),
            Progress::Sent | Progress::Heard => ready!(state.poll_head(context))?,
            Progress::HeadPassed if state.unread.is_empty() => {
                ready!(state.poll_fill(context))?;
            }
            Progress::HeadPassed => {}
        }
        let length = out.remaining().min(state.unread.len());
        out.put_slice(&state.unread[..length]);
        state.unread.advance(length);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Loan {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.0.borrow_mut();
        let written = ready!(state.socket()?.poll_write(context, bytes))?;
        state.progress = Progress::Sent;
        Poll::Ready(Ok(written))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.borrow_mut().socket()?.poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        self.0.borrow_mut().socket = None;
        Poll::Ready(Ok(()))
    }
}

/// awc asks for readiness only of TLS streams that it makes itself.
impl ActixStream for Loan {
    fn poll_read_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::READABLE))
    }

    fn poll_write_ready(&self, _: &mut Context) -> Poll<io::Result<Ready>> {
        Poll::Ready(Ok(Ready::WRITABLE))
    }
}
