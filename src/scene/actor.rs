//! The things that belong in the mask, and their ways through the scene.

use super::canvas::Canvas;
use super::pose::Pose;
use super::{animal, door, person, texture, vehicle};

#[derive(Clone, Copy, Debug)]
enum Kind {
    Person,
    DimPerson,
    Worker,
    Animal,
    Door { seconds: f32 },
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
    waypoints: Vec<Waypoint>,
}

#[derive(Clone, Copy, Debug)]
struct Waypoint {
    time: f32,
    place: [f32; 2],
    height: f32,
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

    /// A person whose arms keep working while the feet stand still.
    pub fn worker(height: f32) -> Self {
        Self::new(Kind::Worker, height)
    }

    /// Pale and four-legged, as a fox or a deer is under infrared.
    pub fn animal(height: f32) -> Self {
        Self::new(Kind::Animal, height)
    }

    /// A doorway that takes `seconds` to open on a dark hall.
    pub fn door(height: f32, seconds: f32) -> Self {
        Self::new(Kind::Door { seconds }, height)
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
        self.waypoints.push(Waypoint { time, place, height: self.height });
        self
    }

    /// Gives it another height at the waypoints that follow, as if it came nearer or went away.
    pub fn sized(self, height: f32) -> Self {
        Self { height, ..self }
    }

    /// Stays at the last waypoint for good.
    pub fn stay(mut self) -> Self {
        self.waypoints.extend(self.waypoints.last().map(|&last| Waypoint { time: f32::MAX, ..last }));
        self
    }

    fn pose(&self, time: f32, width: f32, seed: u32) -> Option<Pose> {
        let (mut travelled, mut facing) = (0.0, 1.0);
        for leg in self.waypoints.windows(2) {
            let (from, to) = (leg[0], leg[1]);
            let step = [(to.place[0] - from.place[0]) * width, to.place[1] - from.place[1]];
            // The lens sees about one picture height at the distance of one.
            let depth = (from.height.recip() - to.height.recip()).abs();
            let length = step[0].hypot(step[1]) / from.height.max(to.height) + depth;
            facing = if step[0] == 0.0 { facing } else { step[0].signum() };
            if (from.time..to.time).contains(&time) {
                let done = (time - from.time) / (to.time - from.time);
                // An even pace on the ground speeds up in the picture as it comes nearer.
                let shown = done / (done + (1.0 - done) * (to.height / from.height));
                return Some(Pose {
                    foot: [from.place[0] * width + step[0] * shown, from.place[1] + step[1] * shown],
                    height: from.height + (to.height - from.height) * shown,
                    facing,
                    travelled: travelled + length * done,
                    moving: length > 0.0,
                    seconds: time - self.waypoints[0].time,
                    seed,
                });
            }
            travelled += length;
        }
        None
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
            Kind::Person | Kind::DimPerson | Kind::Worker => (0.0, 0.55, 0.12, 0.055),
            Kind::Animal => (-0.5, 0.8, 0.05, 0.08),
            Kind::Door { .. } => continue,
            Kind::Bag => (-0.3, 0.8, 0.1, 0.15),
            Kind::Car => (-1.2, 1.6, 0.0, 0.13),
            Kind::Lorry => (-1.0, 1.15, 0.0, 0.05),
        };
        canvas.shade(pose.stroke([from * pose.facing, 0.0], [to * pose.facing, rise], radius), pose.height * radius);
    }
    for (kind, pose) in &present {
        match kind {
            Kind::Person => person::paint(canvas, pose, person::Clothes::seeded(pose.seed), false),
            Kind::Worker => person::paint(canvas, pose, person::Clothes::seeded(pose.seed), true),
            Kind::DimPerson => person::paint(canvas, pose, person::Clothes::DIM, false),
            Kind::Animal => animal::paint(canvas, pose),
            Kind::Door { seconds } => door::paint(canvas, pose, *seconds),
            Kind::Bag => person::paint_bag(canvas, pose),
            Kind::Car => vehicle::paint_car(canvas, pose),
            Kind::Lorry => vehicle::paint_lorry(canvas, pose),
        }
    }
}
