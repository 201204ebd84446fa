//! What a whole recording came to.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Instant;

use crate::cli::spells::Blindness;
use crate::events::{Direction, Event, EventKind, Line};
use crate::frame::Size;
use crate::pipeline::{Detection, Settings};

const MOST_VISITS_NAMED: usize = 20;

#[derive(Default)]
pub struct Summary {
    pub frames: u64,
    pub blind: Blindness,
    size: Option<Size>,
    seconds: f64,
    total_share: f64,
    peak_share: f32,
    motions: usize,
    scene_changes: usize,
    visits: usize,
    first_visits: Vec<String>,
    crossings: BTreeMap<(String, Direction), usize>,
}

impl Summary {
    pub fn add(&mut self, detection: &Detection) {
        let share = detection.masks.foreground.share();
        self.size.get_or_insert(detection.masks.foreground.size());
        self.frames += 1;
        self.blind.add(detection.stamp);
        self.seconds = detection.stamp.time;
        self.total_share += f64::from(share);
        self.peak_share = self.peak_share.max(share);
        self.count(&detection.events);
    }

    pub fn count(&mut self, events: &[Event]) {
        for event in events.iter().filter(|event| event.zone.is_none()) {
            match &event.kind {
                EventKind::MotionStart { .. } => self.motions += 1,
                EventKind::SceneChange { .. } => self.scene_changes += 1,
                EventKind::VisitEnd(visit) => {
                    self.visits += 1;
                    self.first_visits.push(format!("{:.1} to {:.1} s", visit.start, visit.end));
                    self.first_visits.truncate(MOST_VISITS_NAMED);
                }
                EventKind::LineCrossed { line, direction, .. } => {
                    *self.crossings.entry((line.clone(), *direction)).or_default() += 1;
                }
                _ => {}
            }
        }
    }

    pub fn print(&self, settings: &Settings, started: Instant, out: &mut impl Write) -> io::Result<()> {
        let (frames, taken) = (self.frames as f64, started.elapsed().as_secs_f64());
        let (mean, peak) = (100.0 * self.total_share / frames, 100.0 * self.peak_share);
        let size = self.size.unwrap_or_default();
        writeln!(out, "video       {} frames of {size}, {:.1} s", self.frames, self.seconds)?;
        if let Some(blindness) = self.blind.describe() {
            writeln!(out, "blind       {blindness}")?;
        }
        writeln!(out, "model       {}", settings.model.kind)?;
        writeln!(out, "foreground  {mean:.1} % of the picture on average, {peak:.1} % at most")?;
        writeln!(out, "events      {} of motion, {} of scene change", self.motions, self.scene_changes)?;
        let colon = if self.visits > 0 { ": " } else { "" };
        let more = if self.visits > MOST_VISITS_NAMED { ", ..." } else { "" };
        writeln!(out, "visits      {}{colon}{}{more}", self.visits, self.first_visits.join(", "))?;
        for line in &settings.lines {
            writeln!(out, "line        {}: {}", line.name, self.counts(line).join(", "))?;
        }
        writeln!(out, "speed       {:.0} frames a second, {taken:.2} s in all", frames / taken)
    }

    fn counts(&self, line: &Line) -> [String; 2] {
        let count = |direction| self.crossings.get(&(line.name.clone(), direction)).unwrap_or(&0);
        line.directions().map(|direction| format!("{} {direction}", count(direction)))
    }
}
