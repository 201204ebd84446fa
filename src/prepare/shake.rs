//! Takes camera shake out of a picture, by finding where the background's firmest edges lie in it.

use fearless_simd::Level;

use crate::frame::{Background, Picture, PictureBuf, Plane, Size};
use crate::raster::vectorised;
use crate::step::Step;

/// The furthest shake that is followed, in pixels of the grid.
const REACH: isize = 16;
/// An edge is the step between the pixels this far before and after it.
const SPAN: isize = 1;
const TILES: Size = Size::new(20, 15);
const LEAST_EDGES: usize = 24;
const LEAST_STEP: i32 = 12;
/// An edge must also be this many times the usual difference there, which those of waves and leaves are not.
const FIRM_TIMES: f32 = 1.5;
/// The edges are chosen anew from the background, ever more rarely as it settles.
const REFRESH_SECONDS: [f32; 2] = [1.0, 8.0];
/// Shifts are in this many parts of a pixel.
const PARTS: isize = 8;
/// The mismatch under which the camera has not moved, over which the whole reach is searched, and over which no
/// shift is believed.
const STEADY_MISMATCH: f32 = 0.12;
const DOUBTFUL_MISMATCH: f32 = 0.45;
const LOST_MISMATCH: f32 = 0.75;
/// After a change of brightness by about this share, the edges have other steps, and a camera that has been
/// steady for this long is taken to be so still.
const OTHER_LIGHT: f32 = 0.15;
const STEADY_SECONDS: f32 = 0.5;
/// The worse the best fit, the more a shift can gain by chance: this much at a mismatch of 1.
const CHANCE: f32 = 0.3;

/// A strong step in the background's luma.
#[derive(Clone, Copy)]
struct Landmark {
    x: isize,
    y: isize,
    vertical: bool,
    step: i32,
}

#[derive(Default)]
pub struct Steadier {
    edges: Vec<Landmark>,
    /// Stream seconds until the edges are chosen again, and between the last two choices.
    wait: f32,
    interval: f32,
    /// Where the background lies in the last frame.
    shift: [isize; 2],
    steady_for: f32,
    steady: Option<PictureBuf>,
}

impl Steadier {
    /// The picture as a steady camera would show it, and how many pixels right and down the scene had moved.
    pub fn steady<'a>(
        &'a mut self,
        picture: Picture<'a>,
        background: &Background,
        step: &Step,
    ) -> (Picture<'a>, [f32; 2]) {
        self.wait -= step.seconds;
        if self.wait <= 0.0 {
            self.interval = (2.0 * self.interval).clamp(REFRESH_SECONDS[0], REFRESH_SECONDS[1]);
            self.wait = self.interval;
            self.choose_edges(background, step);
        }
        self.shift = self.find_shift(picture.luma(), background.picture.view().luma());
        if self.shift == [0; 2] {
            self.steady_for = (self.steady_for + step.seconds).min(STEADY_SECONDS);
            return (picture, [0.0; 2]);
        }
        self.steady_for = 0.0;
        let steady = self.steady.get_or_insert_with(|| background.picture.clone());
        steady.copy_from(&background.picture.view());
        let shifts = [self.shift, self.shift.map(|parts| parts / 2), self.shift.map(|parts| parts / 2)];
        for ((plane, shift), out) in picture.planes().into_iter().zip(shifts).zip(steady.planes_mut()) {
            resample(step.level(), plane, shift, out);
        }
        (steady.view(), self.shift.map(|parts| parts as f32 / PARTS as f32))
    }

    /// For when the background has changed all over.
    pub fn forget_edges(&mut self) {
        (self.wait, self.interval) = (0.0, 0.0);
    }

    /// The strongest edge of each tile, across and down in turn.
    fn choose_edges(&mut self, background: &Background, step: &Step) {
        let luma = background.picture.view().luma();
        let inner = [luma.size().width, luma.size().height].map(|side| side as isize - 2 * (REACH + SPAN + 1));
        self.edges.clear();
        for tile in 0..TILES.area() as isize {
            let (column, row) = (tile % TILES.width as isize, tile / TILES.width as isize);
            let span = |index: isize, count: usize, side: isize| {
                let at = |index: isize| REACH + SPAN + 1 + index * side.max(0) / count as isize;
                (at(index)..at(index + 1)).step_by(2)
            };
            let places = span(row, TILES.height, inner[1])
                .flat_map(|y| span(column, TILES.width, inner[0]).map(move |x| (x, y)));
            let edges = places.map(|(x, y)| {
                let edge = Landmark { x, y, vertical: (column + row) % 2 == 0, step: 0 };
                Landmark { step: edge.step_in(luma, [0, 0]), ..edge }
            });
            let spread = |edge: &Landmark| {
                f32::from(background.spread_plane().row(edge.y as usize)[edge.x as usize])
                    / Background::SPREAD_PER_LEVEL
            };
            let is_firm =
                |edge: &Landmark| edge.step.abs() >= LEAST_STEP && edge.step.abs() as f32 > FIRM_TIMES * spread(edge);
            let is_watched = |edge: &Landmark| !step.is_excluded(edge.x as usize, edge.y as usize);
            self.edges.extend(edges.max_by_key(|edge| edge.step.abs()).filter(is_firm).filter(is_watched));
        }
    }

    /// From 0, when every edge is found at `shift`, to 1.
    fn mismatch(&self, luma: Plane, shift: [isize; 2], every: usize) -> f32 {
        let edges = self.edges.iter().step_by(every);
        let count = edges.len() as f32;
        edges
            .map(|edge| ((edge.step_in(luma, shift) - edge.step) as f32 / edge.step as f32).abs().min(1.0))
            .sum::<f32>()
            / count
    }

    fn descend(&self, luma: Plane, mut shift: [isize; 2]) -> ([isize; 2], f32) {
        let mut best = self.mismatch(luma, shift, 1);
        loop {
            let around = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|[dx, dy]| [shift[0] + dx, shift[1] + dy]);
            let within = around.into_iter().filter(|shift| shift.iter().all(|offset| offset.abs() <= REACH));
            match within.map(|shift| (shift, self.mismatch(luma, shift, 1))).min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some(next) if next.1 < best => (shift, best) = next,
                _ => return (shift, best),
            }
        }
    }

    fn find_shift(&self, luma: Plane, background: Plane) -> [isize; 2] {
        if self.edges.len() < LEAST_EDGES {
            return [0; 2];
        }
        let brightness = |luma: Plane| {
            self.edges.iter().map(|edge| f32::from(luma.row(edge.y as usize)[edge.x as usize]) + 1.0).sum::<f32>()
        };
        if self.steady_for >= STEADY_SECONDS && (brightness(luma) / brightness(background)).ln().abs() > OTHER_LIGHT {
            return [0; 2];
        }
        let unshifted = self.mismatch(luma, [0, 0], 1);
        if unshifted < STEADY_MISMATCH {
            return [0; 2];
        }
        let (mut shift, mut best) = self.descend(luma, self.shift.map(|parts| (parts / PARTS).clamp(-REACH, REACH)));
        if best > DOUBTFUL_MISMATCH {
            let offsets = || (-REACH..=REACH).step_by(2);
            let coarse = offsets().flat_map(|dy| offsets().map(move |dx| [dx, dy]));
            let start = coarse.map(|shift| (shift, self.mismatch(luma, shift, 3))).min_by(|a, b| a.1.total_cmp(&b.1));
            let found = self.descend(luma, start.map_or([0; 2], |(shift, _)| shift));
            if found.1 < best {
                (shift, best) = found;
            }
        }
        // With the edges hidden, some shift always fits a little better by chance.
        if best > LOST_MISMATCH || (shift != [0; 2] && best > unshifted - (CHANCE * best * best).max(0.03)) {
            return [0; 2];
        }
        let parts = [[1, 0], [0, 1]].map(|[dx, dy]| {
            let [before, after] =
                [-1, 1].map(|sign| self.mismatch(luma, [shift[0] + sign * dx, shift[1] + sign * dy], 1));
            let fraction = 0.5 * (before - after) / (before.max(after) - best).max(0.01);
            (fraction.clamp(-0.5, 0.5) * PARTS as f32).round() as isize
        });
        let shift = [0, 1].map(|axis| shift[axis] * PARTS + parts[axis]);
        if shift.iter().all(|parts| parts.abs() <= 1) { [0; 2] } else { shift }
    }
}

impl Landmark {
    #[inline]
    fn step_in(&self, luma: Plane, [dx, dy]: [isize; 2]) -> i32 {
        let (x, y) = (self.x + dx, self.y + dy);
        let (across, down) = if self.vertical { (0, SPAN) } else { (SPAN, 0) };
        let at = |sign: isize| i32::from(luma.row((y + sign * down) as usize)[(x + sign * across) as usize]);
        at(1) - at(-1)
    }
}

/// Reads `plane` at an offset in parts of a pixel. What lies outside it stays as it is in `out`.
fn resample(level: Level, plane: Plane, shift: [isize; 2], out: &mut [u8]) {
    let Size { width, height } = plane.size();
    let ([dx, dy], [right, down]) =
        (shift.map(|parts| parts.div_euclid(PARTS)), shift.map(|parts| parts.rem_euclid(PARTS) as u16));
    let inside = |offset: isize, side: usize| {
        (-offset).max(0) as usize..(side as isize - 1 - offset).clamp(0, side as isize) as usize
    };
    let (columns, whole) = (inside(dx, width), PARTS as u16);
    if columns.is_empty() {
        return;
    }
    vectorised!(level, {
        for y in inside(dy, height) {
            let out = &mut out[y * width..][columns.clone()];
            let start = columns.start.wrapping_add_signed(dx);
            let upper = &plane.row(y.wrapping_add_signed(dy))[start..][..=out.len()];
            let lower = &plane.row(y.wrapping_add_signed(dy + 1))[start..][..=out.len()];
            for x in 0..out.len() {
                let across = |row: &[u8]| u16::from(row[x]) * (whole - right) + u16::from(row[x + 1]) * right;
                out[x] = ((across(upper) * (whole - down) + across(lower) * down + whole * whole / 2) / (whole * whole))
                    as u8;
            }
        }
    });
}
