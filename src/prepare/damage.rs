//! Keeps the smear of a damaged frame from the later stages, so that detection goes on until the next keyframe.
//!
//! A decoder's error stays where it fell, while a visitor keeps changing the picture. So the cells that were unlike the
//! background at the damage are shown as background for as long as they hold still. A cell is trusted again once it
//! looks like the background, and what moves out of a spoilt cell carries the doubt along.

use fearless_simd::Level;

use crate::frame::{BitMask, Picture, PictureBuf, Shrinker, Size, Stamp};

const MOST_CELLS: usize = 10_000;
/// Two cells differ when their means do by more than this, in luma or colour.
const DIFFERENT_LEVELS: u8 = 4;
/// A spoilt cell is shown for this long after a change, if that came this soon after another or in the next frame.
const LIVELY_SECONDS: f32 = 0.3;
/// An error can come back from an older reference frame, so a cell must look right for this long.
const HEALING_SECONDS: f32 = 1.0;
const BACKGROUND_SECONDS: f32 = 1.0;
/// With more of the picture hidden, too little is left to call it seen.
const BLIND_SHARE: f32 = 0.75;
/// A stream that heals gradually has no keyframe, and what is still unlike the background by then has really changed.
const LONGEST_SECONDS: f32 = 180.0;

/// The damage that a stream carries at present.
#[derive(Default)]
pub struct Damage {
    /// There was a damaged frame, and no other since.
    is_fresh: bool,
    smear: Option<Smear>,
}

impl Damage {
    /// The picture to analyse. If it shows too little, `stamp` becomes `damaged`.
    ///
    /// `background` is called about once a second while there is something to hide.
    pub fn mend<'a>(
        &'a mut self,
        level: Level,
        picture: &Picture<'a>,
        stamp: &mut Stamp,
        seconds: f32,
        background: impl FnOnce() -> Option<PictureBuf>,
    ) -> Picture<'a> {
        let is_fresh = std::mem::replace(&mut self.is_fresh, stamp.damaged);
        if stamp.damaged {
            return *picture;
        }
        let suits = |other: &PictureBuf| (other.size(), other.view().range()) == (picture.size(), picture.range());
        self.smear.take_if(|smear| !stamp.tainted || !suits(&smear.background) || !is_fresh && smear.is_over());
        let is_due = self.smear.as_ref().map_or(stamp.tainted && is_fresh, |smear| smear.wants_background());
        if let Some(background) = is_due.then(background).flatten().filter(suits) {
            self.smear.get_or_insert_with(|| Smear::new(&background)).refer_to(level, background);
        }
        let Some(smear) = &mut self.smear else { return *picture };
        smear.follow(level, picture, seconds, is_fresh);
        stamp.damaged = smear.hidden_share() > BLIND_SHARE;
        smear.hide(picture)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    is_spoilt: bool,
    is_unlike_background: bool,
    /// The mean colour at the last change, against which even a slow one adds up.
    anchor: [u8; 3],
    /// Seconds left in which a change is one of a series, in which the cell is shown, and until it has healed.
    stirred: f32,
    lively: f32,
    healing: f32,
}

impl Cell {
    fn is_hidden(&self) -> bool {
        self.is_spoilt && self.lively <= 0.0
    }
}

struct Smear {
    shrinker: Shrinker,
    grid: Size,
    cells: Vec<Cell>,
    background: PictureBuf,
    /// The means of the cells, in the background and in the latest picture.
    expected: PictureBuf,
    seen: PictureBuf,
    background_age: f32,
    age: f32,
    mended: PictureBuf,
}

impl Smear {
    fn new(like: &PictureBuf) -> Self {
        let size = like.size();
        let shrinker = Shrinker::to_fit(size, MOST_CELLS.min(size.area().div_ceil(16)));
        let grid = size.in_cells(shrinker.factor());
        Self {
            expected: PictureBuf::new(grid, like.view().range()),
            seen: PictureBuf::new(grid, like.view().range()),
            shrinker,
            grid,
            cells: vec![Cell::default(); grid.area()],
            background: like.clone(),
            background_age: 0.0,
            age: 0.0,
            mended: like.clone(),
        }
    }

    fn wants_background(&self) -> bool {
        self.background_age >= BACKGROUND_SECONDS
    }

    fn refer_to(&mut self, level: Level, background: PictureBuf) {
        self.shrinker.shrink(level, &background.view(), &mut self.expected);
        (self.background, self.background_age) = (background, 0.0);
    }

    fn is_over(&self) -> bool {
        self.age > LONGEST_SECONDS || !self.cells.iter().any(|cell| cell.is_spoilt)
    }

    /// `is_fresh` says that new damage came since the picture before, so that a change is no sign of life.
    fn follow(&mut self, level: Level, picture: &Picture, seconds: f32, is_fresh: bool) {
        self.shrinker.shrink(level, picture, &mut self.seen);
        self.background_age += seconds;
        self.age = if is_fresh { 0.0 } else { self.age + seconds };
        let differ = |a: [u8; 3], b: [u8; 3]| a.iter().zip(b).any(|(a, b)| a.abs_diff(b) > DIFFERENT_LEVELS);
        let means = [self.seen.view(), self.expected.view()];
        let smeared = self.near(|cell| cell.is_spoilt && cell.is_unlike_background);
        for (index, cell) in self.cells.iter_mut().enumerate() {
            let (x, y) = (index % self.grid.width, index / self.grid.width);
            let [seen, expected] = means.map(|means| means.row(y)).map(|[luma, u, v]| [luma[x], u[x / 2], v[x / 2]]);
            let has_changed = differ(seen, cell.anchor);
            cell.is_unlike_background = differ(seen, expected);
            cell.is_spoilt |= is_fresh || has_changed && smeared[index];
            if has_changed {
                cell.anchor = seen;
            }
            if has_changed && !is_fresh {
                cell.lively = if cell.stirred > 0.0 { LIVELY_SECONDS } else { cell.lively - seconds };
                cell.stirred = LIVELY_SECONDS;
            } else {
                (cell.stirred, cell.lively) = (cell.stirred - seconds, cell.lively - seconds);
            }
            cell.healing = if cell.is_unlike_background || is_fresh { HEALING_SECONDS } else { cell.healing - seconds };
            cell.is_spoilt &= cell.healing > 0.0;
        }
    }

    /// For each cell, whether it or a neighbour passes `test`.
    fn near(&self, test: impl Fn(&Cell) -> bool) -> Vec<bool> {
        let Size { width, height } = self.grid;
        let mut near = vec![false; self.cells.len()];
        for (index, _) in self.cells.iter().enumerate().filter(|(_, cell)| test(cell)) {
            let (x, y) = (index % width, index / width);
            for row in y.saturating_sub(1)..height.min(y + 2) {
                near[row * width..][x.saturating_sub(1)..width.min(x + 2)].fill(true);
            }
        }
        near
    }

    fn hidden_share(&self) -> f32 {
        let hidden = self.cells.iter().filter(|cell| cell.is_hidden() && cell.is_unlike_background);
        hidden.count() as f32 / self.cells.len() as f32
    }

    fn hide(&mut self, picture: &Picture) -> Picture<'_> {
        // A smear's rim changes the texture of a cell more than its mean.
        let smeared = self.near(|cell| cell.is_hidden() && cell.is_unlike_background);
        let shown = BitMask::from_fn(self.grid, |x, y| {
            let index = y * self.grid.width + x;
            !smeared[index] || self.cells[index].lively > 0.0
        });
        self.mended.copy_from(picture);
        self.mended.copy_outside(&self.background.view(), &shown, self.shrinker.factor(), 0..picture.size().height);
        self.mended.view()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::workers::Workers;

    const SIZE: Size = Size::new(160, 80);
    const WALL: u8 = 100;
    const SMEAR: u8 = 30;

    /// A wall with upright stripes of other greys.
    fn wall(stripes: &[(Range<usize>, u8)]) -> PictureBuf {
        let mut picture = PictureBuf::new(SIZE, crate::frame::Range::Full);
        for row in picture.planes_mut()[0].chunks_mut(SIZE.width) {
            row.fill(WALL);
            stripes.iter().for_each(|(columns, grey)| row[columns.clone()].fill(*grey));
        }
        picture
    }

    /// A stream just after a damaged frame.
    struct Stream(Damage);

    impl Stream {
        fn broken() -> Self {
            let mut damage = Damage::default();
            let mut stamp = Stamp { damaged: true, ..Stamp::default() };
            damage.mend(Workers::default().level(), &wall(&[]).view(), &mut stamp, 0.1, || None);
            Self(damage)
        }

        /// The top row as the later stages see it, unless the frame counts as damaged.
        fn show(&mut self, stripes: &[(Range<usize>, u8)], tainted: bool) -> Option<Vec<u8>> {
            let (picture, mut stamp) = (wall(stripes), Stamp { tainted, ..Stamp::default() });
            let mended = self.0.mend(Workers::default().level(), &picture.view(), &mut stamp, 0.1, || Some(wall(&[])));
            (!stamp.damaged).then(|| mended.luma().row(0).to_vec())
        }
    }

    #[test]
    fn a_smear_is_hidden_and_whoever_stands_clear_of_it_is_not() {
        let mut stream = Stream::broken();
        for _ in 0..30 {
            assert_eq!(stream.show(&[(10..50, SMEAR)], true).unwrap(), [WALL; SIZE.width]);
        }
        for _ in 0..100 {
            let row = stream.show(&[(10..50, SMEAR), (100..120, 200)], true).unwrap();
            assert_eq!((row[30], row[110]), (WALL, 200));
        }
    }

    #[test]
    fn what_keeps_changing_shows_through_a_smear() {
        let mut stream = Stream::broken();
        let shown = [SMEAR, SMEAR, 200, 180, 220].map(|grey| stream.show(&[(10..50, grey)], true).unwrap()[30]);
        assert_eq!(shown, [WALL, WALL, WALL, 180, 220]);
    }

    #[test]
    fn a_place_that_has_healed_is_trusted_without_a_keyframe() {
        let mut stream = Stream::broken();
        stream.show(&[(10..50, SMEAR)], true);
        (0..15).for_each(|_| drop(stream.show(&[], true)));
        assert!(stream.0.smear.is_none());
        assert_eq!(stream.show(&[(10..50, 200)], true).unwrap()[30], 200);
    }

    #[test]
    fn a_smear_over_most_of_the_picture_blinds_until_the_keyframe() {
        let mut stream = Stream::broken();
        assert!((0..50).all(|_| stream.show(&[(0..150, SMEAR)], true).is_none()));
        assert_eq!(stream.show(&[(0..150, 200)], false).unwrap()[30], 200);
    }
}
