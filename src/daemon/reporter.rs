//! Tells everybody what one camera's analysis has found, and keeps its published health in step with its events.

use std::sync::Arc;

use jiff::Timestamp;

use crate::events::{CameraState, Event, EventKind};
use crate::frame::Stamp;
use crate::publish::history::History;
use crate::publish::live::{Feed, Hub, Notice, Shot};

pub struct Reporter {
    pub feed: Arc<Feed>,
    pub hub: Arc<Hub>,
    pub history: History,
}

impl Reporter {
    /// Publishes `events`, then a change of state if there is one. `shot` is the frame in which they were found.
    pub fn report(
        &self,
        mut events: Vec<Event>,
        state: CameraState,
        problem: Option<String>,
        shot: Option<&Arc<Shot>>,
    ) {
        // The pipeline does not know the states of the connection, so its own account would have gaps.
        events.retain(|event| !matches!(event.kind, EventKind::CameraState { .. }));
        let mut health = self.feed.health.lock();
        let is_news = (health.state, &health.problem) != (state, &problem);
        if std::mem::replace(&mut health.state, state) != state {
            events.push(self.event(EventKind::CameraState { state }, None));
        }
        health.problem.clone_from(&problem);
        for event in &events {
            match (&event.kind, &event.zone) {
                (EventKind::MotionStart { .. }, None) => health.motion = true,
                (EventKind::MotionEnd { .. }, None) => health.motion = false,
                (EventKind::MotionStart { .. }, Some(zone)) => _ = health.zones_in_motion.insert(zone.clone()),
                (EventKind::MotionEnd { .. }, Some(zone)) => _ = health.zones_in_motion.remove(zone),
                _ => {}
            }
        }
        drop(health);
        match problem {
            Some(problem) if is_news => tracing::warn!("{}: {state}: {problem}", self.feed.name),
            None if is_news => tracing::info!("{}: {state}", self.feed.name),
            _ => {}
        }
        if !events.is_empty() {
            let captured = shot.and_then(|shot| Timestamp::try_from(shot.frame.wall_time).ok());
            for event in &mut events {
                event.wall_time = Some(captured.unwrap_or_else(Timestamp::now));
                self.hub.tell(Notice::Event(Arc::new(event.clone())));
            }
            // When the stream breaks off, the last picture before it is the one to see.
            self.history.record(events, shot.cloned().or_else(|| self.feed.newest()), self.feed.privacy());
        }
    }

    /// A `motion_end` for all motion under way, for when the pipeline that knew of it is lost.
    pub fn open_ends(&self) -> Vec<Event> {
        let health = self.feed.health.lock().clone();
        let places = health.zones_in_motion.into_iter().map(Some).chain(health.motion.then_some(None));
        places.map(|zone| self.event(EventKind::MotionEnd { boxes: Vec::new() }, zone)).collect()
    }

    pub fn learning_frozen(&self, frozen: bool) {
        self.feed.health.lock().learning_frozen = frozen;
        self.hub.tell(Notice::Learning(self.feed.name.clone()));
    }

    fn event(&self, kind: EventKind, zone: Option<String>) -> Event {
        let stamp = self.feed.newest().map_or_else(Stamp::default, |shot| shot.frame.stamp);
        Event { kind, camera: self.feed.name.clone(), zone, frame: stamp.index, time: stamp.time, wall_time: None }
    }
}
