//! The findings as a table for people, and as CSV and JSON for programs.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::search::{Findings, FoundVisit};
use crate::publish::files::{self, WriteError};

const COLUMNS: [&str; 8] = ["file", "start", "end", "objects", "zones", "crossings", "clip", "picture"];
/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Finds out before the scan whether its result can be written.
pub fn try_writing(path: &Path) -> Result<(), WriteError> {
    files::try_writing(path).map_err(|source| WriteError { path: path.into(), source })
}

pub fn save(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let Some(path) = path else { return Ok(()) };
    let written = files::create_file(path).map(BufWriter::new).and_then(|mut out| write(&mut out).and(out.flush()));
    Ok(written.map_err(|source| WriteError { path: path.into(), source })?)
}

pub fn csv(findings: &[Findings], out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(COLUMNS)?;
    for Findings { file, visits, .. } in findings {
        for visit @ FoundVisit { summary, clip, picture, .. } in visits {
            let [start, end] = [summary.start, summary.end].map(|seconds| format!("{seconds:.3}"));
            let [zones, crossings] = [zones(visit), crossings(visit)].map(|text| shield(text, "'"));
            let [clip, picture] = [clip, picture].map(|path| path.as_deref().map(path_cell).unwrap_or_default());
            let objects = summary.objects.len().to_string();
            table.write_record([path_cell(file), start, end, objects, zones, crossings, clip, picture])?;
        }
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}

/// With `./` in front, it stays text in a spreadsheet and is still a path. A name without letters would be read as a
/// number or a date.
fn path_cell(path: &Path) -> String {
    let text = path.to_string_lossy().into_owned();
    let has_extension = path.extension().is_some_and(|end| end.to_string_lossy().contains(char::is_alphabetic));
    if has_extension || text.starts_with(['.', '/']) { shield(text, "./") } else { format!("./{text}") }
}

fn shield(text: String, prefix: &str) -> String {
    let is_risky = text.starts_with(|first: char| FORMULA_STARTS.contains(&first) || first.is_whitespace());
    if is_risky { format!("{prefix}{text}") } else { text }
}

pub fn json(findings: &[Findings], out: &mut dyn Write) -> io::Result<()> {
    let visit = |FoundVisit { summary, crossings, clip, picture }: &FoundVisit| {
        let [clip, picture] =
            [clip, picture].map(|path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string()));
        json!({
            "start": summary.start, "end": summary.end, "objects": summary.objects.len(), "zones": summary.zones,
            "crossings": crossings, "best_frame": summary.best_frame, "clip": clip, "picture": picture,
        })
    };
    let file = |findings: &Findings| {
        json!({
            "file": findings.file.to_string_lossy(), "status": status(findings), "seconds": findings.seconds,
            "problems": findings.problems, "visits": findings.visits.iter().map(visit).collect::<Vec<_>>(),
        })
    };
    serde_json::to_writer_pretty(&mut *out, &findings.iter().map(file).collect::<Vec<_>>())?;
    writeln!(out)
}

fn status(findings: &Findings) -> &'static str {
    match (findings.is_whole, findings.visits.is_empty()) {
        (false, _) => "incomplete",
        (true, true) => "quiet",
        (true, false) => "visited",
    }
}

pub fn table(findings: &[Findings], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{:>10}  {:>10}  File", "Start", "End")?;
    for each in findings {
        let name = printable(&each.file);
        for visit in &each.visits {
            let details = [zones(visit), crossings(visit)].into_iter().filter(|text| !text.is_empty());
            let details: String = details.map(|text| format!("  ({})", text.escape_debug())).collect();
            writeln!(out, "{:>10}  {:>10}  {name}{details}", clock(visit.summary.start), clock(visit.summary.end))?;
        }
        if !each.is_whole || each.visits.is_empty() {
            writeln!(out, "{:>22}  {name}", status(each))?;
        }
    }
    let count = |wanted| findings.iter().filter(|each| status(each) == wanted).count();
    let visits: usize = findings.iter().map(|each| each.visits.len()).sum();
    let totals = ["visited", "quiet", "incomplete"].map(|status| (count(status), status));
    let totals: Vec<_> =
        totals.iter().filter(|(count, _)| *count > 0).map(|(n, status)| format!("{n} {status}")).collect();
    writeln!(out, "\nVisits: {visits}. Files: {}.", totals.join(", "))
}

/// A name that can neither break its line nor steer the terminal.
pub fn printable(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "\u{FFFD}")
}

fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}:{:02}.{}", tenths / 36_000, tenths / 600 % 60, tenths / 10 % 60, tenths % 10)
}

fn zones(visit: &FoundVisit) -> String {
    visit.summary.zones.iter().map(|stay| &*stay.name).collect::<Vec<_>>().join(", ")
}

fn crossings(visit: &FoundVisit) -> String {
    let each = visit
        .crossings
        .iter()
        .flat_map(|(line, counts)| counts.iter().map(move |(direction, count)| format!("{line} {count} {direction}")));
    each.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text_in_a_spreadsheet_and_leads_to_the_same_file() {
        for risky in ["=1+1.mp4", "-a.mp4", "+a/b.mp4", "@x.mp4", "\t=1.mp4", "2024-01-05", "1e5", "12.264"] {
            assert_eq!(path_cell(Path::new(risky)), format!("./{risky}"));
        }
        for plain in ["001.mp4", "card/=1.mp4", "/=1", "../7"] {
            assert_eq!(path_cell(Path::new(plain)), plain);
        }
    }

    #[test]
    fn times_carry_over_when_they_are_rounded() {
        assert_eq!([0.0, 59.96, 3725.31].map(clock), ["0:00:00.0", "0:01:00.0", "1:02:05.3"]);
    }
}
