//! Cars and lorries, seen from the side.

use super::canvas::{Brush, Canvas, Tint};
use super::pose::Pose;
use super::texture::{cell, smooth};

const GLASS: Tint = Tint::hex(0x2B3947);

pub fn paint_car(canvas: &mut Canvas, pose: &Pose) {
    let paint = Tint::pick(&[0xB02E2A, 0xD9DCDF, 0x274C86, 0xD2A428, 0x2F6A58, 0x23262B, 0x8FB0C4], pose.seed);
    let body = [
        pose.slab([-0.95, 0.4], [0.35, 1.0], 0.2),
        pose.stroke([0.22, 0.85], [0.66, 0.52], 0.14),
        pose.stroke([-0.82, 0.84], [-1.12, 0.5], 0.14),
        pose.slab([-1.35, 0.14], [1.35, 0.62], 0.16),
    ];
    for shape in body {
        canvas.paint(shape, Brush::OBJECT, |point| {
            let [forwards, up] = pose.own(point);
            paint.lit(0.7 + 0.45 * up.min(0.7) + 0.06 * smooth(pose.seed, forwards * 3.0, up * 12.0))
        });
    }
    for (back, front) in [(-0.85, -0.3), (-0.23, 0.38)] {
        canvas.paint(pose.slab([back, 0.62], [front, 0.91], 0.08), Brush::OBJECT, |point| {
            GLASS.lit(pose.own(point)[1] * 1.8)
        });
    }
    canvas.fill(pose.stroke([1.18, 0.5], [1.28, 0.47], 0.05), Brush::OBJECT, Tint::hex(0xF0EBD0));
    canvas.fill(pose.stroke([-1.29, 0.48], [-1.22, 0.5], 0.05), Brush::OBJECT, Tint::hex(0x9A1A16));
    wheels(canvas, pose, &[-0.82, 0.84], 0.23);
}

pub fn paint_lorry(canvas: &mut Canvas, pose: &Pose) {
    canvas.fill(pose.slab([-1.0, 0.08], [1.0, 0.2], 0.01), Brush::OBJECT, Tint::hex(0x28282B));
    canvas.paint(pose.slab([-1.1, 0.17], [0.66, 1.0], 0.015), Brush::OBJECT, |point| {
        let [forwards, up] = pose.own(point);
        let is_lettering =
            (0.5..0.72).contains(&up) && cell(pose.seed, (forwards * 18.0 + 50.0) as i32, (up * 18.0) as i32) > 0.0;
        let tarpaulin = if is_lettering { Tint::hex(0xE6E2D6) } else { Tint::hex(0x2D5C94) };
        tarpaulin.lit(0.95 + 0.15 * smooth(pose.seed, forwards * 30.0, up * 3.0))
    });
    canvas.fill(pose.slab([0.68, 0.1], [1.1, 0.78], 0.06), Brush::OBJECT, Tint::hex(0xC23B2E));
    canvas.fill(pose.slab([0.8, 0.46], [1.06, 0.7], 0.03), Brush::OBJECT, GLASS);
    wheels(canvas, pose, &[-0.8, -0.52, 0.86], 0.12);
}

fn wheels(canvas: &mut Canvas, pose: &Pose, axles: &[f32], radius: f32) {
    for &axle in axles {
        for (share, colour) in [(1.0, 0x19191B), (0.55, 0xA9ACB0), (0.18, 0x45464A)] {
            canvas.fill(pose.stroke([axle, radius], [axle, radius], radius * share), Brush::OBJECT, Tint::hex(colour));
        }
    }
}
