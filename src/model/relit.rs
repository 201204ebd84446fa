//! Carries any model through changes of light, by handing it its own background under the new light.

use fearless_simd::Level;

use super::{Background, Model, ModelError, Segmentation, Step};
use crate::frame::{BitMask, Picture, PictureBuf};
use crate::lighting::{Lighting, Verdict};
use crate::mask::Cleaner;
use crate::raster::Colour;

/// Builds the model anew.
type Builder = Box<dyn Fn(&Picture) -> Result<Box<dyn Model>, ModelError> + Send>;

/// A model that follows the light.
pub struct Relit {
    model: Box<dyn Model>,
    build: Builder,
    lighting: Lighting,
    /// The background from before a change that has not settled, so that a flash leaves no trace.
    anchor: Option<Background>,
    /// The objects from before that change: a mask made in half-explained light holds more than objects.
    objects: BitMask,
    remembered: Option<Remembered>,
    /// Stream seconds since the reference was last taken from the model.
    reference_age: f32,
}

/// The background in the light before the last switch.
struct Remembered {
    picture: PictureBuf,
    thumbnail: Colour,
    /// In stream seconds, up to [`FRESH_SECONDS`].
    age: f32,
}

/// For this long, little is likely to have come or gone since a background was remembered.
const FRESH_SECONDS: f32 = 60.0;
/// The model drifts by itself, so a change is checked against a recent reference. Taking it may read this many pixels
/// a second.
const REFERENCE_PIXEL_RATE: f32 = 400_000.0;

/// A mask this empty in the new light holds objects, and not errors of the estimate.
const WELL_EXPLAINED_SHARE: f32 = 0.01;

impl Relit {
    pub fn new(first: &Picture, build: Builder) -> Result<Self, ModelError> {
        Ok(Self {
            model: build(first)?,
            build,
            lighting: Lighting::new(first),
            anchor: None,
            objects: BitMask::new(first.size()),
            remembered: None,
            reference_age: 0.0,
        })
    }

    fn current_background(&self, picture: &Picture) -> Background {
        let mut background = Background::new(picture.size(), picture.range());
        self.model.background(&mut background);
        background
    }

    fn refer_to(&mut self, level: Level, background: &Background) {
        self.lighting.thumbnails.refer_to(level, &background.picture.view());
        self.reference_age = 0.0;
    }

    fn settle(&mut self, level: Level, background: &Background) {
        self.model.adopt(background);
        self.refer_to(level, background);
    }

    fn follow_light(&mut self, picture: &Picture, step: &Step, out: &mut Segmentation) -> Result<(), ModelError> {
        let level = step.workers.level();
        if self.anchor.is_none() {
            self.objects.copy_from(&out.foreground);
        }
        self.lighting.thumbnails.look(level, picture, &self.objects);
        let stale = picture.size().area() as f32 / REFERENCE_PIXEL_RATE;
        self.reference_age = (self.reference_age + step.seconds).min(stale);
        if let Some(remembered) = &mut self.remembered {
            remembered.age = (remembered.age + step.seconds).min(FRESH_SECONDS);
        }
        let changed = self.lighting.looks_changed();
        if changed && self.anchor.is_none() && self.reference_age == stale {
            self.refer_to(level, &self.current_background(picture));
        }
        let verdict = self.lighting.decide(level, step.seconds, changed);
        match verdict {
            Verdict::Steady => self.anchor.take().iter().for_each(|anchor| self.model.adopt(anchor)),
            Verdict::Shifted => {
                let anchor = self.anchor.take().unwrap_or_else(|| self.current_background(picture));
                let mut lit = anchor.clone();
                match self.remembered.as_ref().filter(|known| self.lighting.thumbnails.resembles(&known.thumbnail)) {
                    Some(known) => lit.picture.copy_from(&known.picture.view()),
                    None => self.relight(level, &mut lit),
                }
                self.model.adopt(&lit);
                self.anchor = Some(anchor);
            }
            Verdict::Settled { at_once: false } => {
                let mut lit = self.anchor.take().unwrap_or_else(|| self.current_background(picture));
                self.relight(level, &mut lit);
                self.settle(level, &lit);
            }
            Verdict::Settled { at_once: true } | Verdict::Replace => {
                let mut lit = self.anchor.take().unwrap_or_else(|| self.current_background(picture));
                let leaving = Remembered {
                    picture: lit.picture.clone(),
                    thumbnail: self.lighting.thumbnails.reference().clone(),
                    age: 0.0,
                };
                let known = self
                    .remembered
                    .replace(leaving)
                    .filter(|known| self.lighting.thumbnails.resembles(&known.thumbnail));
                let is_fresh = known.as_ref().is_some_and(|known| known.age < FRESH_SECONDS);
                match known {
                    Some(known) => lit.picture = known.picture,
                    // The frame takes the place of all of it below.
                    None if verdict == Verdict::Replace => {}
                    None => self.relight(level, &mut lit),
                }
                if !is_fresh {
                    // Only the frame knows the new light exactly. The estimate is for what objects hide.
                    if verdict == Verdict::Replace {
                        self.objects.clear()
                    } else {
                        self.keep_objects(&out.foreground)
                    }
                    lit.picture.copy_outside(picture, &self.objects, 0..picture.size().height);
                }
                self.settle(level, &lit);
            }
            Verdict::Rebuild => {
                (self.model, self.anchor) = ((self.build)(picture)?, None);
                self.lighting.thumbnails.refer_to(level, picture);
                out.foreground.clear();
            }
        }
        out.scene_change = self.lighting.scene_change();
        Ok(())
    }

    /// Widens the objects from before the change to where they may be by now.
    fn keep_objects(&mut self, latest: &BitMask) {
        let (mut cleaner, mut near) = (Cleaner::new(latest.size()), self.objects.clone());
        let margin = latest.size().height.div_ceil(60);
        cleaner.dilate(&mut near, 2 * margin);
        near.intersect(latest);
        self.objects.add(if latest.share() < WELL_EXPLAINED_SHARE { latest } else { &near });
        self.lighting.thumbnails.mark_moving(&mut self.objects);
        cleaner.dilate(&mut self.objects, margin);
    }

    fn relight(&mut self, level: Level, background: &mut Background) {
        let (size, black) = (background.picture.size(), f32::from(background.picture.view().range().black()));
        let (zoom, chroma_width) = (self.lighting.thumbnails.cell(), size.chroma().width);
        let [luma, u, v] = background.picture.planes_mut();
        let mut rows = [(); 3].map(|()| vec![0.0; size.width]);
        for (y, luma) in luma.chunks_exact_mut(size.width).enumerate() {
            let mut chroma = [&mut *u, &mut *v].map(|plane| &mut plane[y / 2 * chroma_width..][..chroma_width]);
            rows[0].iter_mut().zip(&*luma).for_each(|(value, &byte)| *value = f32::from(byte) - black);
            for (row, bytes) in rows[1..].iter_mut().zip(&chroma) {
                row.chunks_mut(2).zip(&**bytes).for_each(|(pair, &byte)| pair.fill(f32::from(byte) - 128.0));
            }
            self.lighting.thumbnails.light().apply_row(level, y, zoom, rows.each_mut().map(Vec::as_mut_slice));
            luma.iter_mut().zip(&rows[0]).for_each(|(byte, value)| *byte = (value + black + 0.5) as u8);
            // Two rows share their chroma, so only the second may overwrite it.
            if y % 2 == 1 || y + 1 == size.height {
                for (bytes, row) in chroma.iter_mut().zip(&rows[1..]) {
                    bytes.iter_mut().zip(row.iter().step_by(2)).for_each(|(byte, value)| *byte = (value + 128.5) as u8);
                }
            }
        }
    }
}

impl Model for Relit {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        self.follow_light(picture, step, out)?;
        step.laps.lap("lighting");
        self.model.segment(picture, step, out)
    }

    fn background(&self, out: &mut Background) {
        self.model.background(out);
    }

    fn adopt(&mut self, background: &Background) {
        self.anchor = None;
        self.settle(Level::new(), background);
    }

    fn state_bytes(&self) -> usize {
        let remembered = self.remembered.as_ref().map_or(0, |remembered| remembered.picture.bytes());
        self.model.state_bytes() + remembered + size_of_val(self.objects.words())
    }
}
