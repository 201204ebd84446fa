//! The mixture's equations in floating point, one pixel at a time, to check the kernel against.

use super::kernel::{DEVIATIONS, MAX_VARIANCE, MIN_DEVIATION, NEW_VARIANCE};
use super::*;
use crate::frame::{PictureBuf, Range, Size};

#[derive(Clone, Copy)]
struct Mode {
    weight: f32,
    mean: [f32; 3],
    variance: f32,
}

impl Mode {
    fn at(mean: [f32; 3], weight: f32) -> Self {
        Self { weight, mean, variance: NEW_VARIANCE.into() }
    }

    fn distance(&self, sample: [f32; 3]) -> f32 {
        (0..3).map(|channel| ((sample[channel] - self.mean[channel]) * [1.0, 2.0, 2.0][channel]).powi(2)).sum()
    }
}

/// Learns `sample`, and returns whether it was background.
fn follow(modes: &mut [Mode], sample: [f32; 3], step: f32) -> bool {
    let reach = DEVIATIONS.powi(2);
    let owner = modes.iter().position(|mode| mode.weight > 0.0 && mode.distance(sample) < reach * mode.variance);
    let ahead = |rank: usize| modes[..rank].iter().map(|mode| mode.weight).sum::<f32>();
    let background = owner.is_some_and(|rank| ahead(rank) < kernel::BACKGROUND_WEIGHT);
    if step == 0.0 {
        return background;
    }
    for (rank, mode) in modes.iter_mut().enumerate() {
        mode.weight += step * (f32::from(owner == Some(rank)) - mode.weight);
    }
    match owner.or((modes.len() == 1).then_some(0)) {
        Some(rank) => {
            let mode = &mut modes[rank];
            let rate = (step / mode.weight).min(0.25);
            let variance = mode.variance + rate * (mode.distance(sample).min(1023.0) - mode.variance);
            mode.variance = variance.clamp(MIN_DEVIATION.pow(2).into(), MAX_VARIANCE.into());
            (0..3).for_each(|channel| mode.mean[channel] += rate * (sample[channel] - mode.mean[channel]));
        }
        None => modes[modes.len() - 1] = Mode::at(sample, step),
    }
    let total: f32 = modes.iter().map(|mode| mode.weight).sum();
    modes.iter_mut().for_each(|mode| mode.weight /= total);
    modes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    background
}

/// A noisy ramp with a strip that flickers between two levels, a bar that sweeps it and a patch that stays.
fn paint(picture: &mut PictureBuf, frame: usize, random: &mut fastrand::Rng) {
    let width = picture.size().width;
    let [luma, u, _] = picture.planes_mut();
    for (index, pixel) in luma.iter_mut().enumerate() {
        let (x, y) = (index % width, index / width);
        let level = match () {
            () if frame > 0 && (x + 2 * width - frame % width) % width < 3 => 245,
            () if frame > 150 && y < 6 => 5,
            () if y > 16 && random.bool() => 190,
            () => 60 + x as u8,
        };
        *pixel = level + random.u8(..9);
    }
    u.fill_with(|| 120 + random.u8(..4));
}

#[test]
fn the_kernel_agrees_with_floating_point() {
    let size = Size::new(53, 23);
    let (rate, rules, workers) = (0.01, Rules::new(Range::Limited, 1.0), Workers::default());
    for count in 1..=5 {
        let mut random = fastrand::Rng::with_seed(7);
        let mut picture = PictureBuf::new(size, Range::Limited);
        paint(&mut picture, 0, &mut random);
        let sample = |picture: &PictureBuf, index: usize| {
            let (x, [luma, u, v]) = (index % size.width, picture.view().row(index / size.width));
            [luma[x], u[x / 2], v[x / 2]].map(f32::from)
        };
        let mut mixture = Gmm::new(Start { background: picture.clone().into(), is_given: false }, count, &workers);
        let mut oracle: Vec<Vec<Mode>> = (0..size.area())
            .map(|index| (0..count).map(|rank| Mode::at(sample(&picture, index), f32::from(rank == 0))).collect())
            .collect();
        let [held, mut foreground, mut shadow] = [(); 3].map(|()| BitMask::new(size));
        let (mut found, mut disputed) = (0, 0);
        for frame in 1..300 {
            paint(&mut picture, frame, &mut random);
            mixture.mark(&picture.view(), &rules, &workers, [&mut foreground, &mut shadow]);
            mixture.absorb(&picture.view(), &held, [rate, 1.0], rules, &workers);
            // The picture is one band, whose turn to learn comes on every fourth frame at this rate.
            let in_turn = if frame % 4 == 0 { 4.0 * rate } else { 0.0 };
            for (index, modes) in oracle.iter_mut().enumerate() {
                let (x, y) = (index % size.width, index / size.width);
                let expected = !follow(modes, sample(&picture, index), in_turn);
                found += usize::from(expected);
                disputed += usize::from(expected != (foreground.get(x, y) || shadow.get(x, y)));
            }
        }
        assert!(found > 10_000, "{count} modes: the scene gave only {found} foreground pixels");
        assert!(disputed * 25 < found, "{count} modes: {disputed} pixels differ, of {found} foreground");
    }
}
