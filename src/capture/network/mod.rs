//! Reaching a network camera: its TLS, its redirections, and what its refusals mean.

mod body;
mod certificates;
mod jpegs;
mod reply;
mod tunnel;

use std::ffi::CString;
use std::sync::Once;

use ffmpeg_next::{Dictionary, Error, error as errno};

pub(super) use self::body::HttpBody;
pub(super) use self::jpegs::JpegStream;
pub(super) use self::reply::Reply;
use self::tunnel::Tunnel;
use super::log::{self, Complaint};
use super::patience::Patience;
use super::{Address, CaptureError, Options, Transport};

/// FFmpeg keeps no more of an RTSP login, and would send the rest cut off.
const MAX_RTSP_LOGIN_BYTES: usize = 128;
const MAX_REDIRECTIONS: usize = 3;
/// A keyframe arrives in one burst, which overflows the default UDP buffer.
const UDP_BUFFER_BYTES: usize = 4 << 20;

/// The way to a camera. It must outlive whatever was opened through it.
pub(super) struct Route {
    address: Address,
    options: Options,
    tunnel: Option<Tunnel>,
}

impl Route {
    pub fn new(address: &Address, options: &Options) -> Result<Self, CaptureError> {
        if address.is_rtsp() && address.encoded_login().expose().len() > MAX_RTSP_LOGIN_BYTES {
            return Err(CaptureError::unusable("the username and password are too long for FFmpeg's RTSP client"));
        }
        if address.is_rtsp() && options.transport == Transport::Udp {
            warn_of_a_small_udp_buffer();
        }
        let tunnel = address.is_encrypted().then(|| Tunnel::open(address, options)).transpose()?;
        Ok(Self { address: address.clone(), options: options.clone(), tunnel })
    }

    /// Calls `open` with FFmpeg's name and settings for the camera, and again if the camera redirects.
    pub fn connect<T>(
        &mut self,
        patience: &Patience,
        mut open: impl FnMut(&CString, Dictionary) -> Result<T, Error>,
    ) -> Result<T, CaptureError> {
        for _ in 0..=MAX_REDIRECTIONS {
            let url = self.tunnel.as_ref().map_or(self.address.url(), |tunnel| self.address.url_via(tunnel.entrance()));
            let url = CString::new(url.expose()).map_err(|_| CaptureError::Missing)?;
            let ((opened, heard), reply) = Reply::overhear(|| log::listen(|| open(&url, self.settings())));
            patience.check()?;
            let error = match opened {
                Ok(opened) => return Ok(opened),
                Err(error) => error,
            };
            if let Some(failure) = self.tunnel.as_ref().and_then(Tunnel::take_failure) {
                return Err(failure);
            }
            // FFmpeg follows a redirection by itself, but without the login and the tunnel.
            if let Some(next) =
                reply.location().map(|location| self.address.redirected(location)).transpose()?.flatten()
            {
                *self = Self::new(&next, &self.options)?;
                continue;
            }
            return Err(match error {
                _ if heard.has(Complaint::UnknownHost) => CaptureError::Unreachable,
                Error::InvalidData if self.address.is_rtsp() && reply.is_missing() => CaptureError::HungUp,
                Error::Eof | Error::Other { errno: errno::EIO | errno::ECONNRESET | errno::EPIPE }
                    if reply.is_missing() =>
                {
                    CaptureError::HungUp
                }
                _ => reply.explain(error, self.address.is_rtsp()),
            });
        }
        Err(CaptureError::unusable("the camera redirects again and again: check the path of the URL"))
    }

    /// Makes an HTTP request.
    pub fn get(&mut self, patience: &Patience) -> Result<HttpBody, CaptureError> {
        self.connect(patience, |url, settings| HttpBody::open(url, settings, patience))
    }

    fn settings(&self) -> Dictionary<'static> {
        let mut settings = Dictionary::new();
        settings.set("protocol_whitelist", "crypto,http,https,rtmp,rtp,tcp,tls,udp");
        // FFmpeg would follow `http_proxy` in the environment, and hand the camera's login to that proxy.
        settings.set("http_proxy", "");
        // For where a server sends FFmpeg on to. The default differs between versions.
        settings.set("tls_verify", "1");
        if self.tunnel.is_some() {
            settings.set("headers", &format!("Host: {}\r\n", self.address.host()));
        }
        if self.options.transport == Transport::Udp && self.tunnel.is_none() {
            settings.set("rtsp_transport", "udp");
        } else {
            settings.set("rtsp_transport", "tcp");
            // Without a queue, FFmpeg overlooks the packets that a camera drops when its link is slow.
            settings.set("reorder_queue_size", "2");
        }
        settings.set("allowed_media_types", "video");
        settings.set("buffer_size", &UDP_BUFFER_BYTES.to_string());
        // RTMP would be probed for sound that never comes.
        settings.set("analyzeduration", "500000");
        // HLS starts with one segment in hand, for when the next is late.
        settings.set("live_start_index", "-2");
        settings
    }
}

fn warn_of_a_small_udp_buffer() {
    static ONCE: Once = Once::new();
    let limit = std::fs::read_to_string("/proc/sys/net/core/rmem_max").unwrap_or_default();
    ONCE.call_once(|| udp_buffer_warning(&limit).iter().for_each(|warning| tracing::warn!("{warning}")));
}

fn udp_buffer_warning(limit: &str) -> Option<String> {
    let kibibytes = limit.trim().parse::<usize>().ok().filter(|&bytes| bytes < UDP_BUFFER_BYTES)? / 1024;
    Some(format!(
        "the system limits UDP buffers to {kibibytes} KiB, so large keyframes may be lost: use TCP, or run \
         `sysctl net.core.rmem_max={UDP_BUFFER_BYTES}`"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_small_limit_on_udp_buffers_gets_a_warning() {
        assert!(udp_buffer_warning("212992\n").unwrap().contains("to 208 KiB"));
        assert_eq!(["4194304\n", ""].map(udp_buffer_warning), [None, None]);
    }
}
