//! What can be wrong with a configuration, or with a change to it.

use std::path::PathBuf;

pub(super) type Result<T> = std::result::Result<T, ConfigError>;

/// What is wrong with the text of a configuration.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ConfigError {
    /// Counts from 1.
    pub line: Option<usize>,
    pub problem: String,
}

/// What is wrong with a configuration file.
#[derive(Debug, thiserror::Error)]
#[error("{}{error}", path.as_ref().map(|path| format!("{}: ", path.display())).unwrap_or_default())]
pub struct FileError {
    pub path: Option<PathBuf>,
    pub error: ConfigError,
}

/// Why a change was not made.
#[derive(Debug, thiserror::Error)]
pub enum ChangeError {
    #[error("{0}")]
    Invalid(String),
    /// Somebody else changed the same thing first.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Failed(String),
}

impl ChangeError {
    pub fn failed(error: impl std::fmt::Display) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<FileError> for ChangeError {
    /// The line is of a text that was never saved, so it would mislead.
    fn from(error: FileError) -> Self {
        Self::Invalid(error.error.problem)
    }
}
