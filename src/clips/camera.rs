//! A camera's end of its clips. No call waits for the disk or the network.

use std::convert::Infallible;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::writer::{ClipWriter, Delivery, WriterState};
use crate::capture::{CaptureError, Frame, Options, Pace, Packets, Parcel, Source, Stop, keep_connecting};
use crate::config::{CameraConfig, ClipLimits};
use crate::events::Visit;
use crate::mask::Polygon;

/// All that decides how a camera's clips are made.
#[derive(Clone, PartialEq)]
pub(crate) struct ClipOrder {
    /// Another stream than the one that is analysed.
    source: Option<(Source, Options)>,
    privacy: Vec<Polygon>,
    limits: ClipLimits,
}

impl ClipOrder {
    /// `None` for a camera without clips.
    pub fn new(camera: &CameraConfig, limits: ClipLimits) -> Option<Self> {
        let source = camera.clip_source.clone().filter(|source| *source != camera.source);
        let options = Options { fps: None, webcam_format: None, webcam_size: None, ..camera.options.clone() };
        let privacy = camera.settings.privacy.clone();
        camera.clips.then(|| Self { source: source.map(|source| (source, options)), privacy, limits })
    }
}

/// Takes the packets of the stream that is analysed, and drops them unless clips are made of it.
#[derive(Clone, Default)]
pub(crate) struct PacketTap(Arc<Mutex<Option<Inlet>>>);

impl PacketTap {
    pub fn offer(&self, parcel: &Parcel) {
        self.0.lock().iter_mut().for_each(|inlet| inlet.send(parcel.clone()));
    }
}

/// The way to the writing thread. If that falls far behind, packets are left out.
struct Inlet {
    messages: Sender<Delivery>,
    shared: Arc<WriterState>,
    max_bytes: usize,
    follows_loss: bool,
}

impl Inlet {
    fn send(&mut self, parcel: Parcel) {
        let is_full = self.shared.queued_bytes.load(Ordering::Relaxed) > self.max_bytes;
        let follows_loss = std::mem::replace(&mut self.follows_loss, is_full);
        if !is_full {
            self.shared.queued_bytes.fetch_add(parcel.bytes(), Ordering::Relaxed);
            let _ = self.messages.send(Delivery::Parcel { parcel, follows_loss });
        }
    }
}

#[derive(Default)]
pub(crate) struct Clips {
    pub tap: PacketTap,
    running: Option<Taping>,
    /// The last writing thread, which may still be finishing a clip.
    thread: Option<JoinHandle<()>>,
    /// Of each writing thread that has not ended, with the areas that it blanks.
    writers: Vec<(Weak<WriterState>, Vec<Polygon>)>,
    /// When the latest visit began, and when it was last seen.
    moments: Option<[Instant; 2]>,
    /// Why the threads could not be started.
    failure: Option<io::Error>,
}

struct Taping {
    order: ClipOrder,
    messages: Sender<Delivery>,
    shared: Arc<WriterState>,
    stop: Stop,
    open: Option<PathBuf>,
}

impl Drop for Taping {
    fn drop(&mut self) {
        self.stop.stop();
        let _ = self.messages.send(Delivery::Close);
    }
}

impl Clips {
    /// Any change drops the video that is held, and ends the clip that is open. `None` stops the clips.
    pub fn configure(&mut self, order: Option<ClipOrder>, privacy: &[Polygon]) {
        self.writers.retain(|(shared, blanked)| {
            let is_outdated = privacy.iter().any(|area| !blanked.contains(area));
            shared.upgrade().map(|shared| shared.is_withdrawn.fetch_or(is_outdated, Ordering::Relaxed)).is_some()
        });
        if self.running.as_ref().map(|running| &running.order) == order.as_ref() {
            return;
        }
        (*self.tap.0.lock(), self.running) = (None, None);
        self.failure = order.and_then(|order| self.start(order).err());
    }

    fn start(&mut self, order: ClipOrder) -> io::Result<()> {
        let ((messages, queue), shared, stop) =
            (crossbeam_channel::unbounded(), Arc::<WriterState>::default(), Stop::default());
        let (writer, earlier) =
            (ClipWriter::new(shared.clone(), order.privacy.clone(), order.limits), self.thread.take());
        self.thread = Some(Builder::new().name("clips".into()).spawn(move || {
            // Both may have the same file to write.
            earlier.map(JoinHandle::join);
            writer.run(&queue);
        })?);
        self.writers.push((Arc::downgrade(&shared), order.privacy.clone()));
        let max_bytes = order.limits.pre_roll_bytes;
        let inlet = Inlet { messages: messages.clone(), shared: shared.clone(), max_bytes, follows_loss: false };
        match order.source.clone() {
            Some((source, options)) => {
                let stop = stop.clone();
                Builder::new().name("clip source".into()).spawn(move || relay(&source, &options, &stop, inlet))?;
            }
            None => *self.tap.0.lock() = Some(inlet),
        }
        self.running = Some(Taping { order, messages, shared, stop, open: None });
        Ok(())
    }

    /// Call it with each frame of a visit. Another stream has another clock, so only the moments of arrival link them.
    pub fn date(&mut self, visit: &Visit, frame: &Frame) {
        let moment = |time: f64| {
            let ago = Duration::try_from_secs_f64(frame.stamp.time - time).unwrap_or_default();
            frame.decoded_at.checked_sub(ago).unwrap_or(frame.decoded_at)
        };
        self.moments = Some([visit.start, visit.end].map(moment));
    }

    /// Call it whenever a visit may have begun or ended, with the file of the one that is under way.
    pub fn follow(&mut self, path: Option<PathBuf>) {
        let Some((Taping { messages, open, .. }, [began, last_seen])) = self.running.as_mut().zip(self.moments) else {
            return;
        };
        if *open != path {
            let _ = messages.send(path.clone().map_or(Delivery::End(last_seen), |path| Delivery::Begin(path, began)));
            *open = path;
        }
    }

    /// Why the last clip was not written, or the next will not be.
    pub fn problem(&self) -> Option<String> {
        let Some(Taping { shared, .. }) = &self.running else {
            return self.failure.as_ref().map(|error| format!("cannot start a thread for clips: {error}"));
        };
        shared.source_problem.lock().clone().or_else(|| shared.writing_problem.lock().clone())
    }

    /// Waits until the last clip is complete.
    pub fn join(mut self) {
        self.running = None;
        self.thread.take().map(JoinHandle::join);
    }
}

/// Reads a stream without decoding it. A file loops at its own speed.
fn relay(source: &Source, options: &Options, stop: &Stop, mut inlet: Inlet) {
    let shared = inlet.shared.clone();
    let connect = |count: &mut u64| -> Result<Infallible, CaptureError> {
        while !stop.is_stopped() {
            let (mut packets, mut pace, before) = (Packets::open(source, options, stop)?, Pace::default(), *count);
            while let Some(mut parcel) = packets.read()? {
                if (!source.is_live() || packets.is_segmented()) && stop.wait(pace.delay(parcel.time)) {
                    return Err(CaptureError::Stopped);
                }
                (*count, parcel.arrived, *shared.source_problem.lock()) = (*count + 1, Instant::now(), None);
                inlet.send(parcel);
            }
            if *count <= before + 1 {
                return Err(CaptureError::NotVideo);
            }
        }
        Err(CaptureError::Stopped)
    };
    keep_connecting(stop, connect, |problem| *shared.source_problem.lock() = Some(format!("clip_source: {problem}")));
}
