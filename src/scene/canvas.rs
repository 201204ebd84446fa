//! Paints anti-aliased shapes on a picture, and their labels on its truth.

use super::texture;
use crate::frame::{PictureBuf, Range, Size};

/// The label of a moving or left object in a truth picture, as in CDnet. Background is 0.
pub const OBJECT: u8 = 255;
/// The label of an object's cast shadow.
pub const SHADOW: u8 = 50;

/// Across and down, both in picture heights, so that shapes keep their proportions.
pub type Spot = [f32; 2];

/// Y above black, and U and V about grey, so that scaling it changes only the light.
#[derive(Clone, Copy, Debug)]
pub struct Tint([f32; 3]);

/// The stored value of no light in Y, U and V.
pub const ZERO: [f32; 3] = [16.0, 128.0, 128.0];

impl Tint {
    /// From `0xRRGGBB`, by BT.601.
    pub const fn hex(rgb: u32) -> Self {
        let (r, g, b) = ((rgb >> 16) as f32, (rgb >> 8 & 255) as f32, (rgb & 255) as f32);
        let luma = 0.299 * r + 0.587 * g + 0.114 * b;
        Self([luma * 0.859, (b - luma) * 0.496, (r - luma) * 0.627])
    }

    /// One of `choices`, by the seed.
    pub fn pick(choices: &[u32], seed: u32) -> Self {
        Self::hex(choices[seed as usize % choices.len()])
    }

    #[inline]
    pub fn lit(self, gain: f32) -> Self {
        Self([self.0[0] * gain, self.0[1] * gain, self.0[2] * gain])
    }

    #[inline]
    pub fn towards(self, other: Self, share: f32) -> Self {
        let step = |channel: usize| self.0[channel] + (other.0[channel] - self.0[channel]) * share;
        Self([step(0), step(1), step(2)])
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Everything within a radius of the line between two points.
    Stroke(Spot, Spot, f32),
    /// Two opposite corners, and the radius that rounds them.
    Box(Spot, Spot, f32),
}

impl Shape {
    pub fn disc(centre: Spot, radius: f32) -> Self {
        Self::Stroke(centre, centre, radius)
    }

    /// The distance to the outline, negative inside.
    #[inline]
    fn distance(self, [x, y]: Spot) -> f32 {
        let length = |x: f32, y: f32| (x * x + y * y).sqrt();
        match self {
            Self::Stroke(a, b, radius) => {
                let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
                let along = (((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy + 1e-12)).clamp(0.0, 1.0);
                length(x - a[0] - dx * along, y - a[1] - dy * along) - radius
            }
            Self::Box(a, b, radius) => {
                let past = |at: f32, a: f32, b: f32| (at - (a + b) / 2.0).abs() - (b - a).abs() / 2.0 + radius;
                let (dx, dy) = (past(x, a[0], b[0]), past(y, a[1], b[1]));
                length(dx.max(0.0), dy.max(0.0)) + dx.max(dy).min(0.0) - radius
            }
        }
    }

    fn extent(self, axis: usize) -> [f32; 2] {
        let (a, b, margin) = match self {
            Self::Stroke(a, b, radius) => (a, b, radius),
            Self::Box(a, b, _) => (a, b, 0.0),
        };
        [a[axis].min(b[axis]) - margin, a[axis].max(b[axis]) + margin]
    }
}

/// How a shape is laid on.
#[derive(Clone, Copy, Debug)]
pub struct Brush {
    pub opacity: f32,
    /// The width of the edge, which is never under a pixel.
    pub blur: f32,
    pub label: u8,
}

impl Brush {
    pub const SCENERY: Self = Self { opacity: 1.0, blur: 0.0, label: 0 };
    pub const OBJECT: Self = Self { label: OBJECT, ..Self::SCENERY };

    pub const fn veil(opacity: f32, blur: f32) -> Self {
        Self { opacity, blur, label: 0 }
    }
}

pub struct Canvas {
    pub picture: PictureBuf,
    pub truth: Vec<u8>,
}

impl Canvas {
    pub fn new(size: Size) -> Self {
        Self { picture: PictureBuf::new(size, Range::Limited), truth: vec![0; size.area()] }
    }

    pub fn reset(&mut self, street: &PictureBuf) {
        self.picture.copy_from(&street.view());
        self.truth.fill(0);
    }

    /// The width in picture heights.
    pub fn width(&self) -> f32 {
        self.picture.size().width as f32 / self.picture.size().height as f32
    }

    /// Y, U and V, each with its size.
    pub fn planes(&mut self) -> [(&mut [u8], Size); 3] {
        let size = self.picture.size();
        let [y, u, v] = self.picture.planes_mut();
        [(y, size), (u, size.chroma()), (v, size.chroma())]
    }

    pub fn fill(&mut self, shape: Shape, brush: Brush, colour: Tint) {
        self.paint(shape, brush, |_| colour);
    }

    pub fn paint(&mut self, shape: Shape, brush: Brush, colour: impl Fn(Spot) -> Tint) {
        let size = self.picture.size();
        let pixel = (size.height as f32).recip();
        let edge = brush.blur.max(pixel);
        let span = |axis: usize, limit: usize| {
            let [low, high] = shape.extent(axis);
            ((low - edge) / pixel) as usize..((high + edge) / pixel + 1.0).min(limit as f32) as usize
        };
        let (columns, chroma_width) = (span(0, size.width), size.chroma().width);
        let [luma, u, v] = self.picture.planes_mut();
        for y in span(1, size.height) {
            for x in columns.clone() {
                let point = [(x as f32 + 0.5) * pixel, (y as f32 + 0.5) * pixel];
                let cover = 0.5 - shape.distance(point) / edge;
                if cover <= 0.0 {
                    continue;
                }
                let (share, Tint(colour)) = (texture::ease(cover) * brush.opacity, colour(point));
                let blend = |stored: &mut u8, channel: usize| {
                    let old = f32::from(*stored);
                    *stored = (old + (colour[channel] + ZERO[channel] - old) * share + 0.5) as u8;
                };
                let index = y * size.width + x;
                blend(&mut luma[index], 0);
                if (x | y) & 1 == 0 {
                    blend(&mut u[y / 2 * chroma_width + x / 2], 1);
                    blend(&mut v[y / 2 * chroma_width + x / 2], 2);
                }
                if cover >= 0.5 {
                    self.truth[index] = self.truth[index].max(brush.label);
                }
            }
        }
    }

    /// A soft shadow on whatever is there.
    pub fn shade(&mut self, shape: Shape, blur: f32) {
        self.fill(shape, Brush { opacity: 0.3, blur, label: SHADOW }, Tint::hex(0x000006));
    }

    /// Multiplies the light by `base + boost * across(x) * down(y)`, with `x` and `y` from 0 to 1.
    pub fn relight(&mut self, base: f32, boost: f32, across: impl Fn(f32) -> f32, down: impl Fn(f32) -> f32) {
        for ((plane, size), zero) in self.planes().into_iter().zip(ZERO) {
            let columns: Vec<f32> = (0..size.width).map(|x| across(x as f32 / size.width as f32)).collect();
            for (y, row) in plane.chunks_exact_mut(size.width).enumerate() {
                let boost = boost * down(y as f32 / size.height as f32);
                for (value, column) in row.iter_mut().zip(&columns) {
                    *value = ((f32::from(*value) - zero) * (base + boost * column) + zero + 0.5) as u8;
                }
            }
        }
    }
}
