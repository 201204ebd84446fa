//! Finds labelled clips, and replays one against its truth.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use crate::capture::{Capture, Options, Source, Stop};
use crate::frame::{BitMask, Size};
use crate::pipeline::{Pipeline, Settings};
use crate::score::{Counts, Truth};
use crate::workers::Workers;

/// Deep enough for CDnet's archive: dataset, category, video.
const SEARCH_DEPTH: usize = 3;

pub struct Clip {
    pub folder: PathBuf,
    input: PathBuf,
    truth: PathBuf,
}

impl Clip {
    /// The clip that `folder` is, or else those under it, in order of name.
    pub fn find(folder: &Path) -> Result<Vec<Self>> {
        let mut clips = Vec::new();
        Self::search(folder, SEARCH_DEPTH, &mut clips)?;
        let expected = "input.* beside truth.mkv, or the folders input and groundtruth";
        ensure!(!clips.is_empty(), "{}: no labelled clip here, expected {expected}", folder.display());
        Ok(clips)
    }

    fn search(folder: &Path, depth: usize, clips: &mut Vec<Self>) -> Result<()> {
        let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.with_context(|| folder.display().to_string())?;
        entries.sort();
        if let Some(truth) =
            ["truth.mkv", "groundtruth"].iter().map(|name| folder.join(name)).find(|path| path.exists())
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

    /// The counts for each of `settings`.
    pub fn score(&self, settings: &[Settings], options: &Options, progress: &ProgressBar) -> Result<Vec<Counts>> {
        let (scored, mut region) = (self.scored_frames()?, self.region()?);
        let open = |path: &Path| Capture::open(&Source::Path(path.into()), options, &Stop::default());
        let (mut input, mut labels) = (open(&self.input).context("input")?, open(&self.truth).context("truth")?);
        progress.inc_length(input.info().frames.unwrap_or(0));
        let mut pipelines: Vec<_> =
            settings.iter().map(|each| Pipeline::new(each.clone(), Workers::default())).collect();
        let mut counts = vec![Counts::default(); settings.len()];
        for number in 1..=*scored.end() {
            let (frame, labels) = match (input.read().context("input")?, labels.read().context("truth")?) {
                (Some(frame), Some(labels)) => (frame, labels),
                (None, None) if number > *scored.start() => break,
                (None, None) => bail!("scoring starts at frame {}, but there are {}", scored.start(), number - 1),
                (None, Some(_)) => bail!("the input ends after {} frames, but the truth goes on", number - 1),
                (Some(_), None) => bail!("the truth ends after {} frames, but the input goes on", number - 1),
            };
            let (picture, labels) = (frame.picture(), labels.picture().luma());
            let size = picture.size();
            ensure!(labels.size() == size, "frame {number} is {size}, but its truth is {}", labels.size());
            if let Some(misfit) = region.take_if(|region| region.size() != size) {
                tracing::warn!("{}: ROI.bmp is {}, not {size}, so it is not used", self.name(), misfit.size());
            }
            let mut truth = Truth::from_labels(labels);
            region.iter().for_each(|region| truth.confine(region));
            for (pipeline, counts) in pipelines.iter_mut().zip(&mut counts) {
                let detection = pipeline.process(&picture, frame.stamp)?;
                if scored.contains(&number) {
                    counts.add(&detection.masks.foreground, &truth);
                }
            }
            progress.inc(1);
        }
        Ok(counts)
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
