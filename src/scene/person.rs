//! Walking figures and their bags.

use super::canvas::{Brush, Canvas, Shape, Spot, Tint};
use super::pose::Pose;
use super::texture::smooth;

/// The ground covered by two steps, in body heights.
const STRIDE: f32 = 0.8;

pub struct Clothes {
    coat: Tint,
    trousers: Tint,
    skin: Tint,
    hair: Tint,
}

impl Clothes {
    pub const DIM: Self = Self {
        coat: Tint::hex(0x7C756B),
        trousers: Tint::hex(0x77716A),
        skin: Tint::hex(0x83786B),
        hair: Tint::hex(0x726B61),
    };

    pub fn seeded(seed: u32) -> Self {
        Self {
            coat: Tint::pick(&[0xB8352F, 0x2F5FA8, 0xD9A521, 0x2E7560, 0x5B3F78, 0x3B3F47, 0xD9772F], seed),
            trousers: Tint::pick(&[0x2C3A55, 0x2B2B2E, 0x54463A, 0x3F5878], seed),
            skin: Tint::pick(&[0xDDAE8C, 0x8D5C3F, 0xC28E68], seed),
            hair: Tint::pick(&[0x2A1F19, 0x5C3D22, 0x17151A, 0x3A2A20, 0x8A6A3A], seed),
        }
    }
}

pub fn paint(canvas: &mut Canvas, pose: &Pose, clothes: Clothes, is_working: bool) {
    let phase = pose.travelled / STRIDE * std::f32::consts::TAU;
    let vigour = if pose.moving { 1.0 } else { 0.12 };
    let bend =
        |[forwards, up]: Spot, angle: f32, length: f32| [forwards + angle.sin() * length, up - angle.cos() * length];
    // The far side of the body comes first, and darker.
    for (side, light) in [(-1.0, 0.82), (1.0, 1.0)] {
        let swing = side * vigour * phase.sin();
        let hip = [0.0, 0.5];
        let knee = bend(hip, 0.42 * swing + 0.05, 0.24);
        let ankle = bend(knee, 0.42 * swing - 0.6 * vigour * (side * phase.cos()).max(0.0) - 0.05, 0.23);
        cloth(canvas, pose, pose.stroke(hip, knee, 0.052), clothes.trousers.lit(light));
        cloth(canvas, pose, pose.stroke(knee, ankle, 0.038), clothes.trousers.lit(light));
        canvas.fill(pose.stroke(ankle, [ankle[0] + 0.06, ankle[1] - 0.01], 0.026), Brush::OBJECT, clothes.hair);
        if side > 0.0 {
            let head = [0.012, 0.925];
            canvas.fill(pose.stroke([0.0, 0.82], head, 0.028), Brush::OBJECT, clothes.skin.lit(0.9));
            cloth(canvas, pose, pose.slab([-0.088, 0.45], [0.088, 0.845], 0.06), clothes.coat);
            canvas.fill(pose.stroke([0.0, 0.94], [0.008, 0.94], 0.06), Brush::OBJECT, clothes.hair);
            canvas.fill(pose.stroke([0.026, 0.905], [0.026, 0.925], 0.044), Brush::OBJECT, clothes.skin);
        }
        let shoulder = [0.0, 0.79];
        let reach = if is_working { 0.7 + 0.6 * smooth(pose.seed, pose.seconds * 1.5, 3.0 * side) } else { 0.0 };
        let elbow = bend(shoulder, reach - 0.5 * swing, 0.17);
        let wrist = bend(elbow, 0.35 + 1.6 * reach - 0.6 * swing, 0.15);
        canvas.fill(pose.stroke(wrist, bend(wrist, 0.3, 0.03), 0.024), Brush::OBJECT, clothes.skin.lit(light));
        cloth(canvas, pose, pose.stroke(shoulder, elbow, 0.038), clothes.coat.lit(light * 0.88));
        cloth(canvas, pose, pose.stroke(elbow, wrist, 0.031), clothes.coat.lit(light * 0.88));
    }
}

pub fn paint_bag(canvas: &mut Canvas, pose: &Pose) {
    canvas.fill(pose.slab([-0.25, 0.7], [0.25, 1.0], 0.12), Brush::OBJECT, Tint::hex(0x201C1C));
    cloth(canvas, pose, pose.slab([-0.6, 0.0], [0.6, 0.82], 0.15), Tint::hex(0x6B2F2A));
}

fn cloth(canvas: &mut Canvas, pose: &Pose, shape: Shape, colour: Tint) {
    canvas.paint(shape, Brush::OBJECT, |point| {
        let [forwards, up] = pose.own(point);
        let folds = smooth(pose.seed, forwards * 22.0 + up * 9.0, up * 14.0);
        colour.lit(1.0 + 0.11 * folds + 0.05 * smooth(pose.seed, forwards * 60.0, up * 60.0))
    });
}
