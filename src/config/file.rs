//! The text of a configuration, and the file that it came from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Config, ConfigError, edit};
use crate::publish::disk;
use crate::publish::http::{AdminError, Edit};

pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// What is wrong with a configuration file.
#[derive(Debug, thiserror::Error)]
#[error("{}{error}", path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default())]
pub struct FileError {
    pub path: Option<PathBuf>,
    pub error: ConfigError,
}

/// It has no `Debug`, because the text holds passwords.
#[derive(Clone)]
pub struct ConfigFile {
    /// `None` when the text lives in memory alone.
    path: Option<PathBuf>,
    text: String,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        match read_text(path) {
            Ok(text) => Ok(Self { path: Some(path.into()), text }),
            Err(error) => Err(FileError { path: Some(path.into()), error: ConfigError::new(error) }),
        }
    }

    pub fn in_memory(text: String) -> Self {
        Self { path: None, text }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn parse(&self) -> Result<Config, FileError> {
        let folder = self.path().and_then(Path::parent).unwrap_or(Path::new(""));
        Config::parse(&self.text, folder).map_err(|error| FileError { path: self.path.clone(), error })
    }

    /// The file as it is now.
    pub fn reread(&self) -> Result<Self, FileError> {
        self.path().map_or_else(|| Ok(self.clone()), Self::read)
    }

    /// The text after `edit`, which has not been checked or saved.
    pub fn edited(&self, edit: &Edit) -> Result<Self, AdminError> {
        let text = edit::apply(&self.text, edit).map_err(AdminError::Invalid)?;
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(AdminError::Invalid(too_large()));
        }
        Ok(Self { path: self.path.clone(), text })
    }

    /// Writes the file, provided that it still holds the text of `before`. One that gains a secret is closed to others.
    pub fn save_over(&self, before: &Self, gains_secret: bool) -> Result<(), AdminError> {
        let Some(path) = self.path() else { return Ok(()) };
        let failed = |error| AdminError::Failed(format!("cannot save {}: {error}", path.display()));
        // A link stays a link.
        let target = fs::canonicalize(path).map_err(failed)?;
        let mode = fs::metadata(&target).map_err(failed)?.mode() & if gains_secret { 0o770 } else { 0o777 };
        // Replacing a file asks only for the folder's permission, but a read-only file is meant to stay as it is.
        File::options().append(true).open(&target).map_err(failed)?;
        if read_text(&target).map_err(failed)? != before.text {
            return Err(AdminError::Conflict(format!("{} was changed by hand; reload it first", path.display())));
        }
        disk::replace(&target, self.text.as_bytes(), mode).map_err(failed)
    }
}

fn too_large() -> String {
    format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(too_large()));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line}: the text is not UTF-8; save the file in that encoding"))
    })
}
