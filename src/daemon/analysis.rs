//! The thread that owns one camera's pipeline. It takes frames from the link, and orders from everybody else.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select_biased};
use parking_lot::Mutex;

use super::gate::Gate;
use super::link::{Arrival, Link};
use super::recorder::Tap;
use super::reporter::Reporter;
use super::saved::{SavedState, StateFile};
use crate::capture::{Frame, StreamInfo};
use crate::config::CameraConfig;
use crate::events::CameraState;
use crate::frame::{BitMask, Stamp};
use crate::pipeline::Pipeline;
use crate::publish::live::{Command, Request, Shot};
use crate::workers::Workers;

/// How often the thread looks up when nothing comes.
const TICK: Duration = Duration::from_millis(500);
/// The share of the read timeout after which a silent camera counts as stalled.
const STALL_SHARE: f64 = 0.6;
/// A background that has just been learned is saved after this long, so that a power cut does not lose it.
const FIRST_SAVE: Duration = Duration::from_secs(30);

/// What the configuration asks of one camera.
#[derive(Clone)]
pub struct Order {
    pub camera: CameraConfig,
    pub workers: Workers,
    pub save_interval: Duration,
}

/// What a camera's thread is given to work with.
pub struct Wiring {
    pub reporter: Reporter,
    /// The thread ends when the sender is dropped.
    pub orders: Receiver<Order>,
    pub requests: Receiver<Request>,
    pub gate: Arc<Gate>,
    pub state_file: StateFile,
    pub tap: Option<Tap>,
    /// When the thread last came round its loop.
    pub heartbeat: Arc<Mutex<Instant>>,
}

pub struct Analysis {
    wiring: Wiring,
    order: Order,
    link: Link,
    pipeline: Pipeline,
    /// The link's connection that the last frame came on, and what is added to its stamps to make one stream.
    connection: Option<(u64, Stamp)>,
    last_arrival: Instant,
    /// The stream time of the last frame that was not damaged.
    last_whole: f64,
    /// How many of the link's dropped frames have been counted.
    dropped: u64,
    spare_mask: BitMask,
    learning_frozen: bool,
    /// Whether the background is a good one to keep. That of a covered lens, say, is not.
    is_worth_saving: bool,
    next_save: Option<Instant>,
    saver: Option<JoinHandle<()>>,
}

impl Analysis {
    pub fn new(wiring: Wiring, order: Order) -> std::io::Result<Self> {
        Ok(Self {
            link: Link::start(&order.camera.source, &order.camera.options)?,
            pipeline: Pipeline::new(order.camera.settings.clone(), order.workers.clone()),
            wiring,
            order,
            connection: None,
            last_arrival: Instant::now(),
            last_whole: 0.0,
            dropped: 0,
            spare_mask: BitMask::default(),
            learning_frozen: false,
            is_worth_saving: false,
            next_save: None,
            saver: None,
        })
    }

    pub fn run(mut self) {
        if let Some(saved) = self.wiring.state_file.load() {
            self.pipeline.restore(saved.background);
            self.freeze(saved.learning_frozen);
            self.is_worth_saving = true;
        }
        while catch_unwind(AssertUnwindSafe(|| while self.step() {})).is_err() {
            self.pipeline = Pipeline::new(self.order.camera.settings.clone(), self.order.workers.clone());
            self.pipeline.set_learning(!self.learning_frozen);
            self.is_worth_saving = false;
            let (reporter, problem) = (&self.wiring.reporter, "the analysis crashed, and starts again".into());
            reporter.report(reporter.open_ends(), CameraState::Offline, Some(problem), None);
            std::thread::sleep(TICK);
        }
        self.link.stop();
        self.break_off(CameraState::Offline, None);
        self.wait_for_saver();
        self.state_to_save().inspect(|state| self.wiring.state_file.save(state));
        self.link.join();
    }

    /// Handles the next thing that comes. False when it is time to stop.
    fn step(&mut self) -> bool {
        *self.wiring.heartbeat.lock() = Instant::now();
        select_biased! {
            recv(self.wiring.orders) -> order => match order {
                Ok(order) => self.follow(order),
                Err(_) => return false,
            },
            recv(self.wiring.requests) -> request => request.into_iter().for_each(|request| self.answer(request)),
            recv(self.link.arrivals.receiver()) -> arrival => match arrival {
                Ok(Arrival::Frame { frame, info, connection }) => self.analyse(frame, info, connection),
                Ok(Arrival::Lost(problem)) => self.break_off(CameraState::Offline, Some(problem)),
                Err(_) => self.relink(),
            },
            default(TICK) => {}
        }
        self.notice_stall();
        if self.next_save.is_some_and(|due| Instant::now() >= due) {
            self.save_in_background();
        }
        true
    }

    fn follow(&mut self, order: Order) {
        let old = std::mem::replace(&mut self.order, order).camera;
        let Order { camera, workers, save_interval } = &self.order;
        self.pipeline.set_workers(workers.clone());
        self.next_save = self.next_save.map(|due| due.min(Instant::now() + *save_interval));
        if camera.settings != old.settings {
            self.pipeline.reconfigure(camera.settings.clone());
        }
        if (&camera.source, &camera.options) != (&old.source, &old.options) {
            self.relink();
            // The new source may or may not show the same scene.
            match self.state_to_save() {
                Some(state) => self.pipeline.restore(state.background),
                None => self.pipeline.relearn(),
            }
        }
    }

    fn relink(&mut self) {
        self.break_off(CameraState::Connecting, None);
        self.link.stop();
        match Link::start(&self.order.camera.source, &self.order.camera.options) {
            Ok(link) => (self.link, self.connection, self.dropped) = (link, None, 0),
            Err(error) => {
                self.break_off(CameraState::Offline, Some(format!("cannot start a thread: {error}")));
                std::thread::sleep(TICK);
            }
        }
    }

    fn answer(&mut self, request: Request) {
        match request {
            Request::Background(reply) => drop(reply.send(self.pipeline.background())),
            Request::Obey(command, done) => {
                if command == Command::Relearn {
                    self.pipeline.relearn();
                    (self.is_worth_saving, self.next_save) = (false, None);
                    self.wait_for_saver();
                    self.wiring.state_file.remove();
                } else if self.learning_frozen != (command == Command::Freeze) {
                    self.freeze(command == Command::Freeze);
                    self.next_save = Some(Instant::now());
                }
                let _ = done.send(());
            }
        }
    }

    fn freeze(&mut self, frozen: bool) {
        self.learning_frozen = frozen;
        self.pipeline.set_learning(!frozen);
        self.wiring.reporter.learning_frozen(frozen);
    }

    fn analyse(&mut self, mut frame: Frame, info: StreamInfo, connection: u64) {
        frame.stamp = self.place_in_stream(&frame, connection);
        let Wiring { reporter, gate, tap, .. } = &self.wiring;
        let (turn, started) = (gate.enter(), Instant::now());
        let outcome = self.pipeline.process(&frame.picture(), frame.stamp);
        drop(turn);
        self.last_arrival = Instant::now();
        let detection = match outcome {
            Ok(detection) => detection,
            Err(error) => return self.break_off(CameraState::Offline, Some(error.to_string())),
        };

        // A camera whose frames are all damaged is as blind as one that sends none.
        self.last_whole = if frame.stamp.damaged { self.last_whole } else { frame.stamp.time };
        let is_blind = frame.stamp.time - self.last_whole > self.order.camera.options.read_timeout.as_secs_f64();
        let state = if is_blind { CameraState::Stalled } else { detection.state };
        let problem = is_blind.then(|| "the video arrives damaged: check the camera's connection".into());

        let sequence = reporter.feed.counters.lock().frames;
        let mut shot = Shot::new(&reporter.feed.name, sequence, frame, detection, std::mem::take(&mut self.spare_mask));
        shot.header.state = state;
        let shot = Arc::new(shot);
        let before = reporter.feed.publish(shot.clone());
        self.spare_mask = before.and_then(Arc::into_inner).map(|shot| shot.mask).unwrap_or_default();
        reporter.report(detection.events.clone(), state, problem, Some(&shot));

        // A frame counts once all that it brought can be seen.
        let (mut counters, dropped) = (reporter.feed.counters.lock(), self.link.dropped());
        counters.frames += 1;
        counters.dropped += dropped - std::mem::replace(&mut self.dropped, dropped);
        counters.damaged += u64::from(shot.header.damaged);
        counters.analysis_seconds += (self.last_arrival - started).as_secs_f64();
        drop(counters);

        if let Some(tap) = tap {
            tap.send(shot, detection, info, &self.order.camera);
        }
        self.is_worth_saving = detection.state == CameraState::Ready;
        if self.is_worth_saving {
            self.next_save.get_or_insert(self.last_arrival + FIRST_SAVE.min(self.order.save_interval));
        }
    }

    /// Frame numbers and stream time go on across a reconnection, and the time includes the gap.
    fn place_in_stream(&mut self, frame: &Frame, connection: u64) -> Stamp {
        let offset = match self.connection {
            Some((current, offset)) if current == connection => offset,
            _ => {
                let feed = &self.wiring.reporter.feed;
                let offset = feed.newest().map_or_else(Stamp::default, |last| {
                    feed.counters.lock().reconnects += 1;
                    let gap = (frame.decoded_at - last.frame.decoded_at).as_secs_f64();
                    Stamp { index: last.header.frame + 1, time: last.header.time + gap, damaged: false }
                });
                self.connection.insert((connection, offset)).1
            }
        };
        let time = ((offset.time + frame.stamp.time) * 1e6).round() / 1e6;
        Stamp { index: offset.index + frame.stamp.index, time, ..frame.stamp }
    }

    fn notice_stall(&mut self) {
        let options = &self.order.camera.options;
        let patience = options.read_timeout.as_secs_f64() * STALL_SHARE + options.max_fps.map_or(0.0, f64::recip);
        let is_silent =
            self.last_arrival.elapsed().as_secs_f64() > patience && self.link.arrivals.receiver().is_empty();
        let was_streaming = || {
            let state = self.wiring.reporter.feed.health.lock().state;
            !matches!(state, CameraState::Connecting | CameraState::Stalled | CameraState::Offline)
        };
        if is_silent && was_streaming() {
            self.break_off(CameraState::Stalled, Some("the camera is connected but sends no video".into()));
        }
    }

    fn break_off(&mut self, state: CameraState, problem: Option<String>) {
        self.wiring.reporter.report(self.pipeline.interrupt(), state, problem, None);
    }

    fn state_to_save(&self) -> Option<SavedState> {
        let background = self.is_worth_saving.then(|| self.pipeline.background())??;
        Some(SavedState { background, learning_frozen: self.learning_frozen })
    }

    /// The next frame that is worth it sets the time of the next save, so a camera that is offline writes nothing.
    fn save_in_background(&mut self) {
        if self.saver.as_ref().is_some_and(|saver| !saver.is_finished()) {
            return;
        }
        let is_streaming = self.wiring.reporter.feed.health.lock().state == CameraState::Ready;
        self.next_save = is_streaming.then(|| Instant::now() + self.order.save_interval);
        if let Some(state) = self.state_to_save() {
            let file = self.wiring.state_file.clone();
            self.saver = std::thread::Builder::new().name("save".into()).spawn(move || file.save(&state)).ok();
        }
    }

    fn wait_for_saver(&mut self) {
        self.saver.take().map(JoinHandle::join);
    }
}
