//! The stretches of a recording in which nothing could be found.

use std::fmt;
use std::ops::Range;

use crate::frame::Stamp;

const MOST_NAMED: usize = 10;
/// A spell that lasts longer is no longer the damaged frame itself, but what it left behind.
const LONGEST_GLITCH_SECONDS: f64 = 1.0;

/// Each reaches from the frame before it to the frame after it.
#[derive(Default)]
pub struct Spells {
    frames: u64,
    times: Vec<Range<f64>>,
    last_time: f64,
    is_open: bool,
}

impl Spells {
    /// Call it with every frame.
    pub fn add(&mut self, time: f64, is_in_spell: bool) {
        match self.times.last_mut() {
            Some(spell) if self.is_open => spell.end = time,
            _ if is_in_spell => self.times.push(self.last_time..time),
            _ => {}
        }
        self.frames += u64::from(is_in_spell);
        (self.last_time, self.is_open) = (time, is_in_spell);
    }

    pub fn is_empty(&self) -> bool {
        self.frames == 0
    }
}

impl fmt::Display for Spells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (named, more) = self.times.split_at(MOST_NAMED.min(self.times.len()));
        let named: Vec<_> =
            named.iter().map(|spell| format!("from {:.1} to {:.1} s", spell.start, spell.end)).collect();
        f.write_str(&named.join(", "))?;
        more.last().map_or(Ok(()), |last| write!(f, ", and {} times more up to {:.1} s", more.len(), last.end))
    }
}

/// The spells of damaged frames.
#[derive(Default)]
pub struct Blindness(Spells);

impl Blindness {
    pub fn add(&mut self, stamp: Stamp) {
        self.0.add(stamp.time, stamp.damaged);
    }

    /// `None` if no frame was damaged.
    pub fn describe(&self) -> Option<String> {
        let Self(spells) = self;
        let has_waited = spells.times.iter().any(|spell| spell.end - spell.start > LONGEST_GLITCH_SECONDS);
        let reason = if has_waited { " while waiting for a keyframe" } else { "" };
        let frames = if spells.frames == 1 { "frame was" } else { "frames were" };
        (!spells.is_empty()).then(|| format!("{} damaged {frames} not analysed{reason}, {spells}", spells.frames))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(is_damaged: impl Fn(u64) -> bool) -> Option<String> {
        let mut blindness = Blindness::default();
        (0..100).for_each(|index| blindness.add(Stamp { damaged: is_damaged(index), ..Stamp::at_rate(index, 10.0) }));
        blindness.describe()
    }

    #[test]
    fn it_says_from_when_to_when_and_stays_short() {
        assert_eq!(describe(|_| false), None);
        assert_eq!(describe(|index| index == 5).unwrap(), "1 damaged frame was not analysed, from 0.4 to 0.6 s");
        assert!(describe(|index| index >= 50).unwrap().ends_with("waiting for a keyframe, from 4.9 to 9.9 s"));
        assert!(describe(|index| index % 5 == 1).unwrap().ends_with("and 10 times more up to 9.7 s"));
    }
}
