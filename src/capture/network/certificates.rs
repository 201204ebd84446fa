//! The certificate that a camera showed first. Cameras sign their own, so there is nothing else to know them by.

use std::path::{Path, PathBuf};
use std::{fs, io};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::capture::CaptureError;
use crate::disk;

/// Two streams of one camera would write the same draft.
static WRITING: Mutex<()> = Mutex::new(());

/// A file that holds the certificate's SHA-256.
pub(super) struct KnownCertificate(PathBuf);

impl KnownCertificate {
    pub fn new(folder: &Path, host_name: &str, port: u16) -> Self {
        Self(folder.join(format!("{}_{port}", host_name.to_lowercase())))
    }

    /// `None` if no certificate is known.
    pub fn matches(&self, certificate: &[u8]) -> Result<Option<bool>, CaptureError> {
        match fs::read_to_string(&self.0) {
            Ok(known) => Ok(Some(known.trim() == fingerprint(certificate))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.unusable(&error)),
        }
    }

    pub fn remember(&self, certificate: &[u8]) -> Result<(), CaptureError> {
        let (_alone, line) = (WRITING.lock(), fingerprint(certificate) + "\n");
        fs::create_dir_all(self.0.with_file_name(""))
            .and_then(|()| disk::replace(&self.0, line.as_bytes(), disk::PRIVATE))
            .map_err(|error| self.unusable(&error))
    }

    pub fn refusal(&self) -> CaptureError {
        CaptureError::unusable(format!(
            "the camera's certificate has changed, so somebody may be posing as it: if you reset or replaced it, delete {}",
            self.0.display()
        ))
    }

    fn unusable(&self, error: &io::Error) -> CaptureError {
        CaptureError::unusable(format!(
            "cannot keep the camera's certificate in {}: {}",
            self.0.display(),
            error.kind()
        ))
    }
}

fn fingerprint(certificate: &[u8]) -> String {
    hex::encode(Sha256::digest(certificate))
}
