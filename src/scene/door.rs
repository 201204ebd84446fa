//! A door that opens inwards.

use super::canvas::{Brush, Canvas, Tint};
use super::pose::Pose;
use super::texture::ease;

/// In its heights.
const WIDTH: f32 = 0.42;

pub fn paint(canvas: &mut Canvas, pose: &Pose, opening_seconds: f32) {
    let gap = WIDTH * ease(pose.seconds / opening_seconds);
    canvas.paint(pose.slab([0.0, 0.0], [gap, 1.0], 0.0), Brush::OBJECT, |point| {
        Tint::hex(0x1D1A18).lit(1.4 - 0.6 * pose.own(point)[1])
    });
}
