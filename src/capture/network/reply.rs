//! What a camera answered. FFmpeg's error codes lump most answers together, and only its log has the rest.

use std::cell::RefCell;

use ffmpeg_next::{Error, error as errno};

use crate::capture::CaptureError;

thread_local! {
    static OVERHEARD: RefCell<Option<Reply>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(in crate::capture) struct Reply {
    /// Of the last answer: whether it was RTSP and not HTTP, and its code.
    status: Option<(bool, u16)>,
    location: Option<String>,
    /// The last Digest login on offer, which is the one that FFmpeg takes, has another hash than MD5.
    has_foreign_digest: bool,
}

impl Reply {
    /// Runs `call`, and returns what FFmpeg was answered on this thread meanwhile.
    pub fn overhear<T>(call: impl FnOnce() -> T) -> (T, Self) {
        OVERHEARD.set(Some(Self::default()));
        (call(), OVERHEARD.take().unwrap_or_default())
    }

    /// Takes a line of an answer's head from the log. It is only made if somebody listens.
    pub fn hear(line: impl FnOnce() -> String) {
        OVERHEARD.with_borrow_mut(|reply| reply.iter_mut().zip([line]).for_each(|(reply, line)| reply.add(&line())));
    }

    fn add(&mut self, line: &str) {
        let Some((name, value)) = line.split_once([':', ' ']) else { return };
        let (name, value) = (name.to_ascii_lowercase(), value.trim());
        let plain = value.to_ascii_lowercase().replace(['"', ' '], "");
        if name.starts_with("rtsp/") || name.starts_with("http/") {
            let code = value.split(' ').next().and_then(|code| code.parse().ok());
            self.status = code.map(|code| (name.starts_with("rtsp/"), code));
        } else if name == "location" && self.status.is_some_and(|(_, code)| code / 100 == 3) {
            self.location = Some(value.into());
        } else if name == "www-authenticate" && plain.starts_with("digest") {
            self.has_foreign_digest = plain.contains("algorithm=") && !plain.contains("algorithm=md5");
        }
    }

    pub(super) fn is_missing(&self) -> bool {
        self.status.is_none()
    }

    pub(super) fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    pub(super) fn explain(&self, error: Error, asked_for_rtsp: bool) -> CaptureError {
        CaptureError::Unusable(match (self.status, error) {
            (Some((false, _)), _) if asked_for_rtsp => {
                "this port speaks HTTP: start the address with http://, or use the RTSP port, usually 554".into()
            }
            (Some((true, _)), _) if !asked_for_rtsp => "this port speaks RTSP: start the address with rtsp://".into(),
            (Some((_, 401)), _) if self.has_foreign_digest => {
                "the camera asks for a SHA-256 digest login, which FFmpeg cannot give: set its digest algorithm to MD5"
                    .into()
            }
            (Some((_, 401 | 403)), _) => return CaptureError::LoginRefused,
            (Some((_, 404)), _) => return CaptureError::NoSuchStream,
            (Some((_, 461)), _) => "the camera does not offer this transport: try the other of TCP and UDP".into(),
            (Some((_, code @ (429 | 453 | 500..))), _) => format!(
                "the camera cannot give the stream now (status {code}): it may be starting, or have too many viewers"
            ),
            (Some((_, code @ 400..)), _) => {
                format!("the camera rejects the request (status {code}): check the path of the URL in its manual")
            }
            (_, Error::Eof | Error::Other { errno: errno::EIO }) => return CaptureError::Disconnected,
            (_, Error::Other { errno: errno::EINVAL | errno::EPERM }) => return CaptureError::NotVideo,
            _ => return error.into(),
        })
    }
}
