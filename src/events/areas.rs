//! Motion and occupancy in the whole picture and in each zone, with every `motion_start` matched by a `motion_end`.

use super::EventKind;
use super::event::Pending;
use super::object::{Subject, boxes};
use crate::frame::{BitMask, Size};
use crate::mask::{Blob, Zone, polygon_mask};

/// Motion and occupancy outlast their cause by this long, so that a moment behind a post does not split them.
const HOLD_SECONDS: f32 = 1.5;
/// An object is in a zone when they share this much of the smaller of the two.
const OVERLAP_SHARE: f32 = 0.1;

/// The whole picture or a zone.
#[derive(Default)]
struct Region {
    zone: Option<Zone>,
    /// The zone's pixels, and their number.
    pixels: (BitMask, usize),
    motion: Option<Motion>,
    /// While it is occupied: how long it has held no object.
    vacant_seconds: Option<f32>,
}

struct Motion {
    last_boxes: Vec<Blob>,
    quiet_seconds: f32,
}

impl Region {
    fn name(&self) -> Option<&str> {
        self.zone.as_ref().map(|zone| zone.name.as_str())
    }

    fn fit(&mut self, size: Size) {
        if let Some(zone) = self.zone.as_ref().filter(|_| self.pixels.0.size() != size) {
            let mask = polygon_mask([&zone.polygon], size);
            self.pixels = (mask.clone(), mask.count());
        }
    }

    fn holds(&self, blob: &Blob, foreground: &BitMask) -> bool {
        let (zone, zone_area) = &self.pixels;
        let (left, right) = (blob.x as usize, (blob.x + blob.width) as usize);
        let in_row = |y| foreground.runs(y).map(move |run| zone.count_in(y, run.start.max(left)..run.end.min(right)));
        let shared = || (blob.y as usize..(blob.y + blob.height) as usize).flat_map(in_row).sum::<usize>();
        self.zone.is_none() || shared() as f32 > OVERLAP_SHARE * (blob.area as usize).min(*zone_area) as f32
    }

    fn observe(&mut self, subjects: &[Subject], foreground: &BitMask, seconds: f32, pending: &mut Pending) {
        self.fit(foreground.size());
        let is_inside = |subject: &&Subject| subject.is_seen && self.holds(&subject.object.bounds, foreground);
        let inside: Vec<_> = subjects.iter().filter(is_inside).collect();
        let vacant_seconds = if inside.is_empty() { self.vacant_seconds.map(|time| time + seconds) } else { Some(0.0) };
        self.vacant_seconds = vacant_seconds.filter(|&time| time < HOLD_SECONDS);

        let moving = boxes(inside.iter().copied().filter(|subject| subject.object.is_moving));
        if !moving.is_empty() {
            if self.motion.is_none() {
                pending.push(self.name(), EventKind::MotionStart { boxes: moving.clone() });
            }
            self.motion = Some(Motion { last_boxes: moving, quiet_seconds: 0.0 });
        } else if let Some(motion) = &mut self.motion {
            motion.quiet_seconds += seconds;
            if motion.quiet_seconds >= HOLD_SECONDS {
                self.end_motion(pending);
            }
        }
        let settled = boxes(inside.into_iter().filter(|subject| subject.has_settled));
        if !settled.is_empty() {
            pending.push(self.name(), EventKind::ObjectStatic { boxes: settled });
        }
    }

    fn end_motion(&mut self, pending: &mut Pending) {
        if let Some(motion) = self.motion.take() {
            pending.push(self.name(), EventKind::MotionEnd { boxes: motion.last_boxes });
        }
    }
}

/// The whole picture, then the zones.
pub struct Areas(Vec<Region>);

impl Default for Areas {
    fn default() -> Self {
        Self(vec![Region::default()])
    }
}

impl Areas {
    /// A zone that keeps its name keeps its motion, and one that is removed ends it.
    pub fn set_zones(&mut self, zones: &[Zone], pending: &mut Pending) {
        let mut old = self.0.split_off(1);
        for zone in zones {
            let namesake = old.iter_mut().find(|area| area.name() == Some(&zone.name));
            let kept = namesake.map(std::mem::take).unwrap_or_default();
            self.0.push(Region { zone: Some(zone.clone()), pixels: Default::default(), ..kept });
        }
        old.iter_mut().for_each(|area| area.end_motion(pending));
    }

    pub fn observe(&mut self, subjects: &[Subject], foreground: &BitMask, seconds: f32, pending: &mut Pending) {
        self.0.iter_mut().for_each(|area| area.observe(subjects, foreground, seconds, pending));
    }

    pub fn occupied(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|area| area.vacant_seconds.is_some()).filter_map(Region::name)
    }

    /// The zones that hold an object in this very frame.
    pub fn entered(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|area| area.vacant_seconds == Some(0.0)).filter_map(Region::name)
    }

    /// Ends all motion and occupancy.
    pub fn clear(&mut self, pending: &mut Pending) {
        for area in self.0.iter_mut().rev() {
            area.end_motion(pending);
            area.vacant_seconds = None;
        }
    }
}
