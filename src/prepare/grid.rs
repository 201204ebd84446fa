//! The grid of cell means on which `fused` works.
//!
//! It has about the same size whatever the camera's, so one network serves them all, and takes the same time on 4K as
//! on 1080p.

use fearless_simd::Level;

use crate::frame::{Background, BitMask, Picture, PictureBuf, Plane, Shrinker};

const MOST_CELLS: usize = 140_000;
/// Each row of the full-size detail is renewed this often.
const RENEW_SECONDS: f32 = 2.0;

pub struct Grid {
    shrinker: Shrinker,
    means: PictureBuf,
    /// The latest look at each pixel away from objects. Outlines and pictures of the background need it.
    detail: PictureBuf,
    next_row: usize,
}

impl Grid {
    /// `None` if `first` is small enough to be the grid.
    pub fn new(first: &Picture) -> Option<Self> {
        let shrinker = Shrinker::to_fit(first.size(), MOST_CELLS);
        let means = PictureBuf::new(first.size().in_cells(shrinker.factor()), first.range());
        (shrinker.factor() > 1).then(|| Self { shrinker, means, detail: first.into(), next_row: 0 })
    }

    /// Pixels on the side of a cell.
    pub fn cell(&self) -> usize {
        self.shrinker.factor()
    }

    /// Also gives the luma of the background at full size.
    pub fn shrink(&mut self, level: Level, picture: &Picture) -> (Picture<'_>, Plane<'_>) {
        self.shrinker.shrink(level, picture, &mut self.means);
        (self.means.view(), self.detail.view().luma())
    }

    /// Keeps the detail of `background`, and returns the rest.
    pub fn adopt(&mut self, level: Level, background: &Background) -> Background {
        self.detail.copy_from(&background.picture.view());
        let mut small = Background::from(PictureBuf::from(&self.shrink(level, &background.picture.view()).0));
        let rows = small.spread.chunks_exact_mut(self.means.size().width);
        self.shrinker.shrink_plane(level, background.spread_plane(), rows, |mean| mean);
        small
    }

    /// Takes the detail of as many rows as are due in `seconds`, outside the cells that are `held`.
    pub fn renew_detail(&mut self, picture: &Picture, held: &BitMask, seconds: f32) {
        let height = picture.size().height;
        let rows = self.next_row..self.next_row + ((seconds / RENEW_SECONDS).min(1.0) * height as f32).ceil() as usize;
        self.next_row = rows.end % height;
        self.detail.copy_outside(picture, held, self.shrinker.factor(), rows.map(|y| y % height));
    }

    /// The grid's background at full size: the detail, lifted to the learned mean of each cell.
    pub fn enlarge(&self, level: Level, learned: &Background) -> Background {
        let (cell, mut out, mut means) = (self.cell(), Background::from(self.detail.clone()), self.means.clone());
        self.shrinker.clone().shrink(level, &self.detail.view(), &mut means);
        let planes = self.detail.view().planes().into_iter().zip(out.picture.planes_mut());
        for (channel, (detail, bytes)) in planes.enumerate() {
            let [wanted, means] = [&learned.picture, &means].map(|picture| picture.view().planes()[channel]);
            for (y, row) in bytes.chunks_exact_mut(detail.size().width).enumerate() {
                for ((bytes, &wanted), &mean) in row.chunks_mut(cell).zip(wanted.row(y / cell)).zip(means.row(y / cell))
                {
                    bytes.iter_mut().for_each(|byte| *byte = crate::frame::lifted(*byte, mean, wanted));
                }
            }
        }
        for (y, row) in out.spread.chunks_exact_mut(self.detail.size().width).enumerate() {
            row.chunks_mut(cell).zip(learned.spread_plane().row(y / cell)).for_each(|(row, &spread)| row.fill(spread));
        }
        out
    }

    pub fn bytes(&self) -> usize {
        self.means.bytes() + self.detail.bytes()
    }
}
