//! Things that move and are not objects.

use super::canvas::{Brush, Canvas, Shape, Tint};
use super::moment::Moment;
use super::street;
use super::texture::{cell, smooth};

const GLINT: Tint = Tint::hex(0xF2F2F2);

pub fn rain(canvas: &mut Canvas, Moment { frame_seed, .. }: Moment) {
    for drop in 0..(canvas.width() * 70.0) as i32 {
        let chance = |which| cell(frame_seed, drop, which).abs();
        let (top, nearness) = ([chance(0) * canvas.width(), chance(1) * 1.1 - 0.1], chance(2).powi(3));
        let length = 0.04 + 0.14 * nearness;
        let streak = Shape::Stroke(top, [top[0] - 0.15 * length, top[1] + length], 0.001 + 0.004 * nearness);
        canvas.fill(streak, Brush::veil(0.3 + 0.4 * chance(3), 0.003), GLINT);
    }
}

pub fn snow(canvas: &mut Canvas, Moment { seconds, seed, .. }: Moment) {
    for flake in 0..(canvas.width() * 50.0) as i32 {
        let nearness = cell(seed, flake, 0).abs().powi(3);
        let fallen = cell(seed, flake, 1).abs() + seconds * (0.3 + 0.5 * nearness);
        let drift = 0.05 * smooth(seed, seconds * 1.5, flake as f32);
        let place = [cell(seed, flake, 2 + fallen as i32).abs() * canvas.width() + drift, fallen.fract() * 1.1 - 0.05];
        canvas.fill(Shape::disc(place, 0.002 + 0.011 * nearness), Brush::veil(0.8, 0.006), GLINT);
    }
}

pub fn moth(canvas: &mut Canvas, Moment { seconds, seed, frame_seed, .. }: Moment) {
    let width = canvas.width();
    let place = |time: f32| {
        let wander = |axis: f32| 0.55 * smooth(seed, time * 2.5, axis) + 0.12 * smooth(seed, time * 11.0, axis + 5.0);
        [(0.5 + wander(0.0)) * width, 0.5 + wander(20.0)]
    };
    // It is smeared over the exposure, and its wings beat faster than any frame rate.
    let smear = Shape::Stroke(place(seconds), place(seconds + 0.02), 0.02 + 0.008 * cell(frame_seed, 0, 0));
    canvas.fill(smear, Brush::veil(0.9, 0.015), GLINT);
}

pub fn web(canvas: &mut Canvas, Moment { seconds, seed, .. }: Moment) {
    let width = canvas.width();
    let sway = |axis: f32| 0.035 * smooth(seed, seconds * 1.3, axis) + 0.01 * smooth(seed, seconds * 5.0, axis);
    let hub = [0.72 * width + sway(0.0), 0.3 + sway(9.0)];
    let anchors = [[0.45 * width, -0.02], [0.8 * width, -0.02], [width + 0.02, 0.2], [width + 0.02, 0.75]];
    let brush = Brush::veil(0.65, 0.005);
    let along = |anchor: [f32; 2], share: f32| [0, 1].map(|axis| hub[axis] + (anchor[axis] - hub[axis]) * share);
    for anchor in anchors {
        canvas.fill(Shape::Stroke(hub, anchor, 0.004), brush, GLINT);
    }
    for (pair, share) in anchors.windows(2).flat_map(|pair| [(pair, 0.3), (pair, 0.6)]) {
        canvas.fill(Shape::Stroke(along(pair[0], share), along(pair[1], share), 0.0025), brush, GLINT);
    }
}

pub fn foliage(canvas: &mut Canvas, Moment { seconds, seed, .. }: Moment) {
    let right = canvas.width();
    for (bough, centre) in (0..).zip([[right - 0.12, 0.14], [right - 0.34, 0.1], [right - 0.16, 0.36]]) {
        street::leaves(canvas, centre, 0.17, seed.wrapping_add(bough), |[x, y]| {
            let gust = 0.02 * smooth(seed, seconds * 1.2 + x * 2.0, y * 2.0);
            let flutter = |axis: f32| 0.007 * smooth(seed, seconds * 5.0 + x * 40.0, y * 40.0 + axis);
            [gust + flutter(0.0), gust * 0.3 + flutter(50.0)]
        });
    }
}
