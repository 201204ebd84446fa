//! Ghosts: still blobs where something has left the background.
//!
//! An object's outline is an edge of the frame, and a ghost's is an edge of the background.

use super::{Blobs, Run};
use crate::frame::{BitMask, Picture};
use crate::raster::Raster;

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
const LEAST_OPEN: f32 = 6.0;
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

    /// Adds the step from the pixel `inside` to that `outside`.
    fn cross(&mut self, evidence: &Scenery, inside: [usize; 2], outside: [usize; 2]) {
        let [now, before] = evidence.pictures.map(|picture| {
            let [a, b] = [inside, outside].map(|[x, y]| {
                let [luma, u, v] = picture.row(y);
                [luma[x], u[x / 2], v[x / 2]].map(f32::from)
            });
            [a[0] - b[0], 2.0 * (a[1] - b[1]), 2.0 * (a[2] - b[2])]
        });
        let (mut along, mut length) = (0.0, 0.0);
        for (now, before) in now.into_iter().zip(before) {
            along += now * (now - before);
            length += (now - before) * (now - before);
        }
        let vote = length / (length + (CLEAR_STEP * evidence.contrast).powi(2));
        self.open += 1.0;
        self.votes += vote;
        self.novel += vote * (along / (length + 1.0)).clamp(0.0, 1.0);
    }
}

/// What blobs of cells are judged on.
pub struct Scenery<'a> {
    /// The frame and the background, with this many pixels on the side of a cell.
    pub pictures: [&'a Picture<'a>; 2],
    pub cell: usize,
    pub contrast: f32,
    /// The seconds for which each cell has stood still, and for which its background was seen.
    pub still: &'a Raster,
    pub support: &'a Raster,
}

impl Scenery<'_> {
    /// Adds the ghosts among the blobs of `still`, a part of `objects`, to `ghosts`.
    pub fn mark_ghosts(&self, blobs: &Blobs, [still, objects]: [&BitMask; 2], ghosts: &mut BitMask) {
        let (size, half) = (self.pictures[0].size(), self.cell as isize / 2);
        let mut outlines = vec![Outline::default(); blobs.blobs().len()];
        for run in blobs.runs() {
            let (outline, y) = (&mut outlines[run.blob()], run.y());
            for (x, [dx, dy]) in exits(run, still) {
                // The mask is a little off and edges are blurred, so the step is taken across about three cells.
                let pixel = |halves: isize| {
                    let along = |at: usize, way: isize| {
                        (at * self.cell).saturating_add_signed(half + way * halves * half - isize::from(way < 0))
                    };
                    [along(x, dx).min(size.width - 1), along(y, dy).min(size.height - 1)]
                };
                let [stood, seen] = [self.still, self.support].map(|map| map.get(x, y));
                outline.cells += 1.0;
                outline.doubt += (stood + 1.0) / (stood + 1.0 + SUPPORT_WEIGHT * seen);
                if !objects.get(x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)) {
                    outline.cross(self, pixel(-1), pixel(3));
                }
            }
        }
        blobs.fill(ghosts, true, |index| outlines[index].is_ghost());
    }
}

/// The columns of `run` that have a clear neighbour in `mask`, each with the way to it.
fn exits(run: &Run, mask: &BitMask) -> impl Iterator<Item = (usize, [isize; 2])> {
    let (columns, y, size) = (run.columns(), run.y(), mask.size());
    let ends = [(columns.start, [-1, 0]), (columns.end - 1, [1, 0])];
    columns.flat_map(|x| [(x, [0, -1]), (x, [0, 1])]).chain(ends).filter(move |&(x, [dx, dy])| {
        let (x, y) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        x < size.width && y < size.height && !mask.get(x, y)
    })
}
