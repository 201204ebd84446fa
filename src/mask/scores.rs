//! How sure a model is of each cell, which places outlines between cells and gives blobs their confidence.

use super::{Blob, Blobs};
use crate::frame::{BitMask, Plane, Size};

/// Beyond this, a score says no more about where an outline lies.
const SURE: i32 = 4 * Scores::PER_LOGIT;

/// On an outline, a pixel that differs from the background by this many grey levels at full contrast has no say. One
/// that does not differ takes this many logits off its score, and one that differs twice as much adds them.
const NEUTRAL_LEVELS: f32 = 27.0;
const PIXEL_LOGITS: f32 = 3.0;

/// Where the working picture lies in the camera's.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// Pixels on the side of a cell.
    pub cell: usize,
    /// How far a shaking camera has moved the scene, in pixels right and down.
    pub shake: [isize; 2],
}

impl Placement {
    pub const SAME: Self = Self { cell: 1, shake: [0, 0] };

    /// Sets each pixel of `out` from its cell.
    pub fn enlarge(self, cells: &BitMask, out: &mut BitMask) {
        let Size { width, height } = cells.size();
        out.project(cells, Size::new(width * self.cell, height * self.cell), self.shake);
    }

    /// A box of pixels as one of cells.
    pub fn in_cells(self, blob: Blob) -> Blob {
        let [x, y] = [(0, blob.x), (1, blob.y)].map(|(axis, at)| self.cell_at(axis, at as usize) as u32);
        let [width, height] = [blob.width, blob.height].map(|side| side.div_ceil(self.cell as u32));
        Blob { x, y, width, height, ..blob }
    }

    /// The column or row of the cell under a pixel. It may lie past the last.
    fn cell_at(self, axis: usize, pixel: usize) -> usize {
        pixel.saturating_add_signed(-self.shake[axis]) / self.cell
    }
}

/// The log of the odds that each cell is foreground.
pub struct Scores {
    size: Size,
    stride: usize,
    values: Vec<i8>,
}

impl Scores {
    pub const PER_LOGIT: i32 = 8;

    /// With room for whole tiles of `tile` cells on a side.
    pub fn new(size: Size, tile: usize) -> Self {
        let stride = size.width.next_multiple_of(tile);
        Self { size, stride, values: vec![i8::MIN; stride * size.height.next_multiple_of(tile)] }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [i8] {
        &mut self.values[y * self.stride..][..self.stride]
    }

    #[inline(always)]
    fn get(&self, x: usize, y: usize) -> i32 {
        self.values[y * self.stride + x].into()
    }

    /// From 0 to 1, for each of `blobs`, whose pixels lie over the cells as `placement` says.
    pub fn confidences(&self, blobs: &Blobs, placement: Placement, out: &mut Vec<f32>) {
        let (mut sums, Size { width, height }) = (vec![[0_i64; 2]; blobs.blobs().len()], self.size);
        for run in blobs
            .runs()
            .iter()
            .filter(|run| (run.y() - blobs.blobs()[run.blob()].y as usize).is_multiple_of(placement.cell))
        {
            let [first, last] =
                [run.columns().start, run.columns().end - 1].map(|x| placement.cell_at(0, x).min(width - 1));
            let row = &self.values[placement.cell_at(1, run.y()).min(height - 1) * self.stride..][first..=last];
            let [sum, count] = &mut sums[run.blob()];
            *sum += i64::from(row.iter().map(|&score| i32::from(score.max(0))).sum::<i32>());
            *count += row.len() as i64;
        }
        out.clear();
        out.extend(sums.iter().map(|&[sum, count]| {
            // 0 for cells that only just count as foreground, and a half where their odds are about 20 to 1.
            let logit = sum as f32 / (count * i64::from(Self::PER_LOGIT)) as f32;
            logit * logit / (logit * logit + 9.0)
        }));
    }

    /// Redraws the outlines of `out`, the [enlarged](Placement::enlarge) `cells`, where the interpolated score is zero.
    /// Each pixel's difference between `frame` and `background` has a say, unless the camera shakes.
    pub fn refine(
        &self,
        cells: &BitMask,
        Placement { cell, shake }: Placement,
        [frame, background]: [Plane; 2],
        contrast: f32,
        out: &mut BitMask,
    ) {
        let (Size { width, height }, twice) = (out.size(), 2 * cell as i32);
        let neutral = (NEUTRAL_LEVELS * contrast) as i32 + 1;
        let per_level = if shake == [0; 2] {
            (PIXEL_LOGITS * (Self::PER_LOGIT * twice * twice) as f32) as i32 / neutral
        } else {
            0
        };
        // Clean-up has the last word on which side a cell is.
        let corner =
            |x, y| if cells.get(x, y) { self.get(x, y).clamp(1, SURE) } else { self.get(x, y).clamp(-SURE, -1) };
        let origin = |axis: usize, at: usize| (at * cell + cell / 2) as isize + shake[axis];
        for y in 0..self.size.height - 1 {
            let rows = [cells.row(y), cells.row(y + 1)];
            for (index, (&above, &below)) in rows[0].iter().zip(rows[1]).enumerate() {
                let [next_above, next_below] = rows.map(|row| row[index] >> 1 | row.get(index + 1).unwrap_or(&0) << 63);
                let mut mixed = (above ^ below) | (above ^ next_above) | (below ^ next_below);
                while mixed != 0 {
                    let x = 64 * index + mixed.trailing_zeros() as usize;
                    mixed &= mixed - 1;
                    let left = origin(0, x);
                    if x + 1 >= self.size.width || left < 0 || left as usize + cell > width {
                        continue;
                    }
                    let ends = [[corner(x, y), corner(x, y + 1)], [corner(x + 1, y), corner(x + 1, y + 1)]];
                    for (down, y) in
                        (1..twice).step_by(2).zip(origin(1, y)..).filter(|(_, y)| (0..height as isize).contains(y))
                    {
                        let [from, to] = ends.map(|[top, bottom]| top * (twice - down) + bottom * down);
                        let [now, before] = [frame.row(y as usize), background.row(y as usize)];
                        let (mut score, mut bits) = (from * twice + to - from, 0);
                        for (offset, (now, &before)) in
                            now[left as usize..][..cell].iter().zip(&before[left as usize..]).enumerate()
                        {
                            let say = i32::from(now.abs_diff(before)).min(2 * neutral) - neutral;
                            bits |= u64::from(score + say * per_level > 0) << offset;
                            score += 2 * (to - from);
                        }
                        out.write(y as usize, left as usize, cell, bits);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outline_of_a_disc_is_placed_between_cells() {
        let (size, placement) = (Size::new(70, 40), Placement { cell: 8, shake: [3, -5] });
        let depth = |x: f32, y: f32| 13.3 - (x - 55.2).hypot(y - 20.7);
        let mut scores = Scores::new(size, 16);
        let cells = BitMask::from_fn(size, |x, y| {
            let score = (depth(x as f32 + 0.5, y as f32 + 0.5) * 24.0).round() as i8;
            scores.row_mut(y)[x] = score;
            score > 0
        });
        let mut out = BitMask::new(Size::new(560, 320));
        let exact = BitMask::from_fn(out.size(), |x, y| depth((x as f32 - 2.5) / 8.0, (y as f32 + 5.5) / 8.0) > 0.0);
        let wrong = |out: &BitMask| {
            let mut wrong = out.clone();
            wrong.combine(&exact, |a, b| a ^ b);
            wrong.count()
        };
        placement.enlarge(&cells, &mut out);
        let blocky = wrong(&out);
        let greys = [NEUTRAL_LEVELS as u8 + 1, 0].map(|level| vec![level; out.size().area()]);
        let pixels = greys.each_ref().map(|grey| Plane::new(grey, out.size(), 560).unwrap());
        scores.refine(&cells, placement, pixels, 1.0, &mut out);
        assert!(wrong(&out) * 8 < blocky, "{} wrong pixels, and {blocky} before", wrong(&out));
    }
}
