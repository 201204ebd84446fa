//! How the light has changed, and what to do about it.

mod edges;
mod light;
mod stage;
mod thumbnails;
mod tone;
mod watch;

use serde::{Deserialize, Serialize};

pub(crate) use self::edges::is_same_view;
pub(crate) use self::stage::{Advice, Lighting};

/// Why the whole scene changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The light changed, and the model was moved into it.
    Light,
    /// The camera switched between colour and infrared.
    Infrared,
    /// The view changed in a way that light does not explain, and the model was rebuilt.
    View,
    /// The picture has a new size.
    Size,
}
