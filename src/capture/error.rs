//! Why a source gives no frames.

use std::io;

use ffmpeg_next::{Error, error as errno};

use crate::frame::{MAX_SIDE, Size};

/// No message names the source or holds a part of its URL; the caller adds the subject.
#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    /// Retry slowly: cameras lock an account after a few failures.
    #[error("login refused: check the username and password")]
    LoginRefused,
    #[error("connection refused: check the address and port")]
    Refused,
    #[error("the host cannot be reached: check its name and the network")]
    Unreachable,
    #[error("the server has no such stream: check the path of the URL")]
    NoSuchStream,
    #[error("timed out waiting for video")]
    TimedOut,
    /// A server closed the connection, or a webcam was unplugged.
    #[error("the camera disconnected")]
    Disconnected,
    #[error("the server hung up without an answer: check the port, and that the camera has room for one more viewer")]
    HungUp,
    #[error("connected, but still waiting for a keyframe: set the camera to send one every second or two")]
    NoKeyframe,
    #[error("permission denied: the user that bgsubd runs as must be allowed to read it, and to enter its folders")]
    Forbidden,
    #[error("the device is busy: another program is using it")]
    Busy,
    /// [`Stop`](super::Stop) fired.
    #[error("stopped")]
    Stopped,
    #[error("no such file, folder or device")]
    Missing,
    #[error("it is empty")]
    Empty,
    #[error("not a video, or in a format that FFmpeg cannot read")]
    NotVideo,
    #[error("the picture is {0}, over the limit of {MAX_SIDE} pixels on a side")]
    TooLarge(Size),
    /// Anything else that is wrong with the source, in plain words.
    #[error("{0}")]
    Unusable(String),
    #[error("{}", without_code(.0))]
    Io(io::Error),
}

impl CaptureError {
    pub(super) fn unusable(reason: impl ToString) -> Self {
        Self::Unusable(reason.to_string())
    }
}

/// "(os error 5)" means nothing to a reader.
pub(crate) fn without_code(error: &io::Error) -> String {
    error.to_string().split(" (os error").take(1).collect()
}

impl From<io::Error> for CaptureError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            NotFound => Self::Missing,
            ConnectionRefused => Self::Refused,
            HostUnreachable | NetworkUnreachable | NetworkDown => Self::Unreachable,
            TimedOut => Self::TimedOut,
            ConnectionReset | ConnectionAborted | BrokenPipe => Self::Disconnected,
            PermissionDenied => Self::Forbidden,
            ResourceBusy => Self::Busy,
            _ => Self::Io(error),
        }
    }
}

impl From<Error> for CaptureError {
    fn from(error: Error) -> Self {
        match error {
            Error::HttpUnauthorized | Error::HttpForbidden => Self::LoginRefused,
            Error::HttpNotFound => Self::NoSuchStream,
            Error::InvalidData | Error::DemuxerNotFound => Self::NotVideo,
            Error::Other { errno: errno::ENODEV } => Self::Disconnected,
            Error::Other { errno } => io::Error::from_raw_os_error(errno).into(),
            other => Self::unusable(other),
        }
    }
}
