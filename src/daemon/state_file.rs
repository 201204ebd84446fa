//! Where a camera's background is kept. Failures are logged: detection goes on without the file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::disk;
use crate::frame::{Background, BitMask, Picture};
use crate::mask::{Polygon, blank_polygons, polygon_mask};
use crate::saved::SavedState;

/// Of the file itself, of a draft that a kill has left, and of one that was set aside.
const ENDINGS: [&str; 3] = ["background", "background.new", "background.damaged"];
/// A private pixel is saved as black with this spread, by which it is known again.
const PRIVATE_SPREAD: u8 = u8::MAX;

#[derive(Clone, Debug)]
pub struct StateFile(PathBuf);

impl StateFile {
    pub fn new(state_dir: &Path, camera: &str) -> Self {
        // The checksum tells apart names that are no use as file names.
        let readable: String = camera.chars().filter(char::is_ascii_alphanumeric).collect();
        Self(state_dir.join(format!("{readable}-{:08x}.background", crc32fast::hash(camera.as_bytes()))))
    }

    /// Removes the files of all cameras but these.
    pub fn keep_only<'a>(state_dir: &Path, cameras: impl Iterator<Item = &'a str>) {
        let kept: Vec<_> = cameras.flat_map(|camera| Self::new(state_dir, camera).with_leftovers()).collect();
        let is_state = |path: &Path| {
            let Some((stem, ending)) = path.file_name().and_then(|name| name.to_str()?.split_once('.')) else {
                return false;
            };
            ENDINGS.contains(&ending) && stem.rsplit_once('-').is_some_and(|(_, checksum)| checksum.len() == 8)
        };
        let files = fs::read_dir(state_dir).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|path| is_state(path) && !kept.contains(path)).for_each(|path| remove(&path));
    }

    pub fn load(&self) -> Option<SavedState> {
        match fs::read(&self.0).map(|bytes| SavedState::decode(&bytes)) {
            Ok(Ok(state)) => return Some(state),
            Ok(Err(error)) => disk::set_aside(&self.0, error),
            Err(error) => complain("read", &self.0, &error),
        }
        None
    }

    /// Tells whether it worked.
    pub fn save(&self, mut state: SavedState, privacy: &[Polygon]) -> bool {
        blank(&mut state.background, privacy);
        let saved = disk::replace(&self.0, &state.encode(), disk::PRIVATE);
        saved.inspect_err(|error| tracing::warn!("cannot save {}: {error}", self.0.display())).is_ok()
    }

    /// Blanks what has been saved already. What cannot be blanked is removed.
    pub fn blank(&self, privacy: &[Polygon]) {
        if privacy.is_empty() {
            return;
        }
        if let Some(mut state) = self.load() {
            let before = state.clone();
            blank(&mut state.background, privacy);
            if state != before && !self.save(state, &[]) {
                self.remove();
            }
        }
        self.with_leftovers()[1..].iter().for_each(|path| remove(path));
    }

    pub fn move_to(&self, other: &Self) {
        fs::rename(&self.0, &other.0).unwrap_or_else(|error| complain("rename", &self.0, &error));
    }

    pub fn remove(&self) {
        remove(&self.0);
    }

    fn with_leftovers(&self) -> [PathBuf; 3] {
        ENDINGS.map(|ending| self.0.with_extension(ending))
    }
}

fn blank(Background { picture, spread }: &mut Background, privacy: &[Polygon]) {
    blank_polygons(picture, privacy);
    polygon_mask(privacy, picture.size()).paint(spread, picture.size().width, PRIVATE_SPREAD);
}

/// A saved background, with what was blanked taken from `first`. Black would turn into a ghost once its area is removed.
pub(super) fn completed(Background { mut picture, mut spread }: Background, first: &Picture) -> Background {
    let (size, saved) = (picture.size(), picture.view());
    if size == first.size() {
        let blanked = (saved.range().black(), PRIVATE_SPREAD);
        let private = BitMask::from_fn(size, |x, y| (saved.luma().row(y)[x], spread[y * size.width + x]) == blanked);
        private.paint(&mut spread, size.width, Background::USUAL_SPREAD);
        picture.copy_inside(first, &private);
    }
    Background { picture, spread }
}

fn remove(path: &Path) {
    fs::remove_file(path).unwrap_or_else(|error| complain("remove", path, &error));
}

fn complain(action: &str, path: &Path, error: &io::Error) {
    if error.kind() != io::ErrorKind::NotFound {
        tracing::warn!("cannot {action} {}: {error}", path.display());
    }
}
