//! The empty scene: sky, houses, trees, a road and a paved square in front.

use super::canvas::{Brush, Canvas, Shape, Spot, Tint};
use super::texture::{cell, ease, mix, rough, smooth};

/// The heights at which each strip of ground begins.
const VERGE: f32 = 0.46;
const ROAD: f32 = 0.53;
const SQUARE: f32 = 0.725;

const WALLS: [u32; 7] = [0xA8624A, 0xD8C7A4, 0x8E7F78, 0xC08F62, 0xB9BDB8, 0x94503F, 0xCDB079];

pub fn paint(canvas: &mut Canvas, seed: u32) {
    let width = canvas.width();
    let strip = |top: f32, bottom: f32| Shape::Box([-1.0, top], [width + 1.0, bottom], 0.0);
    canvas.paint(strip(-1.0, VERGE), Brush::SCENERY, |[x, y]| {
        let cloud = ease(0.3 + 1.6 * rough(seed, x * 3.0, y * 10.0));
        Tint::hex(0x6C9FD6).towards(Tint::hex(0xC4DAEA), y * 2.2).towards(Tint::hex(0xE9EDF0), cloud * 0.8)
    });
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut left = -0.05;
    while left < width {
        let bays = random.u32(3..6);
        house(canvas, left, bays, random.u32(2..5), random.u32(..));
        left += bays as f32 * BAY + 0.035 * random.f32().powi(3);
    }
    canvas.paint(strip(VERGE - 0.005, ROAD), Brush::SCENERY, |[x, y]| {
        Tint::hex(0x5F8442).lit(1.0 + 0.3 * rough(seed ^ 8, x * 25.0, y * 70.0))
    });
    canvas.paint(strip(ROAD - 0.02, SQUARE + 0.01), Brush::SCENERY, |[x, y]| {
        let worn = 0.12 * rough(seed ^ 16, x * 4.0, y * 30.0) + 0.07 * smooth(seed ^ 24, x * 170.0, y * 220.0);
        Tint::hex(0x66676B).lit(1.0 + worn)
    });
    for dash in 0..(width / 0.2) as u32 + 1 {
        let left = dash as f32 * 0.2 + 0.03;
        canvas.fill(Shape::Box([left, 0.617], [left + 0.1, 0.624], 0.0), Brush::veil(0.8, 0.0), Tint::hex(0xE0DED2));
    }
    canvas.paint(strip(SQUARE, 2.0), Brush::SCENERY, |[x, y]| paving([x - width / 2.0, y], seed));
    for (top, bottom) in [(ROAD - 0.026, ROAD - 0.012), (SQUARE - 0.004, SQUARE + 0.01)] {
        canvas.paint(strip(top, bottom), Brush::SCENERY, |[x, _]| {
            Tint::hex(0xB8B5AC).lit(1.0 + 0.08 * cell(seed, (x * 14.0) as i32, 0))
        });
    }
    for index in 0..(width / 0.45) as u32 + 1 {
        let foot = [index as f32 * 0.45 + 0.1 + 0.15 * random.f32(), 0.49];
        let crown = [foot[0], 0.33];
        canvas.fill(Shape::Stroke(foot, [foot[0] + 0.07, 0.485], 0.012), Brush::veil(0.3, 0.02), Tint::hex(0));
        canvas.fill(Shape::Stroke(foot, crown, 0.006), Brush::SCENERY, Tint::hex(0x4A3A2C));
        leaves(canvas, crown, 0.075, random.u32(..), |_| [0.0; 2]);
    }
}

/// The width of a house for each window, and the height of a storey.
const BAY: f32 = 0.068;
const STOREY: f32 = 0.088;

fn house(canvas: &mut Canvas, left: f32, bays: u32, storeys: u32, seed: u32) {
    let (right, top) = (left + bays as f32 * BAY, VERGE - storeys as f32 * STOREY - 0.02);
    let wall = Tint::pick(&WALLS, seed);
    canvas.paint(Shape::Box([left, top], [right, VERGE], 0.0), Brush::SCENERY, |[x, y]| {
        let brick = cell(seed, (x * 70.0) as i32, (y * 170.0) as i32);
        wall.lit(0.8 + 0.2 * ease((y - top) * 40.0) + 0.05 * brick + 0.08 * smooth(seed, x * 20.0, y * 9.0))
    });
    let roof = Shape::Box([left - 0.004, top - 0.018], [right + 0.004, top], 0.002);
    canvas.fill(roof, Brush::SCENERY, Tint::hex(0x4C4648));
    for (bay, storey) in (0..bays).flat_map(|bay| (0..storeys).map(move |storey| (bay, storey))) {
        let [x, y] = [left + (bay as f32 + 0.5) * BAY, top + 0.025 + storey as f32 * STOREY];
        let is_door = storey + 1 == storeys && bay == seed % bays;
        let bottom = if is_door { VERGE } else { y + 0.05 };
        let frame = Shape::Box([x - 0.019, y - 0.003], [x + 0.019, bottom + 0.005], 0.0);
        canvas.fill(frame, Brush::SCENERY, Tint::hex(0xE2DED4));
        let glint = if is_door { 0.0 } else { 0.35 + 0.3 * cell(seed, bay as i32, storey as i32) };
        for side in [-1.0, 1.0] {
            let pane = Shape::Box([x + side * 0.001, y], [x + side * 0.016, bottom], 0.0);
            canvas.paint(pane, Brush::SCENERY, |[_, down]| {
                Tint::hex(0x27303A).towards(Tint::hex(0x9DB8CE), glint * (bottom - down) * 20.0)
            });
        }
    }
}

/// Slabs in perspective, at a point measured from the middle of the picture's top.
fn paving([x, y]: Spot, seed: u32) -> Tint {
    let depth = (y - 0.3).recip();
    let row = depth * 9.0;
    let column = x * depth * 5.0 + 500.0 + (row as i32 % 2) as f32 / 2.0;
    let to_joint = |at: f32| 0.5 - (at - (at as i32) as f32 - 0.5).abs();
    let joint = 1.0 - ease((to_joint(row) * 7.0).min(to_joint(column) * 20.0));
    let slab = cell(seed ^ 32, column as i32, row as i32);
    Tint::hex(0xA99F90).lit(1.0 + 0.05 * slab - 0.2 * joint + 0.09 * rough(seed ^ 40, x * 16.0, y * 30.0))
}

/// A crown of leaves, each tuft moved by `sway` of its place.
pub fn leaves(canvas: &mut Canvas, centre: Spot, radius: f32, seed: u32, sway: impl Fn(Spot) -> Spot) {
    for tuft in 0..170 {
        let (reach, angle) = (cell(seed, tuft, 0).abs().sqrt(), cell(seed, tuft, 1) * std::f32::consts::PI);
        let (across, down) = (reach * angle.cos(), reach * angle.sin());
        let rest = [centre[0] + across * radius, centre[1] + down * radius];
        let [dx, dy] = sway(rest);
        let light = 1.0 - 0.2 * (across + down) + 0.25 * cell(seed, tuft, 2);
        let green = Tint::pick(&[0x3F6B32, 0x4E7A38, 0x355C30], mix(seed, tuft as u32)).lit(light);
        let shape = Shape::disc([rest[0] + dx, rest[1] + dy], (radius * 0.16).min(0.016));
        canvas.paint(shape, Brush::SCENERY, |[x, y]| {
            green.lit(1.0 + 0.3 * smooth(seed, (x - dx) * 150.0, (y - dy) * 150.0))
        });
    }
}
