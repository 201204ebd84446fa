//! Finds labelled clips, and replays one against its truth.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use super::labels::Labels;
use crate::capture::{Capture, Options, Source, Stop};
use crate::frame::{BitMask, Size};
use crate::pipeline::{Pipeline, Settings};
use crate::score::{Counts, EventCounts, EventScorer};
use crate::workers::Workers;

/// Deep enough for CDnet's archive: dataset, category, video.
const SEARCH_DEPTH: usize = 3;

/// How one model did on one clip.
#[derive(Clone)]
pub struct Tally {
    pub pixels: Counts,
    /// None where the truth leaves frames out.
    pub events: Option<EventCounts>,
}

pub struct LabelledClip {
    pub folder: PathBuf,
    input: PathBuf,
    truth: PathBuf,
}

impl LabelledClip {
    /// The clip that `folder` is, or else those under it, in order of name.
    pub fn find(folder: &Path) -> Result<Vec<Self>> {
        let mut clips = Vec::new();
        Self::search(folder, SEARCH_DEPTH, &mut clips)?;
        let expected = "input.* or the folder input, beside truth.mkv or the folder groundtruth";
        ensure!(!clips.is_empty(), "{}: no labelled clip here, expected {expected}", folder.display());
        Ok(clips)
    }

    fn search(folder: &Path, depth: usize, clips: &mut Vec<Self>) -> Result<()> {
        let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.with_context(|| folder.display().to_string())?;
        entries.sort();
        if let Some(truth) =
            ["truth.mkv", "groundtruth", "truth"].iter().map(|name| folder.join(name)).find(|path| path.exists())
        {
            entries.retain(|path| path.file_stem().is_some_and(|stem| stem == "input"));
            let [input] = entries.as_slice() else {
                bail!("{}: {} entries are named input, expected one", folder.display(), entries.len());
            };
            clips.push(Self { folder: folder.into(), input: input.clone(), truth });
        } else if depth > 0 {
            entries.iter().filter(|path| path.is_dir()).try_for_each(|path| Self::search(path, depth - 1, clips))?;
        }
        Ok(())
    }

    pub fn name(&self) -> String {
        let whole = self.folder.canonicalize().unwrap_or_default();
        self.folder.file_name().or(whole.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The folder that holds it. CDnet has one for each category.
    pub fn category(&self) -> PathBuf {
        self.folder.canonicalize().ok().and_then(|whole| Some(whole.parent()?.into())).unwrap_or_default()
    }

    /// One tally for each of `settings`. `fps` is the rate of a folder of images.
    pub fn score(&self, settings: &[Settings], fps: f64, progress: &ProgressBar) -> Result<Vec<Tally>> {
        let (scored, mut region) = (self.scored_frames()?, self.region()?);
        let options = Options { fps: self.input.is_dir().then_some(fps), ..Options::default() };
        let mut input =
            Capture::open(&Source::Path(self.input.clone()), &options, &Stop::default()).context("input")?;
        let mut labels = Labels::open(&self.truth, &self.input).context("truth")?;
        let (last_truth, follows_events) = (labels.last_frame(), !labels.has_gaps());
        progress.inc_length(last_truth.or(input.info().frames).unwrap_or(0));
        let start = |settings: &Settings| {
            (Pipeline::new(settings.clone(), Workers::default()), Counts::default(), EventScorer::default())
        };
        let (mut runs, mut has_scored): (Vec<_>, _) = (settings.iter().map(start).collect(), false);
        for number in 1..=last_truth.unwrap_or(u64::MAX).min(*scored.end()) {
            let (frame, truth) = (input.read().context("input")?, labels.read(number).context("truth")?);
            let frame = match (frame, truth.is_some() || last_truth.is_some()) {
                (Some(frame), true) => frame,
                (None, false) => break,
                (None, true) => bail!("the input ends after {} frames, but the truth goes on", number - 1),
                (Some(_), false) => bail!("the truth ends after {} frames, but the input goes on", number - 1),
            };
            let (picture, mut truth) = (frame.picture(), truth.filter(|_| scored.contains(&number)));
            let size = picture.size();
            if let Some(misfit) = region.take_if(|region| region.size() != size) {
                tracing::warn!("{}: ROI.bmp is {}, not {size}, so it is not used", self.name(), misfit.size());
            }
            if let Some(truth) = &mut truth {
                ensure!(truth.size() == size, "frame {number} is {size}, but its truth is {}", truth.size());
                region.iter().for_each(|region| truth.confine(region));
                has_scored = true;
            }
            for (pipeline, pixels, events) in &mut runs {
                let detection = pipeline.process(&picture, frame.stamp)?;
                if let Some(truth) = &truth {
                    pixels.add(&detection.masks.foreground, truth);
                    events.add(detection, truth);
                }
            }
            progress.inc(1);
        }
        ensure!(has_scored, "scoring starts at frame {}, but no truth is left by then", scored.start());
        if let Some(doubt) = labels.census().check().context("truth")? {
            tracing::warn!("{}: {doubt}", self.name());
        }
        let tally = |(_, pixels, events): (_, _, EventScorer)| Tally {
            pixels,
            events: follows_events.then_some(events.counts),
        };
        Ok(runs.into_iter().map(tally).collect())
    }

    /// Counting from 1.
    fn scored_frames(&self) -> Result<RangeInclusive<u64>> {
        let path = self.folder.join("temporalROI.txt");
        if !path.exists() {
            return Ok(1..=u64::MAX);
        }
        let text = std::fs::read_to_string(path).context("temporalROI.txt")?;
        let numbers: Result<Vec<u64>, _> =
            text.trim_start_matches('\u{feff}').split_whitespace().map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[first, last]) if first <= last => Ok(first..=last),
            _ => bail!("temporalROI.txt: expected the first and the last scored frame, such as \"470 1700\""),
        }
    }

    fn region(&self) -> Result<Option<BitMask>> {
        let path = self.folder.join("ROI.bmp");
        let picture = path.exists().then(|| image::open(path)).transpose().context("ROI.bmp")?;
        Ok(picture.map(image::DynamicImage::into_luma8).map(|grey| {
            let size = Size::new(grey.width() as usize, grey.height() as usize);
            BitMask::from_fn(size, |x, y| grey.get_pixel(x as u32, y as u32).0[0] > 0)
        }))
    }
}
