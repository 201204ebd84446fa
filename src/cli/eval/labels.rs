//! A clip's ground truth: a video with every frame, or numbered pictures for all or some of them.

use std::collections::VecDeque;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::capture::{Capture, Options, Source, Stop, numbered_images};
use crate::score::{LabelCensus, Truth};

pub struct Labels {
    pictures: Capture,
    /// For pictures: the frames that have yet to come, counting from 1.
    frames: Option<VecDeque<u64>>,
    census: LabelCensus,
}

impl Labels {
    pub fn open(truth: &Path, input: &Path) -> Result<Self> {
        let pictures = Capture::open(&Source::Path(truth.into()), &Options::default(), &Stop::default())?;
        let frames = truth.is_dir().then(|| labelled_frames(truth, input)).transpose()?;
        Ok(Self { pictures, frames, census: LabelCensus::default() })
    }

    /// The last frame with a truth, if that is known beforehand.
    pub fn last_frame(&self) -> Option<u64> {
        self.frames.as_ref()?.back().copied()
    }

    /// Whether frames are left out between the first truth and the last, so that events cannot be followed.
    pub fn has_gaps(&self) -> bool {
        self.frames.as_ref().is_some_and(|frames| frames.iter().zip(frames.iter().skip(1)).any(|(a, b)| a + 1 != *b))
    }

    /// The truth of `frame`, if there is one. It is asked for each frame in turn.
    pub fn read(&mut self, frame: u64) -> Result<Option<Truth>> {
        if let Some(frames) = &mut self.frames {
            if frames.front() != Some(&frame) {
                return Ok(None);
            }
            frames.pop_front();
        }
        let Some(picture) = self.pictures.read()? else { return Ok(None) };
        Ok(Some(self.census.read(picture.picture().luma())))
    }

    pub fn census(&self) -> &LabelCensus {
        &self.census
    }
}

/// The frame that each picture in the folder `truth` belongs to.
fn labelled_frames(truth: &Path, input: &Path) -> Result<VecDeque<u64>> {
    let pictures = numbered_images(truth)?;
    let inputs = input.is_dir().then(|| numbered_images(input)).transpose()?;
    if inputs.as_ref().is_some_and(|inputs| inputs.len() == pictures.len()) {
        return Ok((1..=pictures.len() as u64).collect());
    }
    let numbers = inputs.map(|inputs| inputs.iter().map(|path| number_of(path)).collect::<Result<Vec<_>>>());
    let input_numbers = numbers.transpose()?;
    let counts_from_zero = number_of(&pictures[0])? == 0;
    let mut frames = VecDeque::new();
    for picture in &pictures {
        let (number, name) = (number_of(picture)?, picture.file_name().unwrap_or_default().display());
        let frame = match input_numbers.as_ref().map(|numbers| numbers.iter().position(|&each| each == number)) {
            Some(Some(index)) => index as u64 + 1,
            Some(None) => bail!("{name}: no input picture has the number {number}"),
            None => number.saturating_add(counts_from_zero.into()),
        };
        ensure!(frames.back() < Some(&frame), "{name}: its number is out of order, expected one series");
        frames.push_back(frame);
    }
    Ok(frames)
}

/// The last number in the file's name.
fn number_of(picture: &Path) -> Result<u64> {
    let stem = picture.file_stem().unwrap_or_default().to_string_lossy();
    let digits = stem.rsplit(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty());
    digits.unwrap_or_default().parse().with_context(|| format!("{stem}: expected a frame's number"))
}
