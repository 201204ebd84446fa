//! Tells everybody what one camera's analysis has found, and keeps its published health in step with its events.

use std::sync::Arc;

use jiff::Timestamp;

use super::visit::OpenVisit;
use crate::archive::{Archive, EventRecord};
use crate::events::{Event, EventKind};
use crate::mask::{Blob, Polygon};
use crate::pipeline::{Detection, Settings};
use crate::publish::hooks::Hooks;
use crate::publish::live::{Feed, Health, Hub, LiveShot, Notice, Occasion};
use crate::publish::picture::Snapshot;

/// Everybody who hears of events.
#[derive(Clone)]
pub struct Audience {
    pub hub: Arc<Hub>,
    pub archive: Archive,
    pub hooks: Arc<Hooks>,
}

pub struct Announcer {
    pub feed: Arc<Feed>,
    audience: Audience,
    visit: Option<OpenVisit>,
}

impl Announcer {
    pub fn new(feed: Arc<Feed>, audience: Audience) -> Self {
        Self { feed, audience, visit: None }
    }

    /// Where the clip of the visit that is under way belongs.
    pub fn clip_path(&self) -> Option<std::path::PathBuf> {
        self.visit.as_ref().map(|visit| self.audience.archive.clip_path(visit.id()))
    }

    /// Publishes what was found in a frame. `problem` says why it is of no use.
    pub fn frame(&mut self, shot: &Arc<LiveShot>, detection: &Detection, problem: Option<String>) {
        let wall_time = Timestamp::try_from(shot.frame.wall_time).unwrap_or_else(|_| Timestamp::now());
        let events = self.record(detection.events.clone(), wall_time, Some(shot), Some(detection));
        if let Some((visit, summary)) = self.visit.as_mut().zip(detection.visit.as_ref()) {
            visit.follow(summary, detection.is_best_frame.then_some(shot));
        }
        self.tell(events, |health| {
            (health.problem, health.occupied) = (problem, !detection.objects.is_empty());
            health.zones_occupied.clone_from(&detection.occupied);
        });
    }

    /// Publishes events that came with no frame, and makes a change to the health.
    pub fn between_frames(&mut self, events: Vec<Event>, change: impl FnOnce(&mut Health)) {
        // When the stream breaks off, the last picture before it is the one to see.
        let events = self.record(events, Timestamp::now(), self.feed.newest().as_ref(), None);
        self.tell(events, change);
    }

    /// Completes the events, and gives them with their pictures to the archive and the hooks.
    fn record(
        &mut self,
        events: Vec<Event>,
        wall_time: Timestamp,
        shot: Option<&Arc<LiveShot>>,
        detection: Option<&Detection>,
    ) -> Vec<Arc<Event>> {
        let (setup, is_armed) = (self.feed.setup(), self.feed.health.lock().switches.armed);
        let (mut completed, mut batches) = (Vec::new(), Vec::<EventBatch>::new());
        for mut event in events {
            event.wall_time = Some(wall_time);
            let best_frame = self.follow_visit(&mut event, shot.zip(detection));
            let fired = boxes_that_fired(&event.kind);
            let mut batch = batches.pop_if(|last| last.boxes == fired).unwrap_or_else(|| {
                let snapshot = shot.filter(|_| is_armed).map(|shot| shot.marked(fired, &setup.settings.privacy));
                EventBatch { boxes: fired.into(), snapshot, records: Vec::new() }
            });
            if let (EventKind::MotionStart { .. }, Some(snapshot)) = (&event.kind, &batch.snapshot) {
                self.feed.keep_snapshot(Occasion::Motion, snapshot.clone(), None);
            }
            batch.records.push(EventRecord { outline: outline(&event, &setup.settings), event: event.clone() });
            completed.push((Arc::new(event), best_frame.or(batch.snapshot.clone())));
            batches.push(batch);
        }
        for EventBatch { snapshot, records, .. } in batches {
            self.audience.archive.record_events(records, snapshot);
        }
        for (event, snapshot) in completed.iter().filter(|_| is_armed) {
            self.audience.hooks.call(event, snapshot.as_ref().map(|snapshot| (snapshot, &self.feed)));
        }
        completed.into_iter().map(|(event, _)| event).collect()
    }

    /// If the event starts or ends a visit, puts the daemon's id in it and gives the visit's best frame.
    fn follow_visit(
        &mut self,
        event: &mut Event,
        frame: Option<(&Arc<LiveShot>, &Detection)>,
    ) -> Option<Arc<Snapshot>> {
        let id = match &mut event.kind {
            EventKind::VisitStart { visit: id, .. } => {
                let (shot, detection) = frame?;
                let (feed, archive) = (self.feed.clone(), self.audience.archive.clone());
                *id = self.visit.insert(OpenVisit::begin(feed, archive, shot, detection.visit.clone()?)).id();
                self.feed.counters.lock().visits += 1;
                *id
            }
            EventKind::VisitEnd(summary) => {
                let visit = self.visit.take()?;
                summary.id = visit.id();
                visit.end(summary);
                summary.id
            }
            _ => return None,
        };
        self.feed.best_frame(id)
    }

    fn tell(&self, events: Vec<Arc<Event>>, change: impl FnOnce(&mut Health)) {
        let (name, mut health) = (&self.feed.name, self.feed.health.lock());
        let before = health.clone();
        events.iter().for_each(|event| health.follow(event));
        change(&mut health);
        let after = (*health != before).then(|| health.clone());
        drop(health);
        events.into_iter().for_each(|event| self.audience.hub.tell(Notice::Event(event)));
        let Some(Health { state, problem, .. }) = after else { return };
        self.audience.hub.tell(Notice::Changed(name.clone()));
        match problem {
            _ if (state, &problem) == (before.state, &before.problem) => {}
            Some(problem) => tracing::warn!("{name}: {state}: {problem}"),
            None => tracing::info!("{name}: {state}"),
        }
    }
}

/// Events in a row that have the same picture.
struct EventBatch {
    boxes: Vec<Blob>,
    snapshot: Option<Arc<Snapshot>>,
    records: Vec<EventRecord>,
}

/// Those of a `motion_end` are from an earlier frame, so they would frame nothing.
fn boxes_that_fired(kind: &EventKind) -> &[Blob] {
    match kind {
        EventKind::MotionStart { boxes }
        | EventKind::ObjectStatic { boxes }
        | EventKind::VisitStart { boxes, .. }
        | EventKind::LineCrossed { boxes, .. } => boxes,
        _ => &[],
    }
}

fn outline(event: &Event, settings: &Settings) -> Option<Polygon> {
    match &event.kind {
        EventKind::LineCrossed { line: name, .. } => {
            settings.lines.iter().find(|line| line.name == *name).map(|line| vec![line.from, line.to])
        }
        _ => {
            settings.zones.iter().find(|zone| Some(&zone.name) == event.zone.as_ref()).map(|zone| zone.polygon.clone())
        }
    }
}
