//! Boxes in shorter sides of the picture, so that one set of numbers serves every resolution.

use crate::frame::Size;
use crate::mask::Blob;

/// Across and down.
pub type Point = [f32; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub low: Point,
    pub high: Point,
}

impl Rect {
    pub fn size(&self) -> Point {
        [0, 1].map(|axis| self.high[axis] - self.low[axis])
    }

    /// Its longer side.
    pub fn length(&self) -> f32 {
        self.size()[0].max(self.size()[1])
    }

    pub fn area(&self) -> f32 {
        self.size()[0] * self.size()[1]
    }

    pub fn shifted(&self, step: Point) -> Self {
        let [low, high] = [self.low, self.high].map(|corner| [corner[0] + step[0], corner[1] + step[1]]);
        Self { low, high }
    }

    pub fn grown(&self, margin: f32) -> Self {
        Self { low: self.low.map(|edge| edge - margin), high: self.high.map(|edge| edge + margin) }
    }

    pub fn union(&self, other: &Self) -> Self {
        Self {
            low: [0, 1].map(|axis| self.low[axis].min(other.low[axis])),
            high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// How far they overlap along each axis, or less than 0 by the gap between them.
    fn overlaps(&self, other: &Self) -> Point {
        [0, 1].map(|axis| self.high[axis].min(other.high[axis]) - self.low[axis].max(other.low[axis]))
    }

    pub fn shared_area(&self, other: &Self) -> f32 {
        self.overlaps(other).iter().map(|overlap| overlap.max(0.0)).product()
    }

    /// Intersection over union: 1 for the same box, and 0 for two apart.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = self.shared_area(other);
        shared / (self.area() + other.area() - shared)
    }

    pub fn gap(&self, other: &Self) -> f32 {
        self.overlaps(other).iter().fold(0.0, |gap, overlap| gap.max(-overlap))
    }
}

pub fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Converts between the pixels of one frame and places as a steady camera would show them.
#[derive(Clone, Copy, Debug)]
pub struct Ruler {
    pub size: Size,
    pub shake: [isize; 2],
}

impl Ruler {
    /// The pixels in a length of 1.
    pub fn unit(&self) -> f32 {
        self.size.width.min(self.size.height) as f32
    }

    pub fn picture(&self) -> Rect {
        Rect { low: [0.0; 2], high: [self.size.width, self.size.height].map(|side| side as f32 / self.unit()) }
    }

    pub fn place(&self, pixel: Point) -> Point {
        [0, 1].map(|axis| (pixel[axis] - self.shake[axis] as f32) / self.unit())
    }

    /// The nearest pixel that the picture has.
    pub fn pixel(&self, axis: usize, place: f32) -> usize {
        ((place * self.unit() + self.shake[axis] as f32) as usize).min([self.size.width, self.size.height][axis] - 1)
    }

    pub fn fraction(&self, place: Point) -> Point {
        [0, 1].map(|axis| place[axis] / self.picture().high[axis])
    }

    pub fn rect(&self, blob: &Blob) -> Rect {
        let corners = [[blob.x, blob.y], [blob.x + blob.width, blob.y + blob.height]];
        let [low, high] = corners.map(|corner| self.place(corner.map(|pixels| pixels as f32)));
        Rect { low, high }
    }

    pub fn blob(&self, rect: &Rect, area: f32) -> Blob {
        let half = 0.5 / self.unit();
        let [x, y] = [0, 1].map(|axis| self.pixel(axis, rect.low[axis] + half) as u32);
        let [right, bottom] = [0, 1].map(|axis| self.pixel(axis, rect.high[axis] - half) as u32);
        let (width, height) = (right.saturating_sub(x) + 1, bottom.saturating_sub(y) + 1);
        Blob { x, y, width, height, area: ((area * self.unit().powi(2)).round() as u32).min(width * height), id: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blob_comes_back_as_it_was_whatever_the_shake() {
        let ruler = Ruler { size: Size::new(1919, 1081), shake: [7, -3] };
        for (x, y, width, height) in [(0, 0, 1919, 1081), (1918, 1080, 1, 1), (333, 77, 41, 129)] {
            let blob = Blob { x, y, width, height, area: width * height, id: None };
            assert_eq!(ruler.blob(&ruler.rect(&blob), blob.area as f32 / ruler.unit().powi(2)), blob);
        }
    }
}
