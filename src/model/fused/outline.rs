//! Runs a model on a grid of cell means, then decides the pixels along each outline at full resolution.
//!
//! The grid has about the same size whatever the camera's, so one set of constants serves them all, and the
//! costly cues take the same time on 4K as on 360p.

use fearless_simd::Level;

use crate::frame::{BitMask, Picture, PictureBuf, Plane, Size};
use crate::mask::Cleaner;
use crate::model::lanes::padded;
use crate::model::{Background, Model, ModelError, Segmentation, Step};
use crate::raster::{Raster, Shrinker, min, zeros};

const GRID_CELLS: usize = 140_000;
/// Each row of the full-size background is renewed this often.
const RENEW_SECONDS: f32 = 0.5;
/// An object that differs by less, in grey levels, leaves its outline to the grid.
const FAINT: f32 = 12.0;
/// How much a pixel's own change counts beside the grid's mask.
const PIXEL_WEIGHT: f32 = 0.6;

/// Makes the grid's picture.
#[derive(Clone)]
struct Grid {
    shrinker: Shrinker,
    means: [Raster; 3],
    picture: PictureBuf,
}

impl Grid {
    fn new(first: &Picture) -> Self {
        let shrinker = Shrinker::to_fit(first.size(), GRID_CELLS);
        let size = first.size().in_cells(shrinker.cell());
        let means = [size, size.chroma(), size.chroma()].map(Raster::new);
        Self { shrinker, means, picture: PictureBuf::new(size, first.range()) }
    }

    fn shrink(&mut self, level: Level, picture: &Picture) -> Picture<'_> {
        self.shrinker.shrink_planes(level, picture, &mut self.means);
        for ((means, bytes), zero) in self.means.iter().zip(self.picture.planes_mut()).zip(zeros(picture.range())) {
            means.store(level, bytes, 1.0, zero);
        }
        self.picture.view()
    }
}

/// A model of the grid, with masks at full resolution.
pub struct Outlined {
    model: Box<dyn Model>,
    grid: Grid,
    masks: Segmentation,
    /// The cells on either side of an outline.
    band: BitMask,
    inner: BitMask,
    cleaner: Cleaner,
    /// The latest look at each pixel away from objects.
    detail: PictureBuf,
    covered: BitMask,
    next_row: usize,
}

impl Outlined {
    /// The model that `build` makes for the grid, wrapped unless the picture is small enough to be the grid.
    pub fn around(
        first: &Picture,
        build: impl Fn(&Picture) -> Result<Box<dyn Model>, ModelError>,
    ) -> Result<Box<dyn Model>, ModelError> {
        let mut grid = Grid::new(first);
        if grid.shrinker.cell() == 1 {
            return build(first);
        }
        let model = build(&grid.shrink(Level::new(), first))?;
        let size = grid.picture.size();
        Ok(Box::new(Self {
            model,
            grid,
            masks: Segmentation::new(size),
            band: BitMask::new(size),
            inner: BitMask::new(size),
            cleaner: Cleaner::new(size),
            detail: PictureBuf::from(first),
            covered: BitMask::new(first.size()),
            next_row: 0,
        }))
    }

    /// Decides the pixels of the band's cells, from the grid's mask around each and from how much each pixel changed.
    fn refine<const CELL: usize>(&self, luma: Plane, out: &mut BitMask) {
        let (mask, size, behind) = (&self.masks.foreground, luma.size(), self.detail.view().luma());
        // What the cell before, the cell itself and the cell after count for each pixel across a cell.
        let shares: [[f32; 3]; CELL] = std::array::from_fn(|offset| {
            let from_centre = (offset as f32 + 0.5) / CELL as f32 - 0.5;
            [(-from_centre).max(0.0), 1.0 - from_centre.abs(), from_centre.max(0.0)]
        });
        let around = |at: usize, side: usize| [at.saturating_sub(1), at, (at + 1).min(side - 1)];
        let centre = |at: usize, side: usize| (at * CELL + CELL / 2).min(side - 1);
        for row in 0..mask.size().height {
            let lines = around(row, mask.size().height).map(|row| {
                let y = centre(row, size.height);
                (mask.row(row), luma.row(y), behind.row(y))
            });
            for column in self.band.runs(row).flatten() {
                let (mut cover, mut contrast, mut count) = ([[0.0; CELL]; 3], 0, 0);
                for (cover, (bits, now, before)) in cover.iter_mut().zip(&lines) {
                    let mut set = [0.0; 3];
                    for (set, column) in set.iter_mut().zip(around(column, mask.size().width)) {
                        let (bit, x) = ((bits[column / 64] >> (column % 64) & 1) as i32, centre(column, size.width));
                        (*set, contrast, count) =
                            (bit as f32, contrast + bit * i32::from(now[x].abs_diff(before[x])), count + bit);
                    }
                    cover.iter_mut().zip(&shares).for_each(|(cover, shares)| *cover = blend(*shares, set));
                }
                let contrast = contrast as f32 / count.max(1) as f32;
                let (half, weight, left) = (0.5 * contrast, 2.0 * PIXEL_WEIGHT / (contrast + FAINT), column * CELL);
                for (y, shares) in (row * CELL..size.height).zip(&shares) {
                    let (now, before): ([u8; CELL], [u8; CELL]) =
                        (padded(luma.row(y), left), padded(behind.row(y), left));
                    let mut bits = 0;
                    for x in 0..CELL {
                        let change = min(f32::from(now[x].abs_diff(before[x])) - half, half);
                        bits |=
                            u64::from(blend(*shares, [cover[0][x], cover[1][x], cover[2][x]]) + weight * change > 0.5)
                                << x;
                    }
                    // A cell is a power of two, at most 32, so it lies within one word.
                    out.row_mut(y)[left / 64] |= bits << (left % 64);
                }
            }
        }
        out.clear_padding();
    }
}

#[inline(always)]
fn blend(shares: [f32; 3], values: [f32; 3]) -> f32 {
    shares[0] * values[0] + shares[1] * values[1] + shares[2] * values[2]
}

/// Repeats each cell of `small` over its pixels.
fn enlarge(small: &BitMask, cell: usize, out: &mut BitMask) {
    let (Size { width, height }, words) = (out.size(), out.words_per_row());
    for row in 0..small.size().height {
        let top = row * cell;
        out.row_mut(top).fill(0);
        small.runs(row).for_each(|run| out.fill(top, run.start * cell..(run.end * cell).min(width), true));
        (top + 1..(top + cell).min(height))
            .for_each(|y| out.words_mut().copy_within(top * words..(top + 1) * words, y * words));
    }
}

impl Model for Outlined {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        let (cell, height) = (self.grid.shrinker.cell(), picture.size().height);
        let grid = self.grid.shrink(step.workers.level(), picture);
        step.laps.lap("grid");
        self.masks.scene_change = None;
        self.model.segment(&grid, step, &mut self.masks)?;
        (out.learning, out.scene_change) = (self.masks.learning, self.masks.scene_change);

        out.shake = self.masks.shake.map(|cells| cells * cell as isize);

        self.inner.copy_from(&self.masks.foreground);
        self.band.copy_from(&self.masks.foreground);
        self.cleaner.erode(&mut self.inner, 1);
        self.cleaner.dilate(&mut self.band, 1);
        enlarge(&self.band, cell, &mut self.covered);
        enlarge(&self.inner, cell, &mut out.foreground);
        self.band.remove(&self.inner);
        let refine = match cell {
            2 => Self::refine::<2>,
            4 => Self::refine::<4>,
            8 => Self::refine::<8>,
            16 => Self::refine::<16>,
            _ => Self::refine::<32>,
        };
        refine(self, picture.luma(), &mut out.foreground);
        // A stray pixel beside an outline would get a box of its own.
        self.cleaner.drop_specks(&mut out.foreground, (2 * cell * cell) as u32);
        enlarge(&self.masks.shadow, cell, &mut out.shadow);
        out.shadow.remove(&out.foreground);

        let share = if out.scene_change.is_some() { 1.0 } else { (step.seconds / RENEW_SECONDS).min(1.0) };
        let rows = self.next_row..self.next_row + (share * height as f32).ceil() as usize;
        self.next_row = rows.end % height;
        self.detail.copy_outside(picture, &self.covered, rows.map(|y| y % height));
        step.laps.lap("outline");
        Ok(())
    }

    /// The grid's background, with the detail within each cell from the latest look.
    fn background(&self, out: &mut Background) {
        let (mut grid, cell, detail) = (self.grid.clone(), self.grid.shrinker.cell(), self.detail.view());
        let mut learned = Background::from(grid.picture.clone());
        self.model.background(&mut learned);
        let (means, wanted) = (grid.shrink(Level::new(), &detail).planes(), learned.picture.view().planes());
        for (channel, (bytes, detail)) in out.picture.planes_mut().into_iter().zip(detail.planes()).enumerate() {
            for (y, (bytes, detail)) in bytes.chunks_exact_mut(detail.size().width).zip(detail.rows()).enumerate() {
                let cells = wanted[channel].row(y / cell).iter().zip(means[channel].row(y / cell));
                for ((bytes, detail), (&wanted, &mean)) in bytes.chunks_mut(cell).zip(detail.chunks(cell)).zip(cells) {
                    let lift = i16::from(wanted) - i16::from(mean);
                    bytes
                        .iter_mut()
                        .zip(detail)
                        .for_each(|(byte, &seen)| *byte = (i16::from(seen) + lift).clamp(0, 255) as u8);
                }
            }
        }
        let cells_across = learned.picture.size().width;
        for (y, row) in out.spread.chunks_exact_mut(detail.size().width).enumerate() {
            row.chunks_mut(cell)
                .zip(&learned.spread[y / cell * cells_across..])
                .for_each(|(row, &spread)| row.fill(spread));
        }
    }

    fn adopt(&mut self, background: &Background) {
        let (picture, cell) = (background.picture.view(), self.grid.shrinker.cell());
        self.detail.copy_from(&picture);
        let rows = background.spread.chunks_exact(picture.size().width).step_by(cell);
        let spread = rows.flat_map(|row| row.iter().step_by(cell)).copied().collect();
        self.model.adopt(&Background { picture: PictureBuf::from(&self.grid.shrink(Level::new(), &picture)), spread });
    }

    fn state_bytes(&self) -> usize {
        let grid = self.grid.picture.bytes() + self.grid.means.iter().map(Raster::bytes).sum::<usize>();
        self.model.state_bytes() + grid + self.detail.bytes() + size_of_val(self.covered.words())
    }
}
