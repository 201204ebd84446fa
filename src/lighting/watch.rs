//! The state machine that decides, for every model, whether the light changed and what to do about it.

use fearless_simd::Level;

use super::Cause;
use super::thumbnails::{Comparison, Thumbnails};
use crate::frame::Picture;

/// The light is fitted once this share of the cells has changed, and the model is moved once it explains this share.
const FIT_SHARE: f32 = 0.02;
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
/// The view is lost when this share of the thumbnail is unexplained, which is about 80 % of the pixels: some cells of
/// any two views have the same mean.
const LOST_SHARE: f32 = 0.65;
/// How long a view must stand still before a rebuild: when it came at once, and when it drove in like a lorry.
const REBUILD_SECONDS: [f32; 2] = [0.1, 60.0];
/// Changes are announced at least this far apart, at most three in a row, then one for each refill.
const ANNOUNCE_GAP_SECONDS: f32 = 1.5;
const ANNOUNCE_BURST: f32 = 3.0;
const ANNOUNCE_REFILL_SECONDS: f32 = 20.0;

/// What a model should do with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The light is that of the background.
    Steady,
    /// Compare with the background under the new light, but keep the old one: this may be a flash.
    Shifted,
    /// Move the background into the new light. `at_once` tells a switch or a lamp from a drift.
    Settled { at_once: bool },
    /// The light is so different that the background cannot be moved into it. Take one that was seen in it.
    Replace,
    /// The view is another, and the background is of no more use.
    Rebuild,
}

/// Watches one camera's light on thumbnails.
#[derive(Clone, Debug)]
pub struct Lighting {
    pub thumbnails: Thumbnails,
    shifted_for: f32,
    /// The largest share of the cells whose light changed from one frame to the next, in this shift.
    jump: f32,
    /// How long the view has been unexplained and still, and whether it got so at once.
    lost_for: f32,
    lost_at_once: bool,
    /// How long an object has covered much of the picture, or anything unexplained has.
    crowded_for: f32,
    announcements: f32,
    since_announcement: f32,
    change: Option<Cause>,
}

impl Lighting {
    /// Takes `first` as the reference.
    pub fn new(first: &Picture) -> Self {
        Self {
            thumbnails: Thumbnails::new(first),
            shifted_for: 0.0,
            jump: 0.0,
            lost_for: 0.0,
            lost_at_once: false,
            crowded_for: 0.0,
            announcements: ANNOUNCE_BURST,
            since_announcement: ANNOUNCE_GAP_SECONDS,
            change: None,
        }
    }

    /// The change to announce for the last frame.
    pub fn scene_change(&self) -> Option<Cause> {
        self.change
    }

    /// Whether enough differs from the reference to be worth a fit.
    pub fn looks_changed(&self) -> bool {
        self.shifted_for > 0.0 || self.thumbnails.share_changed(1.0) > FIT_SHARE
    }

    /// Fits the light and decides. With `fit` false, the light is taken to be unchanged.
    pub fn decide(&mut self, level: Level, seconds: f32, fit: bool) -> Verdict {
        self.since_announcement = (self.since_announcement + seconds).min(ANNOUNCE_GAP_SECONDS);
        self.announcements = (self.announcements + seconds / ANNOUNCE_REFILL_SECONDS).min(ANNOUNCE_BURST);
        self.change = None;
        self.thumbnails.light().reset();
        let seen = if fit || self.crowded_for > 0.0 { self.thumbnails.explain(level) } else { Comparison::default() };
        let crowded = seen.unexplained > 0.3 || self.thumbnails.share_free < 0.5;
        if seen.unexplained > LOST_SHARE && !self.thumbnails.old_view_shows() {
            return self.judge_lost_view(seconds, seen.infrared);
        }
        let has_come_to_rest = self.shifted_for > 0.0 && self.thumbnails.share_moving(1.0) < 0.3;
        let settled = has_come_to_rest || self.shifted_for > LONGEST_SHIFT_SECONDS;
        self.lost_for = 0.0;
        self.crowded_for = if crowded { (self.crowded_for + seconds).min(3600.0) } else { 0.0 };
        // A lamp that clips the picture is explained on some frames only, but it stays, and a flash does not.
        let stays = has_come_to_rest && self.jump > LAMP_SHARE && self.thumbnails.share_changed(1.5) > 0.7 * self.jump;
        if seen.relit < MOVE_SHARE && !seen.infrared && !stays {
            self.shifted_for = 0.0;
            return Verdict::Steady;
        }
        if self.shifted_for == 0.0 {
            self.jump = 0.0;
        }
        let jumping = self.thumbnails.share_jumping();
        self.jump = self.jump.max(jumping);
        if !settled {
            self.shifted_for += seconds;
            return Verdict::Shifted;
        }
        self.shifted_for = 0.0;
        let switched = seen.infrared || (self.jump > SWITCH_SHARE && seen.switched > SWITCH_SHARE);
        if switched {
            self.announce(if seen.infrared { Cause::Infrared } else { Cause::Light });
        }
        // The shadow of a lorry jumps as a lamp does, but goes on moving.
        let is_lamp = self.jump > LAMP_SHARE.max(0.5 * seen.switched) && jumping < RESTING_SHARE * self.jump;
        Verdict::Settled { at_once: switched || is_lamp }
    }

    /// Neither the reference nor any light on it explains the frame.
    fn judge_lost_view(&mut self, seconds: f32, infrared: bool) -> Verdict {
        let ([from_reference, from_previous], keeps_edges) =
            (self.thumbnails.brightness_ratios(), self.thumbnails.keeps_edges());
        let cause = if infrared {
            Cause::Infrared
        } else if keeps_edges || from_reference > SWITCH_RATIO {
            Cause::Light
        } else {
            Cause::View
        };
        let (is_first, is_still) = (self.lost_for == 0.0, self.thumbnails.share_moving(1.5) < 0.15);
        let was_switching = self.shifted_for > 0.0 && self.jump > SWITCH_SHARE;
        if is_first && (was_switching || from_previous > SWITCH_RATIO) {
            self.crowded_for = 0.0;
        }
        self.lost_at_once = if is_first {
            self.crowded_for == 0.0 && (was_switching || !is_still)
        } else {
            self.lost_at_once && self.crowded_for < 3.0
        };
        self.crowded_for += seconds;

        self.lost_for = if is_still { self.lost_for + seconds } else { f32::MIN_POSITIVE };
        // A switch need only outlast a flash: noise in the dark never stands still.
        let is_switch = (!is_first || was_switching) && (keeps_edges || self.lost_at_once && cause != Cause::View);
        if !is_switch && self.lost_for < REBUILD_SECONDS[usize::from(!self.lost_at_once)] {
            return if is_first && self.lost_at_once { Verdict::Shifted } else { Verdict::Steady };
        }
        self.announce(cause);
        (self.lost_for, self.crowded_for, self.shifted_for) = (0.0, 0.0, 0.0);
        if cause == Cause::View { Verdict::Rebuild } else { Verdict::Replace }
    }

    fn announce(&mut self, cause: Cause) {
        if self.since_announcement >= ANNOUNCE_GAP_SECONDS && self.announcements >= 1.0 {
            self.announcements -= 1.0;
            self.change = Some(cause);
        }
        self.since_announcement = 0.0;
    }
}
