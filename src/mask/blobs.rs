//! Connected parts of a mask, found on runs so that the cost follows the outline and not the area.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::frame::{BitMask, Size};

/// The bounding box and pixel count of one connected part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    pub area: u32,
    /// The tracked object that it is, or is a part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
}

impl Blob {
    pub fn touches_border(&self, size: Size) -> bool {
        self.x == 0
            || self.y == 0
            || (self.x + self.width) as usize == size.width
            || (self.y + self.height) as usize == size.height
    }

    fn absorb(&mut self, run: &Run) {
        let right = (self.x + self.width).max(run.end.into());
        self.x = self.x.min(run.start.into());
        self.width = right - self.x;
        self.height = u32::from(run.y) + 1 - self.y;
        self.area += u32::from(run.end - run.start);
    }
}

/// A stretch of set pixels in one row.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    y: u16,
    start: u16,
    end: u16,
    /// While labelling, an earlier run of the same blob; afterwards, the blob.
    link: u32,
}

impl Run {
    pub fn y(&self) -> usize {
        self.y.into()
    }

    pub fn columns(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    /// The index of its blob in [`Blobs::blobs`].
    pub fn blob(&self) -> usize {
        self.link as usize
    }
}

/// The 8-connected parts of a mask. Keep one and call [`Self::label`] again to reuse its memory.
#[derive(Clone, Debug, Default)]
pub struct Blobs {
    runs: Vec<Run>,
    blobs: Vec<Blob>,
}

impl Blobs {
    pub fn label(&mut self, mask: &BitMask) {
        self.runs.clear();
        let mut above = 0..0;
        for y in 0..mask.size().height {
            let row_start = self.runs.len();
            for columns in mask.runs(y) {
                let index = self.runs.len();
                let run = Run { y: y as u16, start: columns.start as u16, end: columns.end as u16, link: index as u32 };
                self.runs.push(run);
                while !above.is_empty() && self.runs[above.start].end < run.start {
                    above.start += 1;
                }
                for other in above.clone() {
                    if self.runs[other].start > run.end {
                        break;
                    }
                    self.join(other, index);
                }
            }
            above = row_start..self.runs.len();
        }
        self.gather();
    }

    /// In order of their first pixel.
    pub fn blobs(&self) -> &[Blob] {
        &self.blobs
    }

    /// In reading order.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// Writes `value` to `mask` under each blob whose index `choose` accepts.
    pub fn fill(&self, mask: &mut BitMask, value: bool, choose: impl Fn(usize) -> bool) {
        for run in self.runs.iter().filter(|run| choose(run.blob())) {
            mask.fill(run.y(), run.columns(), value);
        }
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.runs[index].link as usize != index {
            self.runs[index].link = self.runs[self.runs[index].link as usize].link;
            index = self.runs[index].link as usize;
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.runs[a.max(b)].link = a.min(b) as u32;
    }

    /// Links point backwards, so each run's link already holds a blob index when its turn comes.
    fn gather(&mut self) {
        self.blobs.clear();
        for index in 0..self.runs.len() {
            let run = self.runs[index];
            let blob = if run.link as usize == index {
                self.blobs.push(Blob { x: run.start.into(), y: run.y.into(), ..Blob::default() });
                self.blobs.len() - 1
            } else {
                self.runs[run.link as usize].blob()
            };
            self.blobs[blob].absorb(&run);
            self.runs[index].link = blob as u32;
        }
    }
}
