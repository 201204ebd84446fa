//! A background from the opening seconds of a recording, so that its analysis can start at the first frame.

use super::TemporalMedian;
use crate::frame::{Background, Picture, PictureBuf, Stamp};

/// Long enough for a walker to clear their own place, and too short for most who arrive to settle down.
const SECONDS: f64 = 5.0;
/// A slow camera's opening lasts until it has this many frames. A median of fewer than the least is no use.
const ENOUGH_FRAMES: usize = 9;
const LEAST_FRAMES: usize = 3;
const MOST_SAMPLES: usize = 32;
/// Two pictures are in different lights when most of their pixels differ by more than this.
const OTHER_LIGHT_LEVELS: u8 = 12;
/// A light has settled when most pixels are this close to the background.
const SETTLED_LEVELS: u8 = 4;

/// Give it a recording's frames for as long as it asks, and then analyse from the first with a [`HeadStart`].
pub struct Opening {
    median: TemporalMedian,
    first_time: Option<f64>,
    frames: usize,
}

impl Default for Opening {
    fn default() -> Self {
        Self { median: TemporalMedian::new(MOST_SAMPLES), first_time: None, frames: 0 }
    }
}

impl Opening {
    /// Takes in the next frame, and returns whether it wants more.
    pub fn offer(&mut self, picture: &Picture, stamp: Stamp) -> bool {
        if !stamp.damaged && !stamp.tainted {
            self.median.offer(picture);
        }
        self.frames += 1;
        stamp.time - *self.first_time.get_or_insert(stamp.time) < SECONDS || self.frames < ENOUGH_FRAMES
    }

    /// The empty scene in the light of the first frames. `None` if too few frames were whole.
    pub fn background(mut self) -> Option<Background> {
        let samples = self.median.samples_mut();
        // A recording may open with a flash or a fade, whose light few frames share.
        let share_their_light = |a: &PictureBuf, b: &PictureBuf| mostly_agree(&a.view(), &b.view(), OTHER_LIGHT_LEVELS);
        let company = |one: &PictureBuf| samples.iter().filter(|other| share_their_light(one, other)).count();
        let first = samples.iter().find(|sample| company(sample) >= LEAST_FRAMES).cloned();
        samples.retain(|sample| first.as_ref().is_none_or(|first| share_their_light(first, sample)));
        (samples.len() >= LEAST_FRAMES).then(|| self.median.background())?
    }
}

/// An opening's background, until it has been handed to the analysis for the last time.
pub struct HeadStart(pub Option<Background>);

impl HeadStart {
    /// The background to start from with this frame. A camera that has just woken is still finding its exposure, and
    /// following that spoils the background, so it is due again when the light has settled.
    pub fn due(&mut self, picture: &Picture, stamp: Stamp) -> Option<Background> {
        self.0.take_if(|_| stamp.time > SECONDS);
        let levels = if stamp.index == 0 { OTHER_LIGHT_LEVELS } else { SETTLED_LEVELS };
        let fitting = self.0.take_if(|known| mostly_agree(&known.picture.view(), picture, levels));
        if stamp.index == 0 { fitting.or_else(|| self.0.clone()) } else { fitting }
    }
}

fn mostly_agree(one: &Picture, other: &Picture, levels: u8) -> bool {
    let sparse = ndarray::s![..;7, ..;7];
    let [one, other] = [one, other].map(|picture| picture.luma().array().slice_move(sparse));
    2 * one.iter().zip(other).filter(|(a, b)| a.abs_diff(**b) > levels).count() < one.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Range, Size};

    /// The frames that were wanted, and the background's luma, of a wall of `light` with a post passing along it.
    fn learn(fps: f64, frames: u64, light: impl Fn(u64) -> u8) -> (usize, Option<Vec<u8>>) {
        let mut opening = Opening::default();
        let wanted = (0..frames).take_while(|&index| {
            let mut picture = PictureBuf::new(Size::new(64, 1), Range::Full);
            let [luma, ..] = picture.planes_mut();
            luma.fill(light(index));
            luma[index as usize * 3 % 56..][..8].fill(255);
            opening.offer(&picture.view(), Stamp::at_rate(index, fps))
        });
        (wanted.count(), opening.background().map(|found| found.picture.view().luma().row(0).to_vec()))
    }

    #[test]
    fn somebody_in_view_from_the_start_is_left_out_at_any_rate_and_length() {
        assert_eq!(learn(25.0, 1000, |_| 90), (125, Some(vec![90; 64])));
        assert_eq!(learn(10.0, 20, |_| 90), (20, Some(vec![90; 64])));
        assert_eq!(learn(0.1, 1000, |_| 90), (8, Some(vec![90; 64])));
        assert_eq!(learn(25.0, 2, |_| 90), (2, None));
    }

    #[test]
    fn the_light_is_that_of_the_start_unless_that_is_a_flash() {
        assert_eq!(learn(10.0, 100, |index| if index < 18 { 90 } else { 30 }).1, Some(vec![90; 64]));
        assert_eq!(learn(10.0, 100, |index| if index == 0 { 200 } else { 30 }).1, Some(vec![30; 64]));
    }

    #[test]
    fn the_background_is_due_at_the_start_and_again_only_after_a_fade() {
        let wall = |light| {
            let mut picture = PictureBuf::new(Size::new(64, 1), Range::Full);
            picture.planes_mut()[0].fill(light);
            picture
        };
        let due = |lights: [u8; 5], fps: f64| {
            let mut start = HeadStart(Some(wall(90).into()));
            [0, 1, 2, 3, 4].map(|at| start.due(&wall(lights[at]).view(), Stamp::at_rate(at as u64, fps)).is_some())
        };
        assert_eq!(due([80, 85, 90, 90, 90], 10.0), [true, false, false, false, false]);
        assert_eq!(due([20, 60, 80, 88, 90], 10.0), [true, false, false, true, false]);
        assert_eq!(due([20, 60, 80, 88, 90], 0.5), [true, false, false, false, false]);
    }
}
