//! Lines, and the objects that cross them.

use serde::{Deserialize, Serialize};

use super::event::EventKind;
use super::object::Subject;
use crate::frame::Size;

/// An object has changed sides when its middle is this share of its size past the line, so that one which stands on
/// the line is not counted again and again.
const MARGIN: f32 = 0.15;

/// A stretch whose crossings are reported. Its ends are fractions of the picture's width and height.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub name: String,
    pub from: [f32; 2],
    pub to: [f32; 2],
}

/// The way in which an object crossed a line, as seen in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Up, Self::Down];
}

impl std::fmt::Display for Direction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Line {
    /// Left and right for a line that is more upright than level, and else up and down.
    pub fn directions(&self) -> [Direction; 2] {
        if self.is_upright() { [Direction::Left, Direction::Right] } else { [Direction::Up, Direction::Down] }
    }

    fn is_upright(&self) -> bool {
        (self.to[1] - self.from[1]).abs() >= (self.to[0] - self.from[0]).abs()
    }

    /// The axis along which its directions lie.
    fn across(&self) -> usize {
        usize::from(!self.is_upright())
    }

    /// How far `place` is to the right of the endless line, or below it.
    fn offset(&self, place: [f32; 2]) -> f32 {
        let across = self.across();
        place[across] - self.from[across] - (self.to[across] - self.from[across]) * self.share_along(place)
    }

    /// 0 beside `from`, and 1 beside `to`.
    fn share_along(&self, place: [f32; 2]) -> f32 {
        let along = 1 - self.across();
        (place[along] - self.from[along]) / (self.to[along] - self.from[along])
    }

    fn crossing(&self, start: [f32; 2], end: [f32; 2]) -> Option<Direction> {
        let (before, after) = (self.offset(start), self.offset(end));
        let meeting = [0, 1].map(|axis| start[axis] + (end[axis] - start[axis]) * before / (before - after));
        let crosses = (before > 0.0) != (after > 0.0) && (0.0..=1.0).contains(&self.share_along(meeting));
        crosses.then(|| self.directions()[usize::from(after > 0.0)])
    }
}

/// One line, and where each object was when it was last clearly on one side of it.
struct Tripwire {
    line: Line,
    anchors: Vec<(u64, [f32; 2])>,
}

#[derive(Default)]
pub struct Crossings {
    gates: Vec<Tripwire>,
    /// Where the objects of the last frame were, from where a new line starts to watch them.
    places: Vec<(u64, [f32; 2])>,
}

impl Crossings {
    pub fn set_lines(&mut self, lines: &[Line]) {
        let old = std::mem::take(&mut self.gates);
        let gate = |line: &Line| {
            let known = old.iter().find(|gate| gate.line == *line);
            Tripwire { line: line.clone(), anchors: known.map_or(&self.places, |gate| &gate.anchors).clone() }
        };
        self.gates = lines.iter().map(gate).collect();
    }

    pub fn observe(&mut self, subjects: &[Subject], size: Size, mut announce: impl FnMut(EventKind)) {
        self.places.clear();
        self.places.extend(subjects.iter().map(|subject| (subject.object.id, subject.place)));
        for Tripwire { line, anchors } in &mut self.gates {
            anchors.retain(|(id, _)| subjects.iter().any(|subject| subject.object.id == *id));
            for Subject { object, place, origin, .. } in subjects {
                let index = anchors.iter().position(|(id, _)| *id == object.id).unwrap_or_else(|| {
                    anchors.push((object.id, *origin));
                    anchors.len() - 1
                });
                let bounds = object.bounds;
                let extent = [bounds.width as f32 / size.width as f32, bounds.height as f32 / size.height as f32];
                if line.offset(*place).abs() > MARGIN * extent[line.across()]
                    && let Some(direction) = line.crossing(std::mem::replace(&mut anchors[index].1, *place), *place)
                {
                    let line = line.name.clone();
                    announce(EventKind::LineCrossed { line, direction, object: object.id, boxes: vec![bounds] });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Direction::{Down, Left, Right, Up};
    use super::*;

    fn crossed(from: [f32; 2], to: [f32; 2], corners: &[[u32; 2]]) -> Vec<Direction> {
        let (mut crossings, mut found) = (Crossings::default(), Vec::new());
        crossings.set_lines(&[Line { name: "gate".into(), from, to }]);
        let origin = Subject::square(1, corners[0], 20).place;
        for &corner in &corners[1..] {
            crossings.observe(&[Subject { origin, ..Subject::square(1, corner, 20) }], Size::new(100, 100), |kind| {
                let EventKind::LineCrossed { direction, .. } = kind else { panic!("{kind:?}") };
                found.push(direction);
            });
        }
        found
    }

    #[test]
    fn directions_are_those_of_the_picture_whichever_way_the_line_was_drawn() {
        let there_and_back = [[10, 10], [70, 70], [10, 10]];
        assert_eq!(crossed([0.5, 0.0], [0.4, 1.0], &there_and_back), [Right, Left]);
        assert_eq!(crossed([0.4, 1.0], [0.5, 0.0], &there_and_back), [Right, Left]);
        assert_eq!(crossed([1.0, 0.4], [0.0, 0.6], &there_and_back), [Down, Up]);
    }

    #[test]
    fn swaying_on_the_line_is_one_crossing() {
        let path = [10, 39, 42, 38, 42, 39, 60].map(|x| [x, 40]);
        assert_eq!(crossed([0.5, 0.0], [0.5, 1.0], &path), [Right]);
    }

    #[test]
    fn going_round_its_end_is_none() {
        assert_eq!(crossed([0.5, 0.5], [0.5, 1.0], &[[10, 70], [10, 10], [70, 10], [70, 70], [10, 70]]), [Left]);
    }

    #[test]
    fn a_line_without_length_is_never_crossed() {
        assert_eq!(crossed([0.5, 0.5], [0.5, 0.5], &[[10, 40], [70, 40]]), []);
    }

    #[test]
    fn a_line_drawn_behind_an_object_was_not_crossed() {
        let (mut crossings, size) = (Crossings::default(), Size::new(100, 100));
        let subject = [Subject { origin: [0.1, 0.5], ..Subject::square(1, [70, 40], 20) }];
        crossings.observe(&subject, size, |_| {});
        crossings.set_lines(&[Line { name: "gate".into(), from: [0.5, 0.0], to: [0.5, 1.0] }]);
        let mut count = 0;
        crossings.observe(&subject, size, |_| count += 1);
        assert_eq!(count, 0);
    }
}
