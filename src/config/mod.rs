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

pub use camera::CameraConfig;
pub use daemon::{Config, DEFAULT_LISTEN};
pub use difference::Difference;
pub use edit::{CameraChanges, Edit, NewCamera, camera_text};
pub use error::{ChangeError, FileError};
pub use file::ConfigFile;
pub use hook::{Hook, HookTarget};
pub use mqtt::MqttSettings;
pub use storage::{ClipLimits, HistorySettings};
pub use table::MAX_NAME_LETTERS;
