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
    /// So much of `unread` is known to hold no whole head.
    inspected: usize,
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
            inspected: 0,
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
        state.inspected = 0;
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

    /// A head that trickles in is not parsed again until it may have ended.
    fn inspect(&mut self) -> Head {
        let blank = self.unread.len() - self.unread.trim_ascii_start().len();
        self.unread.advance(blank);
        let head = match std::mem::take(&mut self.inspected) {
            _ if self.unread.is_empty() => Head::Partial,
            known @ 1..
                if repair::end_of_head(&self.unread[known.saturating_sub(2)..]).is_none() =>
            {
                Head::Partial
            }
            _ => repair::inspect(&self.unread),
        };
        if matches!(head, Head::Partial) {
            self.inspected = self.unread.len();
        }
        head
    }

    /// Reads until `unread` starts with a final head that awc accepts, or the connection ends.
    fn poll_head(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        loop {
            match self.inspect() {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_that_comes_byte_by_byte_is_found_at_its_last() {
        for head in [
            "\r\nHTTP/1.1 200 OK\r\nA: b\r\n\r\n",
            "HTTP/1.1 200 OK\nA: b\n\n",
            "HTTP/1.1 200 OK\r\nno colon\n\r\n",
        ] {
            let mut state = State {
                socket: None,
                unread: BytesMut::new(),
                inspected: 0,
                progress: Progress::Sent,
                lent: false,
            };
            let whole_at = head.bytes().position(|byte| {
                state.unread.extend([byte]);
                !matches!(state.inspect(), Head::Partial)
            });
            assert_eq!(whole_at, Some(head.len() - 1), "{head:?}");
        }
    }
}
