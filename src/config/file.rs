//! The text of a configuration, and the file that it came from.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::daemon::Config;
use super::edit::{self, Edit};
use super::error::{ChangeError, ConfigError, FileError};
use super::text::{check_size, read_text};
use crate::capture::Source;
use crate::disk;

/// It has no `Debug`, because the text holds passwords.
#[derive(Clone)]
pub struct ConfigFile {
    /// `None` when the text lives in memory alone.
    path: Option<PathBuf>,
    text: String,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, FileError> {
        ConfigFile::read(path)?.parse()
    }

    /// For commands that are given their video, so that a camera needs no source. It then has [`Source::Stdin`].
    pub fn load_for_recordings(path: &Path) -> Result<Self, FileError> {
        ConfigFile::read(path)?.parse_with(Some(Source::Stdin))
    }
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let path_buf = Some(path.into());
        match read_text(path) {
            Ok(text) => Ok(Self { path: path_buf, text }),
            Err(error) => {
                Err(FileError { path: path_buf, error: ConfigError { line: None, problem: error.to_string() } })
            }
        }
    }

    pub fn in_memory(text: String) -> Self {
        Self { path: None, text }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn parse(&self) -> Result<Config, FileError> {
        self.parse_with(None)
    }

    fn parse_with(&self, usual_source: Option<Source>) -> Result<Config, FileError> {
        let folder = self.path().and_then(Path::parent).unwrap_or(Path::new(""));
        Config::parse_with(&self.text, folder, usual_source)
            .map_err(|error| FileError { path: self.path.clone(), error })
    }

    /// The file as it is now.
    pub fn reread(&self) -> Result<Self, FileError> {
        self.path().map_or_else(|| Ok(self.clone()), Self::read)
    }

    /// The text after `edit`, which has not been checked or saved.
    pub fn edited(&self, edit: &Edit) -> Result<Self, ChangeError> {
        let text = edit::apply(&self.text, edit).map_err(ChangeError::Invalid)?;
        check_size(text.len()).map_err(|error| ChangeError::Invalid(error.to_string()))?;
        Ok(Self { path: self.path.clone(), text })
    }

    /// Writes the file, provided that it still holds the text of `before`. One that gains a secret is closed to others.
    pub fn save_over(&self, before: &Self, gains_secret: bool) -> Result<(), ChangeError> {
        let Some(path) = self.path() else { return Ok(()) };
        let save = || {
            // A link stays a link.
            let target = fs::canonicalize(path)?;
            let mode = fs::metadata(&target)?.mode() & if gains_secret { 0o770 } else { 0o777 };
            // Replacing a file asks only for the folder's permission, but a read-only file is meant to stay as it is.
            File::options().append(true).open(&target)?;
            disk::replace_if(&target, self.text.as_bytes(), mode, || Ok(read_text(&target)? == before.text))
        };
        match save() {
            Ok(true) => Ok(()),
            Ok(false) => Err(ChangeError::Conflict(format!("{} was changed by hand; reload it first", path.display()))),
            Err(error) => Err(ChangeError::Failed(format!("cannot save {}: {}", path.display(), with_remedy(&error)))),
        }
    }
}

fn with_remedy(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "bgsubd may not write there; let its user write the file and its folder, or edit the file by hand".into()
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full; make room and try again".into(),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_needs_no_source_only_for_recordings() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "[[camera]]\nname = 'porch'\nsensitivity = 70\n").unwrap();
        assert_eq!(Config::load_for_recordings(file.path()).unwrap().cameras[0].settings.sensitivity, 70.0);
        assert_eq!(Config::load(file.path()).unwrap_err().error.problem, "camera.source is missing");
    }

    #[test]
    fn an_edit_by_hand_while_the_new_text_is_being_written_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (path, draft) = (folder.path().join("a.toml"), folder.path().join("a.toml.new"));
        // A pipe in the file's place shows the moment at which the file is compared.
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, 0o600.into()).unwrap();
        let mut editor = File::options().read(true).write(true).open(&path).unwrap();
        let [before, after] =
            ["# before", "# after"].map(|text| ConfigFile { path: Some(path.clone()), text: text.into() });
        let saving = std::thread::spawn(move || after.save_over(&before, false));
        let has_draft = (0..6000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            fs::read(&draft).is_ok_and(|text| text == b"# after")
        });
        assert!(has_draft, "the file is compared before the slow part");
        // The write is larger than the pipe, so it ends only once the comparison reads.
        io::Write::write_all(&mut editor, &[b'#'; 2 << 20]).unwrap();
        drop(editor);
        assert!(matches!(saving.join().unwrap(), Err(ChangeError::Conflict(_))));
        assert!(!draft.exists() && !path.is_file());
    }
}
