//! Where results may be written: never over an input, and over an earlier result only when asked.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;

use super::inputs::Recording;
use crate::cli::UsageError;
use crate::publish::files::{FileIdentity, is_stdout};

/// Between a recording's name and the number of its visit.
const INFIX: &str = "_visit";
/// Leaves room for the rest within the 255 bytes of a file name.
const MAX_STEM_BYTES: usize = 200;

pub struct Guard {
    /// Inputs, and the outputs that have been claimed.
    taken: HashSet<FileIdentity>,
    may_replace: bool,
}

impl Guard {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a Path>, may_replace: bool) -> Self {
        Self { taken: inputs.map(FileIdentity::of).collect(), may_replace }
    }

    pub fn claim(&mut self, option: &str, path: &Path) -> Result<(), UsageError> {
        let found = path.metadata().ok();
        if is_stdout(path) || found.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(());
        }
        let name = path.display();
        if !self.taken.insert(FileIdentity::of(path)) {
            Err(UsageError(format!("{option} would overwrite {name}, which is an input or another output")))
        } else if !self.may_replace && found.is_some_and(|found| found.len() > 0) {
            Err(UsageError(format!("{option} would overwrite {name}: give another name, or --overwrite")))
        } else {
            Ok(())
        }
    }
}

/// The folder of clips and best frames, in which each recording has a name of its own.
pub struct ClipShelf {
    folder: PathBuf,
    stems: HashMap<PathBuf, String>,
    /// What an earlier scan left for each stem, to be replaced.
    earlier: HashMap<String, Vec<PathBuf>>,
}

impl ClipShelf {
    /// Refuses before any time is spent, if the folder has results under these recordings' names.
    pub fn open(folder: &Path, recordings: &[Recording], mut guard: Guard) -> anyhow::Result<Self> {
        let stems = stems(recordings.iter().map(|recording| &*recording.path));
        let mut earlier: HashMap<_, _> = stems.values().map(|stem| (stem.clone(), Vec::new())).collect();
        let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>());
        for entry in entries.with_context(|| format!("cannot write in {}", folder.display()))? {
            if let Some(results) = entry.file_name().to_str().and_then(stem_of_result).and_then(|s| earlier.get_mut(s))
            {
                guard.claim("--clips", &entry.path())?;
                results.push(entry.path());
            }
        }
        Ok(Self { folder: folder.into(), stems, earlier })
    }

    /// Removes the results that this recording's are to replace, so that none is left over if there are fewer now.
    pub fn clear(&self, recording: &Path) -> io::Result<()> {
        self.earlier[&self.stems[recording]].iter().try_for_each(fs::remove_file)
    }

    /// For the `.mp4` or `.jpg` of a visit, counted from 1.
    pub fn path(&self, recording: &Path, visit: usize, extension: &str) -> PathBuf {
        self.folder.join(format!("{}{INFIX}{visit:03}.{extension}", self.stems[recording]))
    }
}

fn stem_of_result(name: &str) -> Option<&str> {
    let (stem, number) = name.strip_suffix(".mp4").or(name.strip_suffix(".jpg"))?.rsplit_once(INFIX)?;
    number.parse::<usize>().is_ok().then_some(stem)
}

/// Cameras number their files anew in each folder, so a name that repeats gets its folder's in front, and then a
/// number. Memory cards do not tell capitals from small letters.
fn stems<'a>(paths: impl Iterator<Item = &'a Path> + Clone) -> HashMap<PathBuf, String> {
    let own = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut counts = HashMap::<_, usize>::new();
    paths.clone().for_each(|path| *counts.entry(own(path).to_lowercase()).or_default() += 1);
    let mut taken = HashSet::new();
    let stem = |path: &Path| {
        let mut stem = match path.parent().and_then(Path::file_name) {
            Some(folder) if counts[&own(path).to_lowercase()] > 1 => format!("{}_{}", folder.display(), own(path)),
            _ => own(path),
        };
        while stem.len() > MAX_STEM_BYTES {
            stem.pop();
        }
        let mut choices = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
        (path.into(), choices.find(|choice| taken.insert(choice.to_lowercase())).expect("the choices never end"))
    };
    paths.map(stem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_recordings_share_a_stem() {
        let long = format!("{}.mp4", "é".repeat(120));
        let paths = ["card/porch.mp4", "mon/001.mp4", "tue/001.mp4", "tue/001.avi", "A.mp4", "a.mp4", &long];
        let found = stems(paths.iter().map(Path::new));
        let expected = ["porch", "mon_001", "tue_001", "tue_001_2", "A", "a_2", &"é".repeat(100)];
        assert_eq!(paths.map(|path| &*found[Path::new(path)]), expected);
    }
}
