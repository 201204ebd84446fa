//! Where an actor stands, and its own coordinates.

use super::canvas::{Shape, Spot};

/// An actor at one time. Its own coordinates are forwards and up from the foot, in its heights.
pub struct Pose {
    pub foot: Spot,
    pub height: f32,
    pub facing: f32,
    /// In its heights.
    pub travelled: f32,
    pub moving: bool,
    /// Since it came on.
    pub seconds: f32,
    pub seed: u32,
}

impl Pose {
    fn place(&self, [forwards, up]: Spot) -> Spot {
        [self.foot[0] + forwards * self.facing * self.height, self.foot[1] - up * self.height]
    }

    /// A point of the picture in the actor's coordinates, so that textures move with it.
    pub fn own(&self, [x, y]: Spot) -> Spot {
        [(x - self.foot[0]) * self.facing / self.height, (self.foot[1] - y) / self.height]
    }

    pub fn stroke(&self, from: Spot, to: Spot, radius: f32) -> Shape {
        Shape::Stroke(self.place(from), self.place(to), radius * self.height)
    }

    pub fn slab(&self, from: Spot, to: Spot, radius: f32) -> Shape {
        Shape::Box(self.place(from), self.place(to), radius * self.height)
    }
}
