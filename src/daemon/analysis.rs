//! The thread that owns one camera's pipeline. It takes frames from the link, and orders from everybody else.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select_biased};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::announcer::Announcer;
use super::gate::Gate;
use super::keeper::Keeper;
use super::link::{Arrival, Link};
use super::recorder::Tap;
use super::roster::Roster;
use crate::capture::{Frame, StreamInfo};
use crate::clips::{ClipOrder, Clips};
use crate::config::CameraConfig;
use crate::events::CameraState;
use crate::frame::{BitMask, Stamp};
use crate::pipeline::Pipeline;
use crate::publish::live::{Command, Feed, LiveShot, Request, Switches};
use crate::saved::SavedState;
use crate::workers::Workers;

/// How often the thread looks up when nothing comes.
const TICK: Duration = Duration::from_millis(500);
/// The share of the read timeout after which a silent camera counts as stalled.
const STALL_SHARE: f64 = 0.6;
const DAMAGED: &str = "the video arrives damaged, and is waiting for a keyframe: check the camera's connection";

/// What the configuration asks of one camera.
#[derive(Clone)]
pub struct Order {
    pub camera: CameraConfig,
    pub workers: Workers,
    pub save_interval: Duration,
    pub clips: Option<ClipOrder>,
}

/// What a camera's thread is given to work with.
pub struct Wiring {
    pub announcer: Announcer,
    /// The thread ends when the sender is dropped.
    pub orders: Receiver<Order>,
    pub requests: Receiver<Request>,
    pub gate: Arc<Gate>,
    pub keeper: Keeper,
    pub roster: Arc<Mutex<Roster>>,
    pub tap: Option<Tap>,
    /// When the thread last came round its loop.
    pub heartbeat: Arc<Mutex<Instant>>,
}

pub struct Analysis {
    wiring: Wiring,
    feed: Arc<Feed>,
    order: Order,
    link: Link,
    clips: Clips,
    pipeline: Pipeline,
    /// The link's connection that the last frame came on, and what is added to its stamps to make one stream.
    connection: Option<(u64, Stamp)>,
    last_arrival: Instant,
    /// How many of the link's dropped frames have been counted.
    dropped: u64,
    spare_mask: BitMask,
}

impl Analysis {
    /// The camera is connected after `delay`.
    pub fn new(wiring: Wiring, order: Order, delay: Duration) -> std::io::Result<Self> {
        let (feed, mut clips) = (wiring.announcer.feed.clone(), Clips::default());
        clips.configure(order.clips.clone(), &order.camera.settings.privacy);
        Ok(Self {
            link: Link::start(&order.camera.source, &order.camera.options, clips.tap.clone(), delay)?,
            clips,
            pipeline: new_pipeline(&order, &feed),
            wiring,
            feed,
            order,
            connection: None,
            last_arrival: Instant::now(),
            dropped: 0,
            spare_mask: BitMask::default(),
        })
    }

    /// `saved` is told when the last events are out and the background is saved. What follows may wait on the network.
    pub fn run(mut self, saved: oneshot::Sender<()>) {
        self.follow(self.order.clone());
        self.wiring.keeper.load();
        while catch_unwind(AssertUnwindSafe(|| while self.step() {})).is_err() {
            // Only the pipeline that crashed knows what has to be ended.
            let problem = Some("the analysis crashed, and starts again".into());
            let _ = catch_unwind(AssertUnwindSafe(|| self.break_off(CameraState::Offline, problem)));
            self.pipeline = new_pipeline(&self.order, &self.feed);
            self.wiring.keeper.judge(false);
            std::thread::sleep(TICK);
        }
        self.link.stop();
        self.break_off(CameraState::Offline, None);
        self.wiring.keeper.save_now(|| state_to_save(&self.pipeline, &self.feed));
        self.clips.follow(None);
        let _ = saved.send(());
        self.clips.join();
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
                Ok(Arrival::Waiting(problem)) => self.break_off(CameraState::Connecting, Some(problem)),
                Ok(Arrival::Lost(problem)) => self.break_off(CameraState::Offline, Some(problem)),
                Err(_) => self.relink(),
            },
            default(TICK) => {}
        }
        self.notice_stall();
        self.tend_clips();
        let is_ready = self.pipeline.state() == CameraState::Ready;
        self.wiring.keeper.save_if_due(is_ready, || state_to_save(&self.pipeline, &self.feed));
        true
    }

    fn follow(&mut self, order: Order) {
        let old = std::mem::replace(&mut self.order, order).camera;
        let Order { camera, workers, save_interval, clips } = &self.order;
        self.clips.configure(clips.clone(), &camera.settings.privacy);
        self.pipeline.set_workers(workers.clone());
        self.wiring.keeper.configure(&camera.settings.privacy, *save_interval);
        if camera.settings != old.settings {
            self.pipeline.reconfigure(camera.settings.clone());
        }
        if (&camera.source, &camera.options) != (&old.source, &old.options) {
            self.relink();
            // The new source may or may not show the same scene.
            match self.pipeline.background().filter(|_| self.wiring.keeper.is_worth_saving()) {
                Some(background) => self.pipeline.restore(background),
                None => self.pipeline.relearn(),
            }
        }
    }

    fn relink(&mut self) {
        self.break_off(CameraState::Connecting, None);
        self.link.stop();
        match Link::start(&self.order.camera.source, &self.order.camera.options, self.clips.tap.clone(), Duration::ZERO)
        {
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
                self.obey(command);
                let _ = done.send(());
            }
        }
    }

    fn obey(&mut self, command: Command) {
        let switches = self.feed.health.lock().switches;
        match command {
            Command::Relearn => {
                self.pipeline.relearn();
                self.wiring.keeper.forget();
            }
            Command::Freeze | Command::Resume => {
                self.set(Switches { learning_frozen: command == Command::Freeze, ..switches })
            }
            Command::Arm | Command::Disarm => self.set(Switches { armed: command == Command::Arm, ..switches }),
            Command::Retry if self.pipeline.state() == CameraState::Offline => self.relink(),
            Command::Retry => {}
        }
    }

    fn set(&mut self, switches: Switches) {
        self.pipeline.set_learning(!switches.learning_frozen);
        // A visit that disarming ends is still told to the hooks, which heard of its start.
        let events = self.pipeline.set_armed(switches.armed);
        self.wiring.announcer.between_frames(events, |health| health.switches = switches);
        self.wiring.roster.lock().set_switches(&self.feed.name, switches);
    }

    fn analyse(&mut self, mut frame: Frame, info: StreamInfo, connection: u64) {
        frame.stamp = self.place_in_stream(&frame, connection);
        let Wiring { announcer, gate, keeper, tap, .. } = &mut self.wiring;
        let (turn, started) = (gate.enter(), Instant::now());
        if !frame.stamp.damaged
            && let Some(background) = keeper.restore(&frame.picture())
        {
            self.pipeline.restore(background);
        }
        let outcome = self.pipeline.process(&frame.picture(), frame.stamp);
        drop(turn);
        self.last_arrival = Instant::now();
        let detection = match outcome {
            Ok(detection) => detection,
            Err(error) => return self.break_off(CameraState::Offline, Some(error.to_string())),
        };

        detection.visit.iter().for_each(|visit| self.clips.date(visit, &frame));
        let (feed, sequence) = (&self.feed, self.feed.counters.lock().frames);
        let shot =
            Arc::new(LiveShot::new(&feed.name, sequence, frame, detection, std::mem::take(&mut self.spare_mask)));
        let before = feed.publish(shot.clone());
        self.spare_mask = before.and_then(Arc::into_inner).map(|shot| shot.mask).unwrap_or_default();
        announcer.frame(&shot, detection, (detection.state == CameraState::Stalled).then(|| DAMAGED.into()));

        // A frame counts once all that it brought can be seen.
        let (mut counters, dropped) = (feed.counters.lock(), self.link.dropped());
        counters.frames += 1;
        counters.dropped += dropped - std::mem::replace(&mut self.dropped, dropped);
        counters.damaged += u64::from(shot.header.damaged);
        counters.analysis_seconds += (self.last_arrival - started).as_secs_f64();
        drop(counters);

        if let Some(tap) = tap {
            tap.send(shot, detection, info, &self.order.camera);
        }
        if detection.state != CameraState::Stalled {
            keeper.judge(detection.state == CameraState::Ready);
        }
    }

    /// Frame numbers and stream time go on across a reconnection, and the time includes the gap.
    fn place_in_stream(&mut self, frame: &Frame, connection: u64) -> Stamp {
        let offset = match self.connection {
            Some((current, offset)) if current == connection => offset,
            _ => {
                let offset = self.feed.newest().map_or_else(Stamp::default, |last| {
                    self.feed.counters.lock().reconnects += 1;
                    let gap = (frame.decoded_at - last.frame.decoded_at).as_secs_f64();
                    Stamp { index: last.header.frame + 1, time: last.header.time + gap, ..last.frame.stamp }
                });
                self.connection.insert((connection, offset)).1
            }
        };
        let time = ((offset.time + frame.stamp.time) * 1e6).round() / 1e6;
        Stamp { index: offset.index + frame.stamp.index, time, ..frame.stamp }
    }

    fn notice_stall(&mut self) {
        let options = &self.order.camera.options;
        let patience = options.read_timeout.as_secs_f64() * STALL_SHARE + options.frame_interval().as_secs_f64();
        let is_silent =
            self.last_arrival.elapsed().as_secs_f64() > patience && self.link.arrivals.receiver().is_empty();
        if is_silent && self.feed.health.lock().is_streaming() {
            self.break_off(CameraState::Stalled, Some("the camera is connected but sends no video".into()));
        }
    }

    fn tend_clips(&mut self) {
        self.clips.follow(self.wiring.announcer.clip_path());
        let problem = self.clips.problem();
        if problem != self.feed.health.lock().clip_problem {
            problem.iter().for_each(|problem| tracing::warn!("{}: {problem}", self.feed.name));
            self.wiring.announcer.between_frames(Vec::new(), |health| health.clip_problem = problem);
        }
    }

    fn break_off(&mut self, state: CameraState, problem: Option<String>) {
        self.wiring.announcer.between_frames(self.pipeline.break_off(state), |health| {
            (health.problem, health.occupied, health.zones_occupied) = (problem, false, Vec::new());
        });
    }
}

/// One that starts from what has been published of the camera.
fn new_pipeline(order: &Order, feed: &Feed) -> Pipeline {
    let (mut pipeline, health) =
        (Pipeline::new(order.camera.settings.clone(), order.workers.clone()), feed.health.lock());
    pipeline.set_learning(!health.switches.learning_frozen);
    pipeline.set_armed(health.switches.armed);
    pipeline.break_off(health.state);
    pipeline
}

fn state_to_save(pipeline: &Pipeline, feed: &Feed) -> Option<SavedState> {
    Some(SavedState {
        background: pipeline.background()?,
        learning_frozen: feed.health.lock().switches.learning_frozen,
    })
}
