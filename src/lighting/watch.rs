//! The state machine that decides, for every model, whether the light changed and what to do about it.

use super::Cause;

/// The model is moved once the light explains this share of the cells.
const MOVE_SHARE: f32 = 0.03;
/// A lamp changes at least this share of the cells by a lot.
const LAMP_SHARE: f32 = 0.04;
/// It has come to rest when what still changes is under this share of that.
const RESTING_SHARE: f32 = 0.15;
/// A switch changes this share of the cells at once. If nothing explains it, it changes the brightness by this factor.
const SWITCH_SHARE: f32 = 0.3;
const SWITCH_RATIO: f32 = 2.0;
/// A light that keeps changing is settled on after this long anyway.
const LONGEST_SHIFT_SECONDS: f32 = 1.0;
/// How long a view must stand still before a rebuild: when it came at once, and when it drove in like a lorry.
const REBUILD_SECONDS: [f32; 2] = [0.1, 60.0];

/// How a frame compares with the background, as shares of the thumbnail.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// Changed and explained by the fitted light; changed a lot by it; and not explained.
    pub relit: f32,
    pub switched: f32,
    pub unexplained: f32,
    pub changed_much: f32,
    /// Changed since the frame before: noticeably, much, and towards the fitted light.
    pub moving: [f32; 2],
    pub jumping: f32,
    pub infrared: bool,
    /// Objects cover much of the picture.
    pub is_crowded: bool,
    /// Set when neither the background nor any light on it explains the frame.
    pub loss: Option<Loss>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loss {
    pub keeps_edges: bool,
    /// How many times brighter or darker the frame is than the background, and than the frame before.
    pub brightness_ratios: [f32; 2],
}

/// What is to be done with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The light is that of the background.
    Steady,
    /// Take the new light out of the frame, and leave the background as it is: this may be a flash.
    Shifted,
    /// Move the background into the new light. `at_once` tells a switch or a lamp from a drift.
    Settled { at_once: bool },
    /// The light is so different that the background cannot be moved into it. Take one that was seen in it.
    Replace,
    /// The view is another, and the background is of no more use.
    Rebuild,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Steady,
    /// The light is on its way. `jump` is the largest share of the cells that it changed in one frame.
    Shifting { seconds: f32, jump: f32 },
    /// Nothing explains the view.
    Lost { still_for: f32, at_once: bool },
}

#[derive(Clone, Debug, Default)]
pub struct Watch {
    state: State,
    /// How long an object has covered much of the picture, or anything unexplained has.
    crowded_for: f32,
}

impl Watch {
    pub fn is_shifting(&self) -> bool {
        matches!(self.state, State::Shifting { .. })
    }

    /// Whether nothing is under way that needs a look at every frame.
    pub fn is_calm(&self) -> bool {
        self.state == State::Steady && self.crowded_for == 0.0
    }

    /// The verdict on a frame, and the change of the whole scene that it completes.
    pub fn decide(&mut self, seen: &Evidence, seconds: f32) -> (Verdict, Option<Cause>) {
        if let Some(loss) = seen.loss {
            return self.judge_lost_view(seen, loss, seconds);
        }
        let is_crowded = seen.unexplained > 0.3 || seen.is_crowded;
        self.crowded_for = if is_crowded { (self.crowded_for + seconds).min(3600.0) } else { 0.0 };
        let (shifted_for, jump) = match std::mem::take(&mut self.state) {
            State::Shifting { seconds, jump } => (seconds, jump),
            State::Lost { at_once: true, .. } => (0.0, 1.0),
            State::Steady | State::Lost { .. } => (0.0, 0.0),
        };
        let has_come_to_rest = shifted_for > 0.0 && seen.moving[0] < 0.3;
        // A lamp that clips the picture is explained on some frames only, but it stays, and a flash does not.
        let stays = has_come_to_rest && jump > LAMP_SHARE && seen.changed_much > 0.7 * jump;
        if seen.relit < MOVE_SHARE && !seen.infrared && !stays {
            return (Verdict::Steady, None);
        }
        let jump = jump.max(seen.jumping);
        if !has_come_to_rest && shifted_for <= LONGEST_SHIFT_SECONDS {
            self.state = State::Shifting { seconds: shifted_for + seconds, jump };
            return (Verdict::Shifted, None);
        }
        let switched = seen.infrared || (jump > SWITCH_SHARE && seen.switched > SWITCH_SHARE);
        // The shadow of a lorry jumps as a lamp does, but goes on moving.
        let is_lamp = jump > LAMP_SHARE.max(0.5 * seen.switched) && seen.jumping < RESTING_SHARE * jump;
        let cause = if seen.infrared { Cause::Infrared } else { Cause::Light };
        (Verdict::Settled { at_once: switched || is_lamp }, switched.then_some(cause))
    }

    fn judge_lost_view(&mut self, seen: &Evidence, loss: Loss, seconds: f32) -> (Verdict, Option<Cause>) {
        let ([from_background, from_previous], is_still) = (loss.brightness_ratios, seen.moving[1] < 0.15);
        let cause = if seen.infrared {
            Cause::Infrared
        } else if loss.keeps_edges || from_background > SWITCH_RATIO {
            Cause::Light
        } else {
            Cause::View
        };
        let (still_for, at_once, has_lasted) = match self.state {
            State::Lost { still_for, at_once } => (still_for, at_once && self.crowded_for < 3.0, true),
            state => {
                let was_switching = matches!(state, State::Shifting { jump, .. } if jump > SWITCH_SHARE);
                if was_switching || from_previous > SWITCH_RATIO {
                    self.crowded_for = 0.0;
                }
                (0.0, self.crowded_for == 0.0 && (was_switching || !is_still), was_switching)
            }
        };
        let still_for = if is_still { still_for + seconds } else { 0.0 };
        // A switch need only outlast a flash: noise in the dark never stands still.
        let is_switch = has_lasted && (loss.keeps_edges || at_once && cause != Cause::View);
        if !is_switch && still_for < REBUILD_SECONDS[usize::from(!at_once)] {
            (self.state, self.crowded_for) = (State::Lost { still_for, at_once }, self.crowded_for + seconds);
            return (if at_once && !has_lasted { Verdict::Shifted } else { Verdict::Steady }, None);
        }
        *self = Self::default();
        (if cause == Cause::View { Verdict::Rebuild } else { Verdict::Replace }, Some(cause))
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn play(frames: &[Evidence]) -> Vec<(Verdict, Option<Cause>)> {
        let mut watch = Watch::default();
        frames.iter().map(|seen| watch.decide(seen, 0.1)).collect()
    }

    /// A light on `share` of the picture, on the frame in which it comes or on a later one.
    fn light(share: f32, is_new: bool) -> Evidence {
        let jumping = if is_new { share } else { 0.0 };
        Evidence {
            relit: share,
            switched: share,
            changed_much: share,
            moving: [jumping; 2],
            jumping,
            ..Evidence::default()
        }
    }

    fn lost(ratio: f32, is_moving: bool) -> Evidence {
        let loss = Loss { keeps_edges: false, brightness_ratios: [ratio, if is_moving { ratio } else { 1.0 }] };
        Evidence { unexplained: 0.9, moving: [f32::from(is_moving); 2], loss: Some(loss), ..Evidence::default() }
    }

    #[test]
    fn a_flash_is_never_settled_on() {
        let dark_again = Evidence { moving: [1.0; 2], ..Evidence::default() };
        for flash in [light(0.9, true), lost(3.0, true)] {
            assert_eq!(play(&[flash, dark_again]), [(Shifted, None), (Steady, None)]);
        }
    }

    #[test]
    fn a_switch_is_announced_and_a_lamp_is_not() {
        for (share, cause) in [(0.9, Some(Cause::Light)), (0.15, None)] {
            let verdicts = play(&[light(share, true), light(share, false)]);
            assert_eq!(verdicts, [(Shifted, None), (Settled { at_once: true }, cause)]);
        }
    }

    #[test]
    fn a_drift_is_followed_quietly() {
        assert_eq!(play(&[light(0.5, false); 2])[1], (Settled { at_once: false }, None));
    }

    #[test]
    fn a_light_that_never_rests_is_settled_on_after_a_second() {
        let verdicts = play(&[light(0.9, true); 13]);
        assert_eq!(verdicts.iter().position(|(verdict, _)| *verdict != Shifted), Some(10));
    }

    #[test]
    fn a_switch_that_no_fit_explains_replaces_the_background() {
        assert_eq!(play(&[lost(3.0, true); 2])[1], (Replace, Some(Cause::Light)));
    }

    #[test]
    fn a_turned_camera_is_rebuilt_at_once_and_a_lorry_after_a_minute() {
        assert_eq!(play(&[lost(1.0, true), lost(1.0, false)])[1], (Rebuild, Some(Cause::View)));
        let coming = Evidence { unexplained: 0.5, ..Evidence::default() };
        let frames: Vec<_> = [coming, lost(1.0, true)].into_iter().chain([lost(1.0, false); 700]).collect();
        let rebuilt = play(&frames).iter().position(|(verdict, _)| *verdict != Steady);
        assert!(rebuilt.is_some_and(|frame| (595..610).contains(&frame)), "{rebuilt:?}");
    }
}
