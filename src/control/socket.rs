//! Listening on the socket. A client that misbehaves loses its own connection, and nothing more.

use super::actor::{Ask, ControlActor};
use super::{Envelope, Reply};
use actix::Addr;
use anyhow::{Context, bail};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio::time::timeout;

const LONGEST_LINE: u64 = 64 * 1024;
const IDLE: Duration = Duration::from_secs(300);
const SLOWEST_READER: Duration = Duration::from_secs(10);

/// The socket's file is removed when this is dropped.
pub struct Socket {
    path: PathBuf,
    listener: UnixListener,
    owner: u32,
}

impl Socket {
    /// Replaces a file that a dead process left, but never a live socket.
    pub fn bind(path: &Path) -> anyhow::Result<Self> {
        if let Ok(found) = path.symlink_metadata() {
            match std::os::unix::net::UnixStream::connect(path) {
                _ if !found.file_type().is_socket() => bail!(
                    "{} is not a socket; move it, or pass --socket",
                    path.display()
                ),
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    std::fs::remove_file(path)?
                }
                _ => bail!(
                    "another process listens at {}; stop it, or pass --socket",
                    path.display()
                ),
            }
        }
        let listener = UnixListener::bind(path)
            .with_context(|| format!("cannot listen at {}", path.display()))?;
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o600))?;
        Ok(Self {
            path: path.into(),
            listener,
            owner: path.metadata()?.uid(),
        })
    }

    pub async fn serve(&self, control: Addr<ControlActor>) -> ! {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => drop(actix_rt::spawn(converse(
                    stream,
                    self.owner,
                    control.clone(),
                ))),
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

async fn converse(
    mut stream: UnixStream,
    owner: u32,
    control: Addr<ControlActor>,
) -> io::Result<()> {
    // Someone may have connected in the instant before the mode was set.
    let user = stream.peer_cred()?.uid();
    if user != owner && user != 0 {
        return Ok(());
    }
    let (reader, mut writer) = stream.split();
    let mut reader = BufReader::new(reader);
    loop {
        let mut line = Vec::new();
        let length = timeout(
            IDLE,
            (&mut reader)
                .take(LONGEST_LINE + 1)
                .read_until(b'\n', &mut line),
        )
        .await??;
        let is_too_long = length as u64 > LONGEST_LINE;
        let request = match length {
            0 => return Ok(()),
            _ if is_too_long => Err(format!("a line may have {LONGEST_LINE} bytes at most")),
            _ if line.trim_ascii().is_empty() => continue,
            _ => Envelope::parse(&line),
        };
        let mut answers = submit(request, user, &control);
        loop {
            let reply = tokio::select! {
                biased;
                reply = answers.recv() => reply,
                () = hung_up(reader.get_ref().as_ref()) => return Ok(()),
            };
            let Some(reply) = reply else { break };
            let mut text = serde_json::to_vec(&reply)?;
            text.push(b'\n');
            for piece in text.chunks(1 << 20) {
                timeout(SLOWEST_READER, writer.write_all(piece)).await??;
            }
        }
        if is_too_long {
            return Ok(());
        }
    }
}

/// Gives the lines of the answer.
fn submit(
    request: Result<Envelope, String>,
    user: u32,
    control: &Addr<ControlActor>,
) -> mpsc::Receiver<Reply> {
    let (replies, answers) = mpsc::channel(16);
    match request {
        Ok(mut envelope) => {
            let who = format!("{} (uid {user})", envelope.who.unwrap_or_default());
            envelope.who = Some(who.trim_start().into());
            control.do_send(Ask { envelope, replies });
        }
        Err(error) => drop(replies.try_send(Reply::failed("bad-request", error))),
    }
    answers
}

/// Ends when the client has gone altogether. One that has only finished writing still gets its answer.
async fn hung_up(stream: &UnixStream) {
    while stream
        .ready(tokio::io::Interest::WRITABLE)
        .await
        .is_ok_and(|ready| !ready.is_write_closed())
    {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
