//! How a source is opened, and how much of it is wanted.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::frame::Size;

/// How often a URL that gives one picture is fetched, unless a rate is set.
const USUAL_POLLS_A_SECOND: f64 = 2.0;

/// What carries an RTSP stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    #[default]
    Tcp,
    Udp,
}

/// The default delivers every frame at its full size, once, as fast as it is read.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Plays a file or folder at its own speed, over and over, as if it were a camera.
    pub looping: bool,
    /// Shrinks pictures by the smallest whole factor that leaves their shorter side at most this long.
    pub max_height: Option<usize>,
    /// Skips frames to stay at or under this rate. Skipped frames still count in `Stamp::index`.
    pub max_fps: Option<f64>,
    /// Decodes on a GPU if one will do it, and otherwise in software with a warning.
    pub hardware_decoding: bool,
    /// More than one are only for a file that is played once. They give the same frames sooner, for more CPU.
    pub decoding_threads: usize,
    /// Takes a file's header at its word, where FFmpeg would decode some frames to be sure.
    pub trusts_header: bool,
    pub transport: Transport,
    /// The true rate of a recording, the one to ask a webcam for, or that at which a single picture is fetched.
    pub fps: Option<f64>,
    /// FFmpeg's name of the format to ask a webcam for, such as `mjpeg` or `yuyv422`.
    pub webcam_format: Option<String>,
    pub webcam_size: Option<Size>,
    /// The folder that keeps the first certificate of each TLS camera, so that another is refused. Without one, any
    /// certificate is accepted.
    pub certificates: Option<PathBuf>,
    /// How long a camera may take to send its first video.
    pub open_timeout: Duration,
    /// How long a camera may then stay silent.
    pub read_timeout: Duration,
}

impl Options {
    /// The longest time that these options themselves put between two frames.
    pub fn frame_interval(&self) -> Duration {
        let rate = self.fps.into_iter().chain(self.max_fps).fold(f64::INFINITY, f64::min);
        Duration::try_from_secs_f64(rate.recip()).unwrap_or_default()
    }

    pub(super) fn poll_interval(&self) -> Duration {
        Self { fps: self.fps.or(Some(USUAL_POLLS_A_SECOND)), ..self.clone() }.frame_interval()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            looping: false,
            max_height: None,
            max_fps: None,
            hardware_decoding: false,
            decoding_threads: 1,
            trusts_header: false,
            transport: Transport::default(),
            fps: None,
            webcam_format: None,
            webcam_size: None,
            certificates: None,
            open_timeout: Duration::from_secs(10),
            read_timeout: Duration::from_secs(4),
        }
    }
}
