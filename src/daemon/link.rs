//! The thread that keeps one camera's frames coming: it connects, decodes, and connects again.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::leeway::Leeway;
use crate::capture::{
    Capture, CaptureError, Frame, Options, Progress, Source, Stop, StreamInfo, Transport, keep_connecting,
};
use crate::clips::PacketTap;
use crate::ring::{Consumer, Overflow, Producer, ring};

/// Few, since a decoder keeps the memory of as many frames as it has ever had out. A longer burst has [`Leeway`].
const RING_FRAMES: usize = 4;

pub enum Arrival {
    /// The stamps of a connection's frames start from 0.
    Frame { frame: Frame, info: StreamInfo, connection: u64 },
    /// Why a camera that is connected has given no frame yet.
    Waiting(String),
    /// Why there are no frames.
    Lost(String),
}

/// Dropping it stops the thread.
pub struct Link {
    pub arrivals: Consumer<Arrival>,
    skipped: Arc<AtomicU64>,
    stop: Stop,
    thread: Option<JoinHandle<()>>,
}

impl Link {
    /// It first connects after `delay`.
    pub fn start(source: &Source, options: &Options, tap: PacketTap, delay: Duration) -> std::io::Result<Self> {
        let ((producer, arrivals), stop) = (ring(RING_FRAMES, Overflow::DropOldest), Stop::default());
        let options = Options { looping: true, ..options.clone() };
        let skipped = Arc::<AtomicU64>::default();
        let connector =
            Connector { source: source.clone(), options, stop: stop.clone(), producer, tap, skipped: skipped.clone() };
        let thread = std::thread::Builder::new().name("capture".into()).spawn(move || connector.run(delay))?;
        Ok(Self { arrivals, skipped, stop, thread: Some(thread) })
    }

    /// The frames lost so far for lack of time, before decoding or after it.
    pub fn dropped(&self) -> u64 {
        self.skipped.load(Ordering::Relaxed) + self.arrivals.dropped()
    }

    pub fn stop(&self) {
        self.stop.stop();
    }

    /// Waits until the camera has been told that the session is over.
    pub fn join(mut self) {
        self.stop();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Connector {
    source: Source,
    options: Options,
    stop: Stop,
    producer: Producer<Arrival>,
    tap: PacketTap,
    skipped: Arc<AtomicU64>,
}

impl Connector {
    fn run(self, delay: Duration) {
        if self.stop.wait(delay) {
            return;
        }
        let mut connection = 0;
        let connect = |frames: &mut u64| {
            connection += 1;
            self.read(connection, frames)
        };
        keep_connecting(&self.stop, connect, |problem| _ = self.producer.push(Arrival::Lost(problem)));
    }

    fn read(&self, connection: u64, frames: &mut u64) -> Result<Infallible, CaptureError> {
        let mut capture = Capture::open(&self.source, &self.options, &self.stop)?;
        let tap = self.tap.clone();
        capture.tap(move |parcel| tap.offer(parcel));
        let skipped_before = self.skipped.load(Ordering::Relaxed);
        // Datagrams that are left waiting may be lost, which spoils the frames that follow too.
        let mut leeway = (self.options.transport != Transport::Udp).then(|| Leeway::new(Instant::now()));
        loop {
            let arrival = match capture.advance()? {
                Progress::Frame(frame) => Arrival::Frame { frame, info: capture.info(), connection },
                Progress::AwaitingKeyframe => Arrival::Waiting(CaptureError::NoKeyframe.to_string()),
                Progress::End => return Err(CaptureError::Disconnected),
            };
            *frames += 1;
            if let Some(doubt) = (connection == 1 && *frames == 1).then(|| capture.doubt_about_rate()).flatten() {
                tracing::warn!("{} {doubt}: if that is wrong, set the camera's fps", self.source);
            }
            self.skipped.store(skipped_before + capture.skipped(), Ordering::Relaxed);
            let patience = leeway.as_mut().map(|leeway| leeway.begin_wait(Instant::now())).unwrap_or_default();
            self.producer.push_within(arrival, patience).map_err(|_| CaptureError::Stopped)?;
            leeway.iter_mut().for_each(|leeway| leeway.end_wait(Instant::now()));
        }
    }
}

/// Connects once, for the first frame. `stop` cancels it.
pub fn probe(source: &Source, options: &Options, stop: &Stop) -> Result<Frame, CaptureError> {
    let (deadline, mut capture) = (Instant::now() + options.open_timeout, Capture::open(source, options, stop)?);
    loop {
        match capture.advance()? {
            Progress::Frame(frame) => return Ok(frame),
            Progress::AwaitingKeyframe if Instant::now() < deadline => {}
            Progress::AwaitingKeyframe => return Err(CaptureError::NoKeyframe),
            Progress::End => return Err(CaptureError::Empty),
        }
    }
}
