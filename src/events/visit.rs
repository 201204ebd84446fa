//! A visit lasts while anything that arrived is present, moving or not.

use serde::{Deserialize, Serialize};

use super::event::EventKind;
use super::object::{Subject, boxes};
use crate::frame::{Size, Stamp};

/// Beside a busy road, a visit can last all day.
const MAX_OBJECTS: usize = 1000;
/// A frame has to be this much better to replace the best, since each one that does is encoded.
const IMPROVEMENT: f32 = 1.1;
/// What is left of a subject's worth when the picture's edge cuts it: at the head or a side, and at the feet.
const CUT_WORTH: [f32; 2] = [0.2, 0.5];

/// One stay of one or more objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    #[serde(rename = "visit")]
    pub id: u64,
    /// The stream seconds at which its first object came into view, and at which its last was last seen.
    pub start: f64,
    pub end: f64,
    /// The ids of its first thousand objects.
    pub objects: Vec<u64>,
    /// In the order in which they were entered.
    pub zones: Vec<Stay>,
    /// The frame that shows the subject best: whole, large and undisturbed.
    pub best_frame: u64,
}

/// The time for which a visit occupied a zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stay {
    pub name: String,
    pub seconds: f64,
}

/// One frame, as a visit sees it.
pub struct Glimpse<'a> {
    pub stamp: Stamp,
    pub size: Size,
    pub subjects: &'a [Subject],
    /// The picture is neither damaged nor in a change of light.
    pub is_clean: bool,
}

#[derive(Default)]
pub struct Visits {
    pub gap_seconds: f32,
    pub is_disarmed: bool,
    count: u64,
    current: Option<Visit>,
    /// No visit starts before the last has ended, or before the camera was armed.
    earliest_start: f64,
    best_worth: f32,
    is_best_frame: bool,
}

impl Visits {
    pub fn current(&self) -> Option<&Visit> {
        self.current.as_ref()
    }

    pub fn is_best_frame(&self) -> bool {
        self.is_best_frame
    }

    pub fn observe(&mut self, glimpse: &Glimpse) -> Option<EventKind> {
        let (now, seen) = (glimpse.stamp.time, glimpse.subjects.iter().filter(|subject| subject.is_seen));
        self.is_best_frame = false;
        if self.is_disarmed {
            self.earliest_start = now;
            return None;
        }
        let Some(worth) = seen.clone().map(|subject| worth(subject, glimpse)).reduce(f32::max) else {
            // An object that is hidden for a moment is still present.
            let has_lapsed = |visit: &Visit| glimpse.subjects.is_empty() && now - visit.end >= self.gap_seconds.into();
            return if self.current.as_ref().is_some_and(has_lapsed) { self.end() } else { None };
        };
        let is_new = self.current.is_none();
        self.count += u64::from(is_new);
        let visit = self.current.get_or_insert_with(|| {
            let age = seen.clone().map(|subject| subject.age).fold(0.0, f32::max);
            Visit {
                id: self.count,
                start: milliseconds(now - f64::from(age)).max(self.earliest_start).min(now),
                ..Visit::default()
            }
        });
        visit.end = now;
        for subject in seen.clone() {
            if visit.objects.len() < MAX_OBJECTS && !visit.objects.contains(&subject.object.id) {
                visit.objects.push(subject.object.id);
            }
        }
        if is_new || worth > IMPROVEMENT * self.best_worth {
            (visit.best_frame, self.best_worth, self.is_best_frame) = (glimpse.stamp.index, worth, true);
        }
        is_new.then(|| EventKind::VisitStart { visit: visit.id, boxes: boxes(seen) })
    }

    /// Adds `seconds` to the time spent in `zone`.
    pub fn stay(&mut self, zone: &str, seconds: f32) {
        let Some(Visit { zones, .. }) = &mut self.current else { return };
        match zones.iter_mut().find(|stay| stay.name == zone) {
            Some(stay) => stay.seconds += f64::from(seconds),
            None => zones.push(Stay { name: zone.into(), seconds: seconds.into() }),
        }
    }

    pub fn end(&mut self) -> Option<EventKind> {
        let mut visit = self.current.take()?;
        visit.zones.iter_mut().for_each(|stay| stay.seconds = milliseconds(stay.seconds));
        (self.earliest_start, self.is_best_frame) = (visit.end, false);
        Some(EventKind::VisitEnd(visit))
    }
}

fn milliseconds(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}

/// How well the frame shows `subject`.
fn worth(subject: &Subject, Glimpse { size, is_clean, .. }: &Glimpse) -> f32 {
    let bounds = subject.object.bounds;
    // A mask often stops a little short of the edge.
    let margin = size.height.div_ceil(100) as u32;
    let cuts = [
        (bounds.x < margin, CUT_WORTH[0]),
        (bounds.y < margin, CUT_WORTH[0]),
        (bounds.x + bounds.width + margin > size.width as u32, CUT_WORTH[0]),
        (bounds.y + bounds.height + margin > size.height as u32, CUT_WORTH[1]),
    ];
    let wholeness: f32 = cuts.iter().filter(|(is_cut, _)| *is_cut).map(|(_, worth)| worth).product();
    f32::from(*is_clean) * wholeness * subject.steady_area.min(bounds.area as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One frame a second. Gives each event with its frame.
    fn play(gap_seconds: f32, frames: &[&[Subject]]) -> Vec<(u64, EventKind)> {
        let mut visits = Visits { gap_seconds, ..Visits::default() };
        let observe = |(index, &subjects)| {
            let stamp = Stamp::at_rate(index, 1.0);
            let event = visits.observe(&Glimpse { stamp, size: Size::new(100, 100), subjects, is_clean: index != 4 });
            subjects.iter().for_each(|_| visits.stay("path", 1.0));
            Some((index, event?))
        };
        (0..).zip(frames).filter_map(observe).collect()
    }

    #[test]
    fn the_gap_joins_or_parts_two_objects() {
        let [first, second] = [1, 2].map(|id| [Subject { age: 0.5, ..Subject::square(id, [40, 40], 10) }]);
        let frames: [&[Subject]; 10] = [&[], &first, &first, &[], &[], &second, &[], &[], &[], &[]];
        let zones = vec![Stay { name: "path".into(), seconds: 3.0 }];
        let joined = Visit { id: 1, start: 0.5, end: 5.0, objects: vec![1, 2], zones, best_frame: 1 };
        assert_eq!(play(3.0, &frames)[1..], [(8, EventKind::VisitEnd(joined))]);
        let parted = play(2.0, &frames);
        assert_eq!(parted.iter().map(|(frame, _)| *frame).collect::<Vec<_>>(), [1, 4, 5, 7]);
        assert!(matches!(parted[2].1, EventKind::VisitStart { visit: 2, .. }));
    }

    #[test]
    fn the_best_frame_is_whole_large_and_clean() {
        let poses = [([0, 40], 20), ([30, 40], 20), ([30, 30], 40), ([20, 0], 70), ([20, 20], 60), ([40, 40], 10)];
        let subjects = poses.map(|(corner, side)| [Subject::square(1, corner, side)]);
        let frames: Vec<&[Subject]> = subjects.iter().map(|each| &each[..]).chain([&[][..]]).collect();
        assert!(matches!(&play(0.0, &frames)[1].1, EventKind::VisitEnd(Visit { best_frame: 2, .. })));
    }
}
