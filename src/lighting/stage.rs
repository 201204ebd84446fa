//! Acts on the verdict: makes the background in the new light, or the frame in the old one.

use fearless_simd::Level;

use super::Cause;
use super::thumbnails::Thumbnails;
use super::watch::{Verdict, Watch};
use crate::frame::{BitMask, Picture, PictureBuf, lifted};
use crate::mask::Cleaner;
use crate::raster::{Colour, vectorised};
use crate::step::Step;

/// The light is fitted once this share of the cells has changed. After a fit that explained nothing, as with leaves,
/// the next waits until half as many more have, or for this long.
const FIT_SHARE: f32 = 0.02;
const REFIT_SECONDS: f32 = 0.5;
const LIGHTS_REMEMBERED: usize = 2;
/// For this long, little is likely to have come or gone since a background was remembered.
const FRESH_SECONDS: f32 = 60.0;
/// A mask this empty in the new light holds objects, and not errors of the estimate.
const WELL_EXPLAINED_SHARE: f32 = 0.01;

/// What the light asks of the model.
pub enum Advice<'a> {
    Keep,
    /// Classify this, the frame without the new light, and learn nothing from it.
    Provisional(Picture<'a>),
    /// Take this for the background.
    Relight {
        lit: Picture<'a>,
        at_once: bool,
    },
    Rebuild,
}

/// The background in the light before a switch.
struct Remembered {
    picture: PictureBuf,
    thumbnail: Colour,
    /// In stream seconds, up to [`FRESH_SECONDS`].
    age: f32,
}

/// Watches one camera's light.
pub struct Lighting {
    thumbnails: Thumbnails,
    watch: Watch,
    /// The objects from before a change: a mask made in half-explained light holds more than objects.
    objects: BitMask,
    /// The stream seconds since the last fit, and the share of the cells that it left changed.
    fitted: (f32, f32),
    /// Oldest first.
    remembered: Vec<Remembered>,
    /// What was announced and could not be acted on, because learning is frozen.
    pending: Option<Cause>,
    picture: Option<PictureBuf>,
}

impl Lighting {
    pub fn new(level: Level, background: &Picture) -> Self {
        let (thumbnails, objects) = (Thumbnails::new(level, background), BitMask::new(background.size()));
        let (watch, remembered, pending, picture) = Default::default();
        Self { thumbnails, watch, objects, fitted: (REFIT_SECONDS, 0.0), remembered, pending, picture }
    }

    /// Takes a frame and the objects of the one before. Also returns the cause if the whole scene has just changed.
    pub fn follow(
        &mut self,
        frame: &Picture,
        background: &Picture,
        objects: &BitMask,
        step: &Step,
    ) -> (Advice<'_>, Option<Cause>) {
        self.remembered.iter_mut().for_each(|light| light.age = (light.age + step.seconds).min(FRESH_SECONDS));
        let (verdict, cause) = self.judge(frame, background, objects, step);
        if verdict == Verdict::Steady && self.watch.is_calm() || step.learn {
            self.pending = None;
        }
        let cause = cause.filter(|&cause| step.learn || self.pending.replace(cause) != Some(cause));
        let advice = match verdict {
            Verdict::Steady => Advice::Keep,
            _ if verdict == Verdict::Shifted || !step.learn => {
                Advice::Provisional(self.unlight(step.level(), frame, background))
            }
            Verdict::Rebuild => Advice::Rebuild,
            _ => {
                let at_once = verdict != Verdict::Settled { at_once: false };
                Advice::Relight { lit: self.settle(step.level(), verdict, [frame, background], objects), at_once }
            }
        };
        (advice, cause)
    }

    pub fn bytes(&self) -> usize {
        let pictures = self.remembered.iter().map(|light| &light.picture).chain(&self.picture);
        pictures.map(PictureBuf::bytes).sum::<usize>() + size_of_val(self.objects.words())
    }

    fn judge(
        &mut self,
        frame: &Picture,
        background: &Picture,
        objects: &BitMask,
        step: &Step,
    ) -> (Verdict, Option<Cause>) {
        let thumbnails = &mut self.thumbnails;
        if !self.watch.is_shifting() {
            self.objects.copy_from(objects);
        }
        thumbnails.look(frame, &self.objects, step);
        self.fitted.0 = (self.fitted.0 + step.seconds).min(REFIT_SECONDS);
        let (is_overdue, is_calm) = (self.fitted.0 == REFIT_SECONDS, self.watch.is_calm());
        if is_calm && !is_overdue && thumbnails.share_changed() < self.fitted.1 + FIT_SHARE / 2.0 {
            return (Verdict::Steady, None);
        }
        // The model drifts by itself, so a change is checked against its background of now.
        thumbnails.refer_to(step.level(), background);
        self.fitted = (0.0, thumbnails.share_changed());
        if is_calm && self.fitted.1 <= FIT_SHARE {
            return (Verdict::Steady, None);
        }
        let (verdict, cause) = self.watch.decide(&thumbnails.explain(step.level()), step.seconds);
        if verdict != Verdict::Steady {
            self.fitted.0 = REFIT_SECONDS;
        }
        (verdict, cause)
    }

    /// The index of the remembered light that the frame is in.
    fn recall(&mut self, level: Level) -> Option<usize> {
        let distances = self.remembered.iter().map(|light| self.thumbnails.distance_to(level, &light.thumbnail));
        let matches = distances.enumerate().filter_map(|(index, distance)| Some((index, distance?)));
        matches.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    /// The background in the frame's light: as it was seen in a `known` one, or else as fitted.
    fn light_background(&mut self, level: Level, background: &Picture, known: Option<usize>) -> &mut PictureBuf {
        let lit = self.picture.get_or_insert_with(|| background.into());
        match known {
            Some(index) => lit.copy_from(&self.remembered[index].picture.view()),
            None => self.thumbnails.light.apply_to_picture(level, background, lit),
        }
        lit
    }

    fn unlight(&mut self, level: Level, frame: &Picture, background: &Picture) -> Picture<'_> {
        let known = self.recall(level);
        let out = self.light_background(level, background, known);
        for ((lit, frame), background) in out.planes_mut().into_iter().zip(frame.planes()).zip(background.planes()) {
            vectorised!(level, {
                for (y, lit) in lit.chunks_exact_mut(frame.size().width).enumerate() {
                    for ((lit, &now), &before) in lit.iter_mut().zip(frame.row(y)).zip(background.row(y)) {
                        *lit = lifted(now, *lit, before);
                    }
                }
            });
        }
        out.view()
    }

    /// The background to go on with. `latest` holds the objects of the last frame.
    fn settle(
        &mut self,
        level: Level,
        verdict: Verdict,
        [frame, background]: [&Picture; 2],
        latest: &BitMask,
    ) -> Picture<'_> {
        if verdict == (Verdict::Settled { at_once: false }) {
            return self.light_background(level, background, None).view();
        }
        let known = self.recall(level);
        self.light_background(level, background, known);
        let is_fresh = known.is_some_and(|index| self.remembered.remove(index).age < FRESH_SECONDS);
        self.remembered.drain(..self.remembered.len().saturating_sub(LIGHTS_REMEMBERED - 1));
        let thumbnail = self.thumbnails.reference.clone();
        self.remembered.push(Remembered { picture: background.into(), thumbnail, age: 0.0 });
        if verdict == Verdict::Replace {
            self.objects.clear()
        } else {
            self.widen_objects(level, latest)
        }
        let lit = self.picture.get_or_insert_with(|| background.into());
        if !is_fresh {
            // Only the frame knows the new light exactly. The estimate is for what objects hide.
            lit.copy_outside(frame, &self.objects, 1, 0..frame.size().height);
        }
        lit.view()
    }

    /// Widens the objects from before the change to where they may be by now.
    fn widen_objects(&mut self, level: Level, latest: &BitMask) {
        let (mut cleaner, mut near) = (Cleaner::new(latest.size()), self.objects.clone());
        let margin = latest.size().height.div_ceil(60);
        cleaner.dilate(level, &mut near, 2 * margin);
        near.intersect(latest);
        self.objects.add(if latest.share() < WELL_EXPLAINED_SHARE { latest } else { &near });
        self.thumbnails.mark_moving(level, &mut near);
        self.objects.add(&near);
        cleaner.dilate(level, &mut self.objects, margin);
    }
}
