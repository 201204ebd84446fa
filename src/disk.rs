//! Files that have to survive a power cut.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// The mode of a file that only its owner may read.
pub const PRIVATE: u32 = 0o600;

/// Writes a file so that, whenever the process or the machine stops, it holds the old bytes or the new ones.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    replace_if(path, bytes, mode, || Ok(true)).map(drop)
}

/// As [`replace`], unless `is_wanted` says no. That is asked after the slow part, just before the old bytes go.
pub fn replace_if(
    path: &Path,
    bytes: &[u8],
    mode: u32,
    is_wanted: impl FnOnce() -> io::Result<bool>,
) -> io::Result<bool> {
    // With a fixed name, drafts do not pile up when the process is killed.
    let draft = with_suffix(path, ".new");
    let _ = fs::remove_file(&draft);
    let mut file = File::options().write(true).create_new(true).mode(PRIVATE).open(&draft)?;
    if let Ok(old) = fs::metadata(path) {
        // Only root may keep another user as the owner.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
    }
    let written = file
        .set_permissions(Permissions::from_mode(mode))
        .and_then(|()| file.write_all(bytes))
        .and_then(|()| file.sync_all())
        .and_then(|()| is_wanted()?.then(|| fs::rename(&draft, path)).transpose());
    if !matches!(written, Ok(Some(()))) {
        let _ = fs::remove_file(&draft);
        return written.map(|_| false);
    }
    // The new name lasts once the folder is written too. The file is in place even if that fails.
    let _ = File::open(path.with_file_name(".")).and_then(|folder| folder.sync_all());
    Ok(true)
}

/// Moves a file that cannot be used out of the way, and says so.
pub fn set_aside(path: &Path, reason: impl Display) {
    let aside = with_suffix(path, ".damaged");
    match fs::rename(path, &aside) {
        Ok(()) => tracing::warn!("cannot use {}: {reason}; set aside as {}", path.display(), aside.display()),
        Err(error) => tracing::warn!("cannot use {}: {reason}; cannot set it aside: {error}", path.display()),
    }
}

/// Removes what [`set_aside`] has kept of a file.
pub fn discard_aside(path: &Path) -> io::Result<()> {
    remove(&with_suffix(path, ".damaged"))
}

/// Removes a file, unless it has gone already.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The text of a one-line file, which is first written with what `make` gives if it is missing.
pub fn read_or_create(path: &Path, make: impl FnOnce() -> io::Result<String>) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let text = make()?;
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            replace(path, format!("{text}\n").as_bytes(), PRIVATE).map(|()| text)
        }
        read => Ok(read?.trim_start_matches('\u{feff}').trim().into()),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
