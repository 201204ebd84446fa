//! Webhooks and commands. Each has a thread and a queue of its own, so one that hangs holds up nothing else.

mod command;
mod webhook;

use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use serde_json::Value;

use super::live::Feed;
use super::picture::Snapshot;
use crate::capture::Stop;
use crate::config::{Hook, HookTarget};
use crate::events::{Event, EventKind};
use crate::ring::{Consumer, Overflow, Producer, ring};

/// Beyond this many, the oldest event that waits for a hook is dropped.
const QUEUE: usize = 64;
/// The wait doubles with each retry.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SLOWEST_RETRY: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize)]
pub struct HookStatus {
    /// Its place in the configuration, from 1.
    pub number: usize,
    /// With nothing secret in it.
    pub target: String,
    pub events: Vec<String>,
    pub delivered: u64,
    /// Events that it was given up on.
    pub failed: u64,
    pub dropped: u64,
    pub waiting: usize,
    /// Why the last attempt failed, if it did.
    pub problem: Option<String>,
}

/// Why an attempt failed, in words that hold no secret.
struct Setback {
    reason: String,
    is_final: bool,
}

impl Setback {
    fn passing(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), is_final: false }
    }
}

struct Call {
    event: Arc<Event>,
    /// With its camera, which may have more private areas by the time that the call is made.
    snapshot: Option<(Arc<Snapshot>, Weak<Feed>)>,
}

#[derive(Default)]
struct Outcomes {
    delivered: u64,
    failed: u64,
    problem: Option<String>,
}

/// What a hook's thread works with.
struct Caller {
    hook: Hook,
    queue: Consumer<Call>,
    outcomes: Mutex<Outcomes>,
    stop: Stop,
}

struct RunningHook {
    caller: Arc<Caller>,
    calls: Producer<Call>,
    thread: JoinHandle<()>,
}

#[derive(Default)]
pub struct Hooks(RwLock<Vec<RunningHook>>);

impl Hooks {
    /// A hook that has not changed keeps its queue and its counts. The others stop at once.
    pub fn configure(&self, hooks: &[Hook]) {
        let mut running = self.0.write();
        let mut old = std::mem::take(&mut *running);
        for hook in hooks {
            let kept = old.extract_if(.., |old| old.caller.hook == *hook).next();
            match kept.map_or_else(|| start(hook), Ok) {
                Ok(hook) => running.push(hook),
                Err(error) => tracing::error!("hook {hook}: cannot start a thread: {error}"),
            }
        }
        old.iter().for_each(|old| old.caller.stop.stop());
    }

    /// Queues an event for the hooks that want it.
    pub fn call(&self, event: &Arc<Event>, snapshot: Option<(&Arc<Snapshot>, &Arc<Feed>)>) {
        for RunningHook { caller, calls, .. } in self.0.read().iter() {
            let hook = &caller.hook;
            if hook.events.iter().any(|name| name == event.kind.name()) {
                let snapshot =
                    snapshot.filter(|_| hook.attach_snapshot || matches!(hook.target, HookTarget::Command(_)));
                let snapshot = snapshot.map(|(snapshot, feed)| (snapshot.clone(), Arc::downgrade(feed)));
                let _ = calls.push(Call { event: event.clone(), snapshot });
            }
        }
    }

    pub fn status(&self) -> Vec<HookStatus> {
        let status = |(number, RunningHook { caller, .. }): (usize, &RunningHook)| {
            let outcomes = caller.outcomes.lock();
            HookStatus {
                number,
                target: caller.hook.to_string(),
                events: caller.hook.events.clone(),
                delivered: outcomes.delivered,
                failed: outcomes.failed,
                dropped: caller.queue.dropped(),
                waiting: caller.queue.receiver().len(),
                problem: outcomes.problem.clone(),
            }
        };
        (1..).zip(self.0.read().iter()).map(status).collect()
    }

    /// Takes no more events. Each thread ends when its queue is empty, or soon after its signal is fired.
    pub fn close(&self) -> (Vec<JoinHandle<()>>, Vec<Stop>) {
        self.0.write().drain(..).map(|running| (running.thread, running.caller.stop.clone())).unzip()
    }
}

fn start(hook: &Hook) -> std::io::Result<RunningHook> {
    let (calls, queue) = ring(QUEUE, Overflow::DropOldest);
    let caller = Arc::new(Caller { hook: hook.clone(), queue, outcomes: Mutex::default(), stop: Stop::default() });
    let own = caller.clone();
    let thread = std::thread::Builder::new().name("hook".into()).spawn(move || {
        while let Some(call) = own.queue.pop().filter(|_| !own.stop.is_stopped()) {
            own.deliver(&call);
        }
    })?;
    Ok(RunningHook { caller, calls, thread })
}

impl Caller {
    fn deliver(&self, call: &Call) {
        let mut wait = FIRST_RETRY;
        for retries_left in (0..=self.hook.retries).rev() {
            let Err(Setback { reason, is_final }) = self.attempt(call) else {
                let mut outcomes = self.outcomes.lock();
                outcomes.delivered += 1;
                return outcomes
                    .problem
                    .take()
                    .into_iter()
                    .for_each(|_| tracing::info!("hook {}: works again", self.hook));
            };
            if self.outcomes.lock().problem.replace(reason.clone()).as_ref() != Some(&reason) {
                tracing::warn!("hook {}: {reason}", self.hook);
            }
            if is_final || retries_left == 0 || self.stop.wait(wait) {
                break;
            }
            wait = (2 * wait).min(SLOWEST_RETRY);
        }
        self.outcomes.lock().failed += 1;
    }

    fn attempt(&self, call: &Call) -> Result<(), Setback> {
        let jpeg = call.snapshot.as_ref().and_then(|(snapshot, feed)| snapshot.jpeg(&feed.upgrade()?.privacy()).ok());
        let (message, jpeg) = (message(&call.event), jpeg.map(|jpeg| jpeg.bytes));
        match &self.hook.target {
            HookTarget::Url(url) => webhook::post(url, message, jpeg, self.hook.timeout),
            HookTarget::Command(words) => command::run(words, &message, jpeg, self.hook.timeout, &self.stop),
        }
    }
}

/// The event, and for a visit the path of its best frame in the API.
fn message(event: &Event) -> Value {
    let mut message = serde_json::json!(event);
    if matches!(event.kind, EventKind::VisitStart { .. } | EventKind::VisitEnd(_)) {
        message["snapshot"] = format!("/api/visits/{}/snapshot.jpg", message["visit"]).into();
    }
    message
}
