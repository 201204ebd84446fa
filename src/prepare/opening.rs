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

/// Give it a recording's frames for as long as it asks, hand its background to
/// [`Pipeline::start_from`](crate::pipeline::Pipeline::start_from), and then analyse from the first frame.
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
        let company = |one: &PictureBuf| samples.iter().filter(|other| share_their_light(one, other)).count();
        let first = samples.iter().find(|sample| company(sample) >= LEAST_FRAMES).cloned();
        samples.retain(|sample| first.as_ref().is_none_or(|first| share_their_light(first, sample)));
        (samples.len() >= LEAST_FRAMES).then(|| self.median.background())?
    }
}

fn share_their_light(one: &PictureBuf, other: &PictureBuf) -> bool {
    let sparse = ndarray::s![..;7, ..;7];
    let [one, other] = [one, other].map(|picture| picture.view().luma().array().slice_move(sparse));
    2 * one.iter().zip(other).filter(|(a, b)| a.abs_diff(**b) > OTHER_LIGHT_LEVELS).count() < one.len()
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
}
