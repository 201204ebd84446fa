//! From TOML to each stage's checked parameters, and changes back into the TOML. docs/configuration.md lists the keys.

mod areas;
mod camera;
mod daemon;
mod difference;
mod edit;
mod error;
mod file;
mod hook;
mod login;
mod mqtt;
mod storage;
mod table;
mod text;

pub use areas::{MAX_AREAS, MAX_CORNERS};
pub use camera::{CameraConfig, MAX_CAMERAS};
pub use daemon::{Config, DEFAULT_LISTEN};
pub use difference::Difference;
pub use edit::{CameraChanges, Edit, NewCamera, camera_text};
pub use error::{ChangeError, ConfigError, FileError};
pub use file::ConfigFile;
pub use hook::{Hook, HookTarget, MAX_HOOKS};
pub use storage::{ClipLimits, HistorySettings};
pub use table::MAX_NAME_LETTERS;
pub use text::MAX_FILE_BYTES;
