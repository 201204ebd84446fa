//! The scores of each clip, their means, and the table of them.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;

use super::clip::{LabelledClip, Tally};
use crate::model::ModelKind;
use crate::score::{Counts, EventCounts, EventMeasures, Measures};

#[derive(Serialize)]
pub struct ModelScore {
    model: ModelKind,
    clips: Vec<ClipScore>,
    categories: Vec<CategoryScore>,
    /// Over the categories, as CDnet ranks, so that one with many clips counts no more than another.
    mean: Grades,
}

#[derive(Serialize)]
struct ClipScore {
    clip: String,
    #[serde(flatten)]
    grades: Grades,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct CategoryScore {
    category: String,
    #[serde(flatten)]
    grades: Grades,
}

/// One row of the table.
#[derive(Serialize)]
struct Grades {
    #[serde(flatten)]
    pixels: Measures,
    events: Option<EventMeasures>,
}

impl Grades {
    /// The mean of `pixels`, and the events of all `clips` together.
    fn of(pixels: impl Iterator<Item = Measures>, clips: &[(&LabelledClip, &Tally)]) -> Self {
        let mut events = None;
        for counts in clips.iter().filter_map(|(_, tally)| tally.events.as_ref()) {
            events.get_or_insert_with(EventCounts::default).add(counts);
        }
        Self { pixels: Measures::mean(&pixels.collect::<Vec<_>>()), events: events.map(|total| total.measures()) }
    }

    fn of_clips(clips: &[(&LabelledClip, &Tally)]) -> Self {
        Self::of(clips.iter().map(|(_, tally)| tally.pixels.measures()), clips)
    }

    fn cells(&self) -> [Option<String>; 8] {
        let (Self { pixels, events }, decimal) = (self, |value: f64| format!("{value:.3}"));
        [
            pixels.recall.map(decimal),
            pixels.precision.map(decimal),
            pixels.f.map(decimal),
            pixels.percent_wrong.map(decimal),
            events.map(|events| format!("{}/{}", events.visits_found, events.visits)),
            events.and_then(|events| events.median_delay).map(|seconds| format!("{seconds:.2}")),
            events.map(|events| events.false_alarms.to_string()),
            events.map(|events| events.id_switches.to_string()),
        ]
    }
}

impl ModelScore {
    pub fn new(model: ModelKind, clips: &[(&LabelledClip, &Tally)]) -> Self {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        clips.iter().for_each(|&each| folders.entry(each.0.category()).or_default().push(each));
        let categories: Vec<_> = (folders.iter())
            .map(|(folder, clips)| CategoryScore {
                category: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                grades: Grades::of_clips(clips),
            })
            .collect();
        let score = |&(clip, tally): &(&LabelledClip, &Tally)| ClipScore {
            clip: clip.name(),
            grades: Grades::of_clips(&[(clip, tally)]),
            counts: tally.pixels,
        };
        let mean = Grades::of(categories.iter().map(|category| category.grades.pixels), clips);
        Self { model, clips: clips.iter().map(score).collect(), categories, mean }
    }

    /// Means are left out where they would repeat a row.
    fn rows(&self) -> impl Iterator<Item = (String, &Grades)> {
        let clips = self.clips.iter().map(|clip| (clip.clip.clone(), &clip.grades));
        let categories = self.categories.iter().filter(|_| self.categories.len() > 1);
        let mean = (self.clips.len() > 1).then(|| ("mean".into(), &self.mean));
        clips.chain(categories.map(|each| (format!("{}/", each.category), &each.grades))).chain(mean)
    }
}

pub fn print_table(out: &mut impl Write, scores: &[ModelScore]) -> std::io::Result<()> {
    let width = scores.iter().flat_map(ModelScore::rows).map(|(name, _)| name.chars().count()).fold(4, usize::max);
    let mut print = |model: &str, name: &str, cells: [&str; 8]| {
        writeln!(out, "{model:12} {name:width$}{}", cells.map(|cell| format!("{cell:>10}")).concat())
    };
    print("model", "clip", ["recall", "precision", "F", "% wrong", "visits", "delay", "false", "switches"])?;
    for score in scores {
        for (name, grades) in score.rows() {
            print(
                &score.model.to_string(),
                &name,
                grades.cells().each_ref().map(|cell| cell.as_deref().unwrap_or("-")),
            )?;
        }
    }
    Ok(())
}
