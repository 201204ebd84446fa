//! Objects and states to events, with every `motion_start` matched by a `motion_end`.

use super::tracker::Objects;
use super::{CameraState, Event, EventKind};
use crate::frame::{BitMask, Size, Stamp};
use crate::mask::{Blob, Zone, polygon_mask};

/// Motion ends when nothing has moved for this long, so that a moment behind a post does not split it.
const HOLD_SECONDS: f32 = 1.5;
/// An object is in a zone when they share this much of the smaller of the two.
const OVERLAP_SHARE: f32 = 0.1;

/// The whole picture or a zone.
#[derive(Default)]
struct Area {
    zone: Option<Zone>,
    /// The zone's pixels, and their number.
    pixels: (BitMask, usize),
    motion: Option<Motion>,
}

struct Motion {
    last_boxes: Vec<Blob>,
    quiet_seconds: f32,
}

impl Area {
    fn name(&self) -> Option<String> {
        self.zone.as_ref().map(|zone| zone.name.clone())
    }

    fn fit(&mut self, size: Size) {
        if let Some(zone) = self.zone.as_ref().filter(|_| self.pixels.0.size() != size) {
            let mask = polygon_mask([&zone.polygon], size);
            self.pixels = (mask.clone(), mask.count());
        }
    }

    fn select(&self, blobs: &[Blob], foreground: &BitMask) -> Vec<Blob> {
        let (zone, zone_area) = &self.pixels;
        let holds = |blob: &&Blob| {
            let (left, right) = (blob.x as usize, (blob.x + blob.width) as usize);
            let in_row =
                |y| foreground.runs(y).map(move |run| zone.count_in(y, run.start.max(left)..run.end.min(right)));
            let shared: usize = (blob.y as usize..(blob.y + blob.height) as usize).flat_map(in_row).sum();
            shared as f32 > OVERLAP_SHARE * (blob.area as usize).min(*zone_area) as f32
        };
        blobs.iter().filter(|blob| self.zone.is_none() || holds(blob)).copied().collect()
    }

    fn end(&mut self) -> Option<(Option<String>, EventKind)> {
        self.motion.take().map(|motion| (self.name(), EventKind::MotionEnd { boxes: motion.last_boxes }))
    }
}

/// Collects what happens to one camera until it is [drained](Self::drain).
pub struct Reporter {
    /// The whole picture comes first.
    areas: Vec<Area>,
    state: Option<CameraState>,
    /// Each with its zone.
    pending: Vec<(Option<String>, EventKind)>,
}

impl Reporter {
    pub fn new(zones: &[Zone]) -> Self {
        let mut reporter = Self { areas: vec![Area::default()], state: None, pending: Vec::new() };
        reporter.set_zones(zones);
        reporter
    }

    /// A zone that keeps its name keeps its motion, and one that is removed ends it.
    pub fn set_zones(&mut self, zones: &[Zone]) {
        let mut old = self.areas.split_off(1);
        for zone in zones {
            let namesake = old.iter_mut().find(|area| area.zone.as_ref().is_some_and(|old| old.name == zone.name));
            let motion = namesake.and_then(|area| area.motion.take());
            self.areas.push(Area { zone: Some(zone.clone()), motion, ..Area::default() });
        }
        self.pending.extend(old.iter_mut().filter_map(Area::end));
    }

    /// Something that concerns the whole picture.
    pub fn announce(&mut self, kind: EventKind) {
        self.pending.push((None, kind));
    }

    /// Motion only exists while the camera is ready.
    pub fn set_state(&mut self, state: CameraState) {
        if self.state.replace(state) != Some(state) {
            self.end_motion();
            self.announce(EventKind::CameraState { state });
        }
    }

    pub fn observe(&mut self, objects: &Objects, foreground: &BitMask, seconds: f32) {
        for area in &mut self.areas {
            area.fit(foreground.size());
            let (moving, stopped) =
                (area.select(&objects.moving, foreground), area.select(&objects.stopped, foreground));
            if !moving.is_empty() {
                if area.motion.is_none() {
                    self.pending.push((area.name(), EventKind::MotionStart { boxes: moving.clone() }));
                }
                area.motion = Some(Motion { last_boxes: moving, quiet_seconds: 0.0 });
            } else if let Some(motion) = &mut area.motion {
                motion.quiet_seconds += seconds;
                if motion.quiet_seconds >= HOLD_SECONDS {
                    self.pending.extend(area.end());
                }
            }
            if !stopped.is_empty() {
                self.pending.push((area.name(), EventKind::ObjectStatic { boxes: stopped }));
            }
        }
    }

    pub fn end_motion(&mut self) {
        self.pending.extend(self.areas.iter_mut().rev().filter_map(Area::end));
    }

    pub fn drain(&mut self, camera: &str, stamp: Stamp) -> impl Iterator<Item = Event> {
        let Stamp { index: frame, time, .. } = stamp;
        self.pending.drain(..).map(move |(zone, kind)| Event {
            kind,
            camera: camera.into(),
            zone,
            frame,
            time,
            wall_time: None,
        })
    }
}
