//! Masks on a Unix socket. The client sends a camera's name on a line, and gets one message for each line. A tab
//! and a format after the name ask for the mask's frame too.
//!
//! Were masks pushed, hundreds would wait in the kernel's buffer, and a slow client would read old ones.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::{UnixListener, UnixStream};

use super::live::{EncodedMask, FrameFormat, Hub, Subscription};

/// Room for the longest name, in any script.
const MAX_LINE_BYTES: u64 = 512;

/// The listening socket, whose file goes when it is dropped.
pub struct MaskSocket {
    listener: UnixListener,
    path: PathBuf,
}

impl MaskSocket {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err() {
            // Left by a daemon that was killed.
            fs::remove_file(path)?;
        }
        let socket = Self { listener: UnixListener::bind(path)?, path: path.into() };
        fs::set_permissions(path, Permissions::from_mode(0o660))?;
        Ok(socket)
    }

    pub async fn serve(self, hub: Arc<Hub>) {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(stream, hub.clone()))),
                Err(error) => super::pause_accepting(error).await,
            }
        }
    }
}

impl Drop for MaskSocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

async fn converse(stream: UnixStream, hub: Arc<Hub>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let refusal = match hub.seat() {
        Ok(_seat) => answer_lines(&mut stream, &hub).await?,
        Err(crowded) => crowded.to_string(),
    };
    stream.write_all(&EncodedMask::refusal(refusal).for_client(0)).await
}

/// Goes on until the client leaves, which is an error, or asks for what cannot be given.
async fn answer_lines(stream: &mut BufReader<UnixStream>, hub: &Hub) -> io::Result<String> {
    let mut following: Option<(String, Subscription)> = None;
    loop {
        let mut line = Vec::new();
        if (&mut *stream).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line);
        let Some(request) = line.strip_suffix('\n').map(str::trim) else {
            return Ok(format!("expected a camera's name on a line of at most {MAX_LINE_BYTES} bytes"));
        };
        let (name, frames) = match request.split_once('\t') {
            None => (request, None),
            Some((name, "bgr")) => (name, Some(FrameFormat::Bgr)),
            Some((name, "jpeg")) => (name, Some(FrameFormat::Jpeg)),
            Some((_, format)) => return Ok(format!("the format of frames is {format:?}, expected bgr or jpeg")),
        };
        let (_, masks) = match &mut following {
            Some(current) if current.0 == request => current,
            slot => match hub.feed(name) {
                Some(feed) => slot.insert((request.into(), feed.subscribe(frames))),
                None => return Ok(format!("there is no camera {name:?}")),
            },
        };
        let message = tokio::select! {
            message = masks.next() => message,
            error = hung_up(stream.get_ref()) => return Err(error),
        };
        let Some(message) = message else { return Ok(format!("the camera {name:?} was removed")) };
        let frame = match masks.frame().await {
            Ok(frame) => frame,
            Err(error) => return Ok(error.to_string()),
        };
        stream.write_all(&message).await?;
        if let Some(frame) = frame {
            stream.write_u32_le(frame.len() as u32).await?;
            stream.write_all(&frame).await?;
        }
    }
}

/// Notices a client that leaves while its camera is offline, so that its seat is freed.
async fn hung_up(stream: &UnixStream) -> io::Error {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        if !stream.ready(Interest::WRITABLE).await.is_ok_and(|ready| !ready.is_write_closed()) {
            return io::ErrorKind::BrokenPipe.into();
        }
    }
}
