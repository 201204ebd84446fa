//! Whether two pictures show the same view. Light changes levels, and leaves the edges where they are.

use fearless_simd::Level;

use crate::frame::{Picture, Shrinker, Size};
use crate::raster::Raster;

/// The correlation of edges that the same view keeps.
const LEAST_AGREEMENT: f32 = 0.6;

const VIEW_ROWS: usize = 120;
/// In cells.
const TILE: usize = 12;
/// A tile votes if its edges have this strength, as a mean square in grey levels.
const EDGE_ENERGY: f32 = 4.0;
const MATCHING_SHARE: f32 = 0.7;

/// The luma steps between neighbouring cells that both count, in each of two pictures.
pub fn steps(lumas: [&Raster; 2], counts: impl Fn(usize, usize) -> bool + Copy) -> impl Iterator<Item = [f32; 2]> {
    let Size { width, height } = lumas[0].size();
    let places = (1..height).flat_map(move |y| (1..width).map(move |x| (x, y)));
    places.filter(move |&(x, y)| counts(x, y)).flat_map(move |(x, y)| {
        let neighbours = [(x - 1, y), (x, y - 1)].into_iter().filter(move |&(x, y)| counts(x, y));
        neighbours.map(move |from| step(lumas, from, (x, y)))
    })
}

fn step(lumas: [&Raster; 2], from: (usize, usize), to: (usize, usize)) -> [f32; 2] {
    lumas.map(|luma| luma.get(to.0, to.1) - luma.get(from.0, from.1))
}

/// Sums over pairs of steps.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    energies: [f32; 2],
    product: f32,
}

impl Agreement {
    pub fn with(self, [a, b]: [f32; 2]) -> Self {
        Self { energies: [self.energies[0] + a * a, self.energies[1] + b * b], product: self.product + a * b }
    }

    pub fn holds(self) -> bool {
        self.product > LEAST_AGREEMENT * ((self.energies[0] + 1.0) * (self.energies[1] + 1.0)).sqrt()
    }
}

/// Whether two pictures have the same size, range and structure. Tiles vote, so it survives whoever stands in one.
pub fn is_same_view(level: Level, then: &Picture, now: &Picture) -> bool {
    if (then.size(), then.range()) != (now.size(), now.range()) {
        return false;
    }
    let mut shrinker = Shrinker::new((now.size().height / VIEW_ROWS).max(1));
    let size = now.size().in_cells(shrinker.factor());
    let lumas = [then, now].map(|picture| {
        let mut luma = Raster::new(size);
        shrinker.shrink_plane(level, picture.luma(), luma.rows_mut(), f32::from);
        luma
    });
    let tiles = size.in_cells(TILE);
    let mut votes = vec![[Agreement::default(); 2]; tiles.area()];
    for (x, y) in (1..size.height).flat_map(|y| (1..size.width).map(move |x| (x, y))) {
        for (vote, from) in votes[y / TILE * tiles.width + x / TILE].iter_mut().zip([(x - 1, y), (x, y - 1)]) {
            *vote = vote.with(step(lumas.each_ref(), from, (x, y)));
        }
    }
    let votes = votes.as_flattened();
    let with_edges =
        |picture: usize| votes.iter().filter(move |vote| vote.energies[picture] > EDGE_ENERGY * (TILE * TILE) as f32);
    let voters = with_edges(0).count() as f32;
    if voters < 0.05 * votes.len() as f32 {
        // A view without edges fits any other without them.
        return (with_edges(1).count() as f32) < 0.25 * votes.len() as f32;
    }
    // Infrared turns some edges round, so the sign does not count.
    let matching = with_edges(0).filter(|&&vote| Agreement { product: vote.product.abs(), ..vote }.holds());
    matching.count() as f32 >= MATCHING_SHARE * voters
}
