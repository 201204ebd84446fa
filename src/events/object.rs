//! What the tracker says of an object.

use serde::{Deserialize, Serialize};

use crate::mask::Blob;

/// Something that arrived and is still there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrackedObject {
    /// Counts from 1, and is never used again.
    pub id: u64,
    /// Around all its parts. While it is hidden, where it was last seen.
    pub bounds: Blob,
    pub is_moving: bool,
    /// How long it has not stirred.
    pub still_seconds: f32,
}

/// An object, with what only motion, visits and lines need to know of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject {
    pub object: TrackedObject,
    /// It shows in this frame's mask.
    pub is_seen: bool,
    /// It has become static with this frame.
    pub has_settled: bool,
    /// Seconds since it came into view.
    pub age: f32,
    /// Its middle now and when it came into view, as fractions of the picture.
    pub place: [f32; 2],
    pub origin: [f32; 2],
    /// The pixels that it has had of late, which one bad mask does not inflate.
    pub steady_area: f32,
}

/// The boxes of `subjects`, as events carry them.
pub fn boxes<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Vec<Blob> {
    subjects.into_iter().map(|subject| subject.object.bounds).collect()
}

#[cfg(test)]
impl Subject {
    /// A solid, moving square in a picture of 100 by 100 pixels.
    pub fn square(id: u64, [x, y]: [u32; 2], side: u32) -> Self {
        let bounds = Blob { x, y, width: side, height: side, area: side * side, id: Some(id) };
        let place = [x, y].map(|edge| (edge + side / 2) as f32 / 100.0);
        let object = TrackedObject { id, bounds, is_moving: true, still_seconds: 0.0 };
        Self { object, is_seen: true, place, origin: place, steady_area: bounds.area as f32, ..Self::default() }
    }
}
