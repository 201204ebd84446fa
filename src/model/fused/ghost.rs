//! Ghosts: still blobs where something has left the background.
//!
//! An object's outline is an edge of the frame, and a ghost's is an edge of the background.

use super::history::History;
use super::views::{Views, colour};
use crate::frame::BitMask;
use crate::mask::{Blobs, Run};

/// A blob is a ghost when less than this share of its outline's step is in the frame: in front of a background that
/// was seen for long, and in front of one that was seen for much less time than the blob has stood.
const TRUSTED_NOVELTY: f32 = 0.3;
const DOUBTED_NOVELTY: f32 = 0.7;
/// A second in which the background was seen counts this many in which the blob stood.
const SUPPORT_WEIGHT: f32 = 2.0;
/// The deviation of one vote. A short outline has to be clearer than a long one.
const CAUTION: f32 = 0.4;
/// This share of the outline must be clear of other objects, and this many of its cells.
const OPEN_SHARE: f32 = 0.4;
const LEAST_OPEN: f32 = 8.0;
/// A step of this many grey levels, at full contrast, gets half a vote.
const CLEAR_STEP: f32 = 10.0;

/// Sums over one blob's outline.
#[derive(Clone, Copy, Default)]
struct Outline {
    cells: f32,
    open: f32,
    votes: f32,
    novel: f32,
    doubt: f32,
}

impl Outline {
    fn is_ghost(&self) -> bool {
        let (doubt, open) = (self.doubt / self.cells, self.open / self.cells);
        let bar = TRUSTED_NOVELTY + (DOUBTED_NOVELTY - TRUSTED_NOVELTY) * doubt * open * open;
        self.open > OPEN_SHARE * self.cells
            && self.open >= LEAST_OPEN
            && self.novel + CAUTION * self.votes.sqrt() < bar * self.votes
    }

    /// Adds the step from `inside` to `outside`.
    fn cross(&mut self, views: &Views, inside: [usize; 2], outside: [usize; 2]) {
        let [now, before] = [&views.frame, &views.background].map(|planes| {
            let [a, b] = [inside, outside].map(|[x, y]| colour(planes, x, y));
            [a[0] - b[0], 2.0 * (a[1] - b[1]), 2.0 * (a[2] - b[2])]
        });
        let (mut along, mut length) = (0.0, 0.0);
        for (now, before) in now.into_iter().zip(before) {
            along += now * (now - before);
            length += (now - before) * (now - before);
        }
        let vote = length / (length + (CLEAR_STEP * views.contrast).powi(2));
        self.open += 1.0;
        self.votes += vote;
        self.novel += vote * (along / (length + 1.0)).clamp(0.0, 1.0);
    }
}

/// Adds the ghosts among the blobs of `still`, a part of `objects`, to `ghosts`.
pub fn find(views: &Views, history: &History, blobs: &Blobs, [still, objects]: [&BitMask; 2], ghosts: &mut BitMask) {
    let size = still.size();
    let mut outlines = vec![Outline::default(); blobs.blobs().len()];
    for run in blobs.runs() {
        let (outline, y) = (&mut outlines[run.blob()], run.y());
        for (x, [dx, dy]) in exits(run, still) {
            let at = |steps: isize| {
                let (x, y) = (x.saturating_add_signed(dx * steps), y.saturating_add_signed(dy * steps));
                [x.min(size.width - 1), y.min(size.height - 1)]
            };
            let (inside, outside) = (at(-1), at(2));
            if outside != [x, y] {
                let [stood, seen] = [&history.still, &history.support].map(|map| map.get(inside[0] / 2, inside[1] / 2));
                outline.cells += 1.0;
                outline.doubt += (stood + 1.0) / (stood + 1.0 + SUPPORT_WEIGHT * seen);
                if !objects.get(outside[0], outside[1]) {
                    outline.cross(views, inside, outside);
                }
            }
        }
    }
    blobs.fill(ghosts, true, |index| outlines[index].is_ghost());
}

/// The columns of `run` on the outline of `mask`, each with the way out. Of those above and below, every other one.
fn exits(run: &Run, mask: &BitMask) -> impl Iterator<Item = (usize, [isize; 2])> {
    let (columns, y) = (run.columns(), run.y());
    let is_exit =
        move |x: usize, dy: isize| y.checked_add_signed(dy).is_some_and(|y| y < mask.size().height && !mask.get(x, y));
    let even = (columns.start.next_multiple_of(2)..columns.end).step_by(2);
    let vertical = even.flat_map(|x| [(x, [0, -1]), (x, [0, 1])]).filter(move |&(x, [_, dy])| is_exit(x, dy));
    [(columns.start, [-1, 0]), (columns.end - 1, [1, 0])].into_iter().chain(vertical)
}
