//! The things that belong in the mask, and their ways through the scene.

use super::canvas::{Canvas, Point, Shape};
use super::{person, texture, vehicle};

#[derive(Clone, Copy, Debug)]
enum Kind {
    Person,
    DimPerson,
    Bag,
    Car,
    Lorry,
}

/// Something that is in the scene from its first waypoint to its last. Heights are fractions of the picture's.
///
/// The paved square, where people walk, starts at 0.73 of the height; the road's lanes are at 0.6 and 0.7.
#[derive(Clone, Debug)]
pub struct Actor {
    kind: Kind,
    height: f32,
    waypoints: Vec<(f32, [f32; 2])>,
}

impl Actor {
    fn new(kind: Kind, height: f32) -> Self {
        Self { kind, height, waypoints: Vec::new() }
    }

    pub fn person(height: f32) -> Self {
        Self::new(Kind::Person, height)
    }

    /// A person in the colour of the paving, and only about a quarter darker.
    pub fn dim_person(height: f32) -> Self {
        Self::new(Kind::DimPerson, height)
    }

    pub fn bag(height: f32) -> Self {
        Self::new(Kind::Bag, height)
    }

    pub fn car(height: f32) -> Self {
        Self::new(Kind::Car, height)
    }

    /// About twice as long as it is high, so that a height over 1 can fill the picture.
    pub fn lorry(height: f32) -> Self {
        Self::new(Kind::Lorry, height)
    }

    /// Adds a waypoint: at `time` it stands on `place`. The same place twice makes a stop.
    pub fn at(mut self, time: f32, place: [f32; 2]) -> Self {
        self.waypoints.push((time, place));
        self
    }

    /// Stays at the last waypoint for good.
    pub fn stay(mut self) -> Self {
        self.waypoints.extend(self.waypoints.last().map(|&(_, place)| (f32::MAX, place)));
        self
    }

    fn pose(&self, time: f32, width: f32, seed: u32) -> Option<Pose> {
        let (mut travelled, mut facing) = (0.0, 1.0);
        for leg in self.waypoints.windows(2) {
            let ((start, from), (end, to)) = (leg[0], leg[1]);
            let step = [(to[0] - from[0]) * width, to[1] - from[1]];
            let length = step[0].hypot(step[1]) / self.height;
            facing = if step[0] == 0.0 { facing } else { step[0].signum() };
            if (start..end).contains(&time) {
                let done = (time - start) / (end - start);
                let foot = [from[0] * width + step[0] * done, from[1] + step[1] * done];
                let travelled = travelled + length * done;
                return Some(Pose { foot, height: self.height, facing, travelled, moving: length > 0.0, seed });
            }
            travelled += length;
        }
        None
    }
}

/// An actor at one time. Its own coordinates are forwards and up from the foot, in its heights.
pub struct Pose {
    foot: Point,
    height: f32,
    facing: f32,
    /// In its heights.
    pub travelled: f32,
    pub moving: bool,
    pub seed: u32,
}

impl Pose {
    fn place(&self, [forwards, up]: Point) -> Point {
        [self.foot[0] + forwards * self.facing * self.height, self.foot[1] - up * self.height]
    }

    /// A point of the picture in the actor's coordinates, so that textures move with it.
    pub fn own(&self, [x, y]: Point) -> Point {
        [(x - self.foot[0]) * self.facing / self.height, (self.foot[1] - y) / self.height]
    }

    pub fn stroke(&self, from: Point, to: Point, radius: f32) -> Shape {
        Shape::Stroke(self.place(from), self.place(to), radius * self.height)
    }

    pub fn slab(&self, from: Point, to: Point, radius: f32) -> Shape {
        Shape::Box(self.place(from), self.place(to), radius * self.height)
    }
}

/// Paints the shadows, then the actors from far to near.
pub fn paint_all(actors: &[Actor], canvas: &mut Canvas, time: f32, seed: u32) {
    let pose = |(actor, index): (&Actor, u32)| {
        Some((actor.kind, actor.pose(time, canvas.width(), texture::mix(seed, 0).wrapping_add(index))?))
    };
    let mut present: Vec<_> = actors.iter().zip(0..).filter_map(pose).collect();
    present.sort_by(|(_, a), (_, b)| a.foot[1].total_cmp(&b.foot[1]));
    for (kind, pose) in &present {
        let (from, to, rise, radius) = match kind {
            Kind::Person | Kind::DimPerson => (0.0, 0.55, 0.12, 0.055),
            Kind::Bag => (-0.3, 0.8, 0.1, 0.15),
            Kind::Car => (-1.2, 1.6, 0.0, 0.13),
            Kind::Lorry => (-1.0, 1.15, 0.0, 0.05),
        };
        canvas.shade(pose.stroke([from * pose.facing, 0.0], [to * pose.facing, rise], radius), pose.height * radius);
    }
    for (kind, pose) in &present {
        match kind {
            Kind::Person => person::paint(canvas, pose, person::Clothes::seeded(pose.seed)),
            Kind::DimPerson => person::paint(canvas, pose, person::Clothes::DIM),
            Kind::Bag => person::paint_bag(canvas, pose),
            Kind::Car => vehicle::paint_car(canvas, pose),
            Kind::Lorry => vehicle::paint_lorry(canvas, pose),
        }
    }
}
