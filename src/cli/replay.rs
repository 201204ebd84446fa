//! The frames of a recording, for the commands that analyse every one.

use std::io;
use std::thread;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use tokio::signal::unix::{SignalKind, signal};

use crate::capture::{Capture, CaptureError, Frame, Options, Source, Stop, StreamInfo};
use crate::frame::Background;
use crate::model::ModelError;
use crate::pipeline::{Detection, Pipeline};
use crate::prepare::{HeadStart, Opening};
use crate::ring::{Consumer, Overflow, ring};

/// Enough to even out the time that keyframes take.
const RING_FRAMES: usize = 4;

/// Why no frame follows.
pub enum Ending {
    Whole,
    CutOff,
    Failed(CaptureError),
}

pub struct Replay {
    pub info: StreamInfo,
    /// What is wrong with the recording's own rate, in words that follow its name.
    pub doubt_about_rate: Option<String>,
    head_start: HeadStart,
    frames: Consumer<Result<Frame, Ending>>,
    stop: Stop,
}

impl Replay {
    /// Also gives the first frame. The rest are decoded on a thread that is not joined, since it may wait on a pipe.
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<(Self, Frame), CaptureError> {
        let mut capture = Capture::open(source, options, stop)?;
        let first = capture.read()?.ok_or(CaptureError::Empty)?;
        let (info, (producer, frames)) = (capture.info(), ring(RING_FRAMES, Overflow::Block));
        let doubt_about_rate = capture.doubt_about_rate().map(|doubt| doubt + ": if that is wrong, give --fps");
        thread::Builder::new().name("capture".into()).spawn(move || {
            let ending = loop {
                match capture.read() {
                    Ok(Some(frame)) => producer.push(Ok(frame))?,
                    Ok(None) if capture.was_cut_off() => break Ending::CutOff,
                    Ok(None) => break Ending::Whole,
                    Err(error) => break Ending::Failed(error),
                }
            };
            producer.push(Err(ending))
        })?;
        let head_start = HeadStart(learn_opening(source, options, stop));
        Ok((Self { info, doubt_about_rate, head_start, frames, stop: stop.clone() }, first))
    }

    /// The pipeline knows the scene from the first frame on, if the recording can be read twice.
    pub fn analyse<'a>(&mut self, frame: &Frame, pipeline: &'a mut Pipeline) -> Result<&'a Detection, ModelError> {
        if let Some(background) = self.head_start.due(&frame.picture(), frame.stamp) {
            pipeline.start_from(background);
        }
        pipeline.process(&frame.picture(), frame.stamp)
    }

    pub fn next_frame(&self) -> Result<Frame, Ending> {
        while !self.stop.is_stopped() {
            match self.frames.receiver().recv_timeout(Duration::from_millis(100)) {
                Ok(next) => return next,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Ending::Failed(io::Error::other("the decoder died").into()));
                }
            }
        }
        Err(Ending::Failed(CaptureError::Stopped))
    }
}

/// A fault only ends the opening early: the analysis meets it again, and reports it.
fn learn_opening(source: &Source, options: &Options, stop: &Stop) -> Option<Background> {
    if !matches!(source, Source::Path(path) if (path.is_file() || path.is_dir()) && !path.starts_with("/dev/stdin")) {
        return None;
    }
    let (mut capture, mut opening) = (Capture::open(source, options, stop).ok()?, Opening::default());
    while capture.read().ok().flatten().is_some_and(|frame| opening.offer(&frame.picture(), frame.stamp)) {}
    opening.background()
}

/// Ctrl-C leaves files that play. A second signal, or a reader that does not read, ends the program at once.
pub fn stop_on_signal(stop: Stop) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = {
        let _entered = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(async {
            let mut next = async || {
                futures_util::future::select(Box::pin(interrupt.recv()), Box::pin(terminate.recv()))
                    .await
                    .factor_first()
                    .0
            };
            next().await;
            stop.stop();
            tokio::time::timeout(Duration::from_secs(5), next()).await.ok();
        });
        std::process::exit(1)
    })?;
    Ok(())
}
