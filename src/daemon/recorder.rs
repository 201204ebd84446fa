//! The files of `run`. Each has a thread of its own, so a slow disk or reader holds up no camera.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Receiver, Sender, TrySendError};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::mpsc;

use crate::capture::{Source, StreamInfo};
use crate::config::CameraConfig;
use crate::pipeline::Detection;
use crate::prepare::Clock;
use crate::publish::files::{Destinations, Files, WriteError};
use crate::publish::live::{Hub, LiveShot, Notice};

/// How far the writer may fall behind. Each holds a whole picture.
const QUEUED_FRAMES: usize = 32;
/// A network camera's rate is measured over this long, or over as many frames as the queue holds.
const MEASURING_SECONDS: f64 = 2.0;

type Work = Box<dyn FnOnce() -> Result<(), WriteError> + Send>;

struct Take {
    shot: Arc<LiveShot>,
    detection: Detection,
    info: StreamInfo,
    camera: CameraConfig,
}

/// The camera's end of the masks and overlay. The files are finished when it is dropped.
pub struct Tap {
    takes: Sender<Take>,
    has_warned: AtomicBool,
}

impl Tap {
    pub fn send(&self, shot: Arc<LiveShot>, detection: &Detection, mut info: StreamInfo, camera: &CameraConfig) {
        if let Some(cap) = camera.options.max_fps.filter(|&cap| cap < info.fps()) {
            info.rate = ((cap * 1000.0) as u32, 1000);
        }
        let take = Take { shot, detection: detection.clone(), info, camera: camera.clone() };
        let is_full = matches!(self.takes.try_send(take), Err(TrySendError::Full(_)));
        if is_full && !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!("the output takes frames more slowly than the camera gives them, so some are left out");
        }
    }
}

pub struct Recorder {
    pub threads: Vec<JoinHandle<()>>,
    pub failures: mpsc::UnboundedReceiver<WriteError>,
}

impl Recorder {
    pub fn start(to: &Destinations, hub: &Hub) -> std::io::Result<(Self, Option<Tap>)> {
        let (mut works, mut tap) = (Vec::<Work>::new(), None);
        if to.events.is_some() {
            let (to, notices) = (to.clone(), hub.listen());
            works.push(Box::new(move || write_events(&to, notices)));
        }
        let pictures = Destinations { events: None, ..to.clone() };
        if !pictures.is_empty() {
            let (takes, queue) = crossbeam_channel::bounded(QUEUED_FRAMES);
            tap = Some(Tap { takes, has_warned: AtomicBool::new(false) });
            works.push(Box::new(move || write_frames(&pictures, &queue)));
        }
        let (failed, failures) = mpsc::unbounded_channel();
        let spawn = |work: Work| {
            let failed = failed.clone();
            Builder::new().name("files".into()).spawn(move || drop(work().map_err(|error| failed.send(error))))
        };
        Ok((Self { threads: works.into_iter().map(spawn).collect::<Result<_, _>>()?, failures }, tap))
    }
}

fn write_events(to: &Destinations, mut notices: broadcast::Receiver<Notice>) -> Result<(), WriteError> {
    let (mut files, mut is_failing) = (Files::for_events(to)?, false);
    loop {
        match notices.blocking_recv() {
            Ok(Notice::Event(event)) => match files.write_events(std::slice::from_ref(&event)) {
                Ok(()) => is_failing = false,
                Err(error) if error.is_closed_pipe() => return Err(error),
                Err(_) if std::mem::replace(&mut is_failing, true) => {}
                Err(error) => tracing::error!("{error}: {}; it misses events until that is mended", error.source),
            },
            Ok(Notice::Closing) | Err(RecvError::Closed) => return files.finish(),
            Err(RecvError::Lagged(count)) => tracing::warn!("the output was too slow for {count} events"),
            Ok(_) => {}
        }
    }
}

fn write_frames(to: &Destinations, queue: &Receiver<Take>) -> Result<(), WriteError> {
    let Ok(first) = queue.recv() else { return Ok(()) };
    let (mut info, start) = (first.info, first.detection.stamp.time);
    let mut takes = vec![first];
    // Such a camera does not say its rate, or says a wrong one.
    if matches!(takes[0].camera.source, Source::Network(_)) {
        while takes.len() < QUEUED_FRAMES && takes[takes.len() - 1].detection.stamp.time < start + MEASURING_SECONDS {
            let Ok(take) = queue.recv() else { break };
            takes.push(take);
        }
        info.rate = measured_rate(&takes).unwrap_or(info.rate);
    }
    let mut files = Files::create(to, &takes[0].shot.frame, info)?;
    for take in takes.into_iter().chain(queue) {
        files.write(&take.shot.frame, &take.detection, &take.camera.settings)?;
    }
    files.finish()
}

/// The camera's own rate, or the cap on it. One that is nearly whole is taken to be.
fn measured_rate(takes: &[Take]) -> Option<(u32, u32)> {
    let mut clock = Clock::default();
    takes.iter().for_each(|take| _ = clock.step(take.detection.stamp));
    let seconds = takes.last()?.detection.stamp.time - takes.first()?.detection.stamp.time;
    let fps = clock.interval().unwrap_or(seconds / (takes.len() - 1) as f64).recip();
    let fps = takes[0].camera.options.max_fps.map_or(fps, |cap| cap.min(fps));
    let rate = if (fps / fps.round() - 1.0).abs() < 0.02 { (fps.round(), 1) } else { (fps * 1000.0, 1000) };
    (takes.len() > 1 && (0.001..=1000.0).contains(&fps)).then_some((rate.0 as u32, rate.1))
}
