//! Seeded patterns that can be evaluated at any point.

/// A well-stirred hash of two numbers.
#[inline]
pub fn mix(a: u32, b: u32) -> u32 {
    let hash = a.wrapping_mul(0x9E37_79B1) ^ b.wrapping_add(0x7F4A_7C15).wrapping_mul(0x85EB_CA6B);
    let hash = (hash ^ hash >> 15).wrapping_mul(0x2C1B_3C6D);
    let hash = (hash ^ hash >> 13).wrapping_mul(0x297A_2D39);
    hash ^ hash >> 16
}

/// A fixed value from -1 to 1 for each cell of a grid.
#[inline]
pub fn cell(seed: u32, x: i32, y: i32) -> f32 {
    mix(seed.wrapping_add(x as u32), (y as u32).wrapping_add(seed << 11)) as i32 as f32 / i32::MAX as f32
}

/// Smooth noise from -1 to 1, with features one unit across.
#[inline]
pub fn smooth(seed: u32, x: f32, y: f32) -> f32 {
    // The offset makes truncation round down.
    let (x, y) = (x + 1024.0, y + 1024.0);
    let (column, row) = (x as i32, y as i32);
    let (across, down) = (ease(x - column as f32), ease(y - row as f32));
    let along = |row| cell(seed, column, row) * (1.0 - across) + cell(seed, column + 1, row) * across;
    along(row) * (1.0 - down) + along(row + 1) * down
}

/// Noise at three scales, from -1 to 1.
pub fn rough(seed: u32, x: f32, y: f32) -> f32 {
    0.5 * smooth(seed, x, y) + 0.3 * smooth(seed ^ 1, x * 2.7, y * 2.7) + 0.2 * smooth(seed ^ 2, x * 7.1, y * 7.1)
}

/// Rises smoothly from 0 to 1 as `t` does.
#[inline]
pub fn ease(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
