//! A pale animal on four legs, seen from the side.

use super::canvas::{Brush, Canvas, Tint};
use super::pose::Pose;
use super::texture::smooth;

const FUR: Tint = Tint::hex(0xEDE2C8);

pub fn paint(canvas: &mut Canvas, pose: &Pose) {
    let swing = |phase: f32| if pose.moving { 0.16 * (pose.travelled * 6.0 + phase).sin() } else { 0.0 };
    let legs = [(-0.42, 0.0), (-0.42, 3.1), (0.36, 1.6), (0.36, 4.7)]
        .map(|(hip, phase)| pose.stroke([hip, 0.5], [hip + swing(phase), 0.05], 0.05));
    let body = [
        pose.stroke([-0.36, 0.58], [0.32, 0.58], 0.2),
        pose.stroke([0.4, 0.65], [0.58, 0.86], 0.1),
        pose.stroke([0.6, 0.89], [0.76, 0.83], 0.09),
        pose.stroke([-0.55, 0.66], [-0.82, 0.5], 0.05),
    ];
    for shape in legs.into_iter().chain(body) {
        canvas.paint(shape, Brush::OBJECT, |point| {
            let [forwards, up] = pose.own(point);
            FUR.lit(0.85 + 0.15 * up + 0.05 * smooth(pose.seed, forwards * 9.0, up * 9.0))
        });
    }
}
