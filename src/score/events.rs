//! Events against the same truth as masks: were the visits reported, how soon, and was anything else?

use serde::Serialize;

use super::truth::Truth;
use crate::events::EventKind;
use crate::frame::BitMask;
use crate::mask::{Blob, Blobs};
use crate::pipeline::Detection;

/// A true object is in view once it has this share of the picture.
const LEAST_SHARE: f32 = 0.0005;
/// A true visit ends when nothing has been in view for this long.
const GAP_SECONDS: f64 = 1.0;

/// What was counted in one clip, or in several.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EventCounts {
    /// The stretches of time in which the truth has an object.
    pub visits: usize,
    /// For each that was found, the seconds until an object in motion lay on a true one.
    pub delays: Vec<f64>,
    /// The times of `motion_start` events whose boxes held mostly background, and nothing of a true object.
    pub false_alarms: Vec<f64>,
    /// How often a true object changed its id between frames in which the truth shows it apart from all others.
    pub id_switches: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EventMeasures {
    pub visits: usize,
    pub visits_found: usize,
    pub median_delay: Option<f64>,
    pub false_alarms: usize,
    pub id_switches: usize,
}

impl EventCounts {
    pub fn add(&mut self, other: &Self) {
        self.visits += other.visits;
        self.delays.extend(&other.delays);
        self.false_alarms.extend(&other.false_alarms);
        self.id_switches += other.id_switches;
    }

    pub fn measures(&self) -> EventMeasures {
        let mut delays = self.delays.clone();
        delays.sort_by(f64::total_cmp);
        let count = delays.len();
        EventMeasures {
            visits: self.visits,
            visits_found: count,
            median_delay: (count > 0).then(|| (delays[(count - 1) / 2] + delays[count / 2]) / 2.0),
            false_alarms: self.false_alarms.len(),
            id_switches: self.id_switches,
        }
    }
}

struct TrueVisit {
    start: f64,
    last_seen: f64,
    is_found: bool,
}

/// Scores one clip, from each of its frames in order.
#[derive(Default)]
pub struct EventScorer {
    pub counts: EventCounts,
    visit: Option<TrueVisit>,
    blobs: Blobs,
    /// The true objects of the last frame, each with the id that it had last.
    known: Vec<Blob>,
}

impl EventScorer {
    pub fn add(&mut self, detection: &Detection, truth: &Truth) {
        let now = detection.stamp.time;
        self.blobs.label(&truth.object);
        let least_area = LEAST_SHARE * truth.object.size().area() as f32;
        let mut present: Vec<_> =
            self.blobs.blobs().iter().copied().filter(|blob| blob.area as f32 >= least_area).collect();

        if !present.is_empty() {
            self.visit.take_if(|visit| now - visit.last_seen > GAP_SECONDS + 1e-6);
            self.counts.visits += usize::from(self.visit.is_none());
            self.visit.get_or_insert(TrueVisit { start: now, last_seen: now, is_found: false }).last_seen = now;
        }
        let is_true = |bounds: &Blob| count_in(&truth.object, bounds) > 0;
        if let Some(visit) = self.visit.as_mut().filter(|visit| !visit.is_found)
            && detection.objects.iter().any(|object| object.is_moving && is_true(&object.bounds))
        {
            visit.is_found = true;
            self.counts.delays.push(now - visit.start);
        }
        let is_false =
            |bounds: &Blob| 2 * count_in(&truth.background, bounds) > bounds.width * bounds.height && !is_true(bounds);
        for event in detection.events.iter().filter(|event| event.zone.is_none()) {
            if matches!(&event.kind, EventKind::MotionStart { boxes } if boxes.iter().all(is_false)) {
                self.counts.false_alarms.push(now);
            }
        }

        for index in 0..present.len() {
            let before = only_touched(&self.known, &present[index]);
            let before = before.filter(|before| only_touched(&present, before).is_some()).and_then(|before| before.id);
            let bounds = detection.objects.iter().map(|object| object.bounds);
            let found: Vec<_> =
                bounds.filter(|bounds| is_alike(bounds, &present[index])).filter_map(|bounds| bounds.id).collect();
            let is_switch = before.is_some_and(|id| !found.is_empty() && !found.contains(&id));
            self.counts.id_switches += usize::from(is_switch);
            present[index].id = before.filter(|_| !is_switch).or(found.first().copied());
        }
        self.known = present;
    }
}

fn count_in(mask: &BitMask, bounds: &Blob) -> u32 {
    let columns = bounds.x as usize..(bounds.x + bounds.width) as usize;
    (bounds.y..bounds.y + bounds.height).map(|y| mask.count_in(y as usize, columns.clone()) as u32).sum()
}

fn shared_area(a: &Blob, b: &Blob) -> u32 {
    let width = (a.x + a.width).min(b.x + b.width).saturating_sub(a.x.max(b.x));
    width * (a.y + a.height).min(b.y + b.height).saturating_sub(a.y.max(b.y))
}

/// The boxes share a third of the larger.
fn is_alike(a: &Blob, b: &Blob) -> bool {
    3 * shared_area(a, b) >= (a.width * a.height).max(b.width * b.height)
}

fn only_touched<'a>(blobs: &'a [Blob], by: &Blob) -> Option<&'a Blob> {
    let mut touched = blobs.iter().filter(|blob| shared_area(blob, by) > 0);
    touched.next().filter(|_| touched.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::{Event, TrackedObject};
    use crate::frame::{Size, Stamp};

    /// The true square's left edge, and the reported one's with its id.
    type Sample = (Option<usize>, Option<(u32, u64)>);

    /// At 2 fps. A new id starts a motion.
    fn score(frames: &[Sample]) -> EventCounts {
        let (mut scorer, mut last_id) = (EventScorer::default(), 0);
        for (index, &(left, found)) in (0..).zip(frames) {
            let is_object = |x, y| y < 10 && left.is_some_and(|left| (left..left + 10).contains(&x));
            let mut detection = Detection { stamp: Stamp::at_rate(index, 2.0), ..Detection::default() };
            if let Some((x, id)) = found {
                let bounds = Blob { x, y: 0, width: 10, height: 10, area: 100, id: Some(id) };
                detection.objects.push(TrackedObject { id, bounds, is_moving: true, still_seconds: 0.0 });
                let kind = EventKind::MotionStart { boxes: vec![bounds] };
                let start = Event { kind, camera: String::new(), zone: None, frame: index, time: 0.0, wall_time: None };
                detection.events.extend((std::mem::replace(&mut last_id, id) != id).then_some(start));
            }
            scorer.add(&detection, &Truth::exact(BitMask::from_fn(Size::new(100, 20), is_object)));
        }
        scorer.counts
    }

    #[test]
    fn a_late_find_a_switch_a_false_alarm_and_a_miss_are_each_counted() {
        let first = [(Some(0), None), (Some(4), Some((4, 1))), (Some(8), None), (Some(12), Some((12, 2)))];
        let second = [(Some(0), Some((60, 3))), (Some(4), Some((60, 3)))];
        let counts = score(&[&first[..], &[(None, None); 3], &second].concat());
        assert_eq!(counts, EventCounts { visits: 2, delays: vec![0.5], false_alarms: vec![3.5], id_switches: 1 });
        assert_eq!((counts.measures().visits_found, counts.measures().median_delay), (1, Some(0.5)));
    }
}
