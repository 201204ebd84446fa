//! The changes that the page and the API can make to a configuration.

mod address;
mod editor;

use serde::Deserialize;
use toml_edit::{Document, Item, Table};

use self::address::Correction;
use self::editor::{Drawing, Editor, name_of, quoted, tables, with_areas};
use crate::capture::Secret;
use crate::events::Line;
use crate::mask::{Polygon, Zone};
use crate::model::ModelKind;

pub enum Edit {
    Add(NewCamera),
    Change(String, Box<CameraChanges>),
    Remove(String),
}

/// It has no `Debug`, because of the password.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewCamera {
    pub name: String,
    pub source: String,
    pub username: String,
    pub password: String,
}

/// The settings to change. The others stay. It has no `Debug`, because the source may hold a password.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraChanges {
    /// If given, the camera's settings must still be at this revision.
    pub revision: Option<u32>,
    pub name: Option<String>,
    pub source: Option<String>,
    /// An empty one is removed, and so is an empty password.
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub model: Option<ModelKind>,
    pub sensitivity: Option<f32>,
    pub visit_gap_seconds: Option<f32>,
    pub clips: Option<bool>,
    pub zones: Option<Vec<Zone>>,
    pub lines: Option<Vec<Line>>,
    pub ignore: Option<Vec<Polygon>>,
    pub privacy: Option<Vec<Polygon>>,
}

impl CameraChanges {
    /// Whether they name the camera's address or login.
    fn touch_connection(&self) -> bool {
        self.source.is_some() || self.username.is_some() || self.password.is_some()
    }
}

impl Edit {
    /// The name that the camera has afterwards.
    pub fn camera(&self) -> &str {
        match self {
            Self::Add(camera) => camera.name.trim(),
            Self::Change(name, changes) => changes.name.as_deref().map_or(name, str::trim),
            Self::Remove(name) => name,
        }
    }

    /// The old name and the new one.
    pub fn renaming(&self) -> Option<(&str, &str)> {
        match self {
            Self::Change(old, _) if old != self.camera() => Some((old, self.camera())),
            _ => None,
        }
    }

    /// The camera that is to be tried again at once, because its address or login was given.
    pub fn reconnects(&self) -> Option<&str> {
        matches!(self, Self::Change(_, changes) if changes.touch_connection()).then(|| self.camera())
    }

    /// A URL can hold a password too.
    pub fn may_add_secret(&self) -> bool {
        matches!(self, Self::Add(_)) || self.reconnects().is_some()
    }
}

/// The `[[camera]]` table for a new camera.
pub fn camera_text(camera: &NewCamera) -> String {
    let optional = [("username", &camera.username), ("password", &camera.password)];
    let given = optional.into_iter().filter(|(_, text)| !text.is_empty());
    let entries = [("name", &camera.name), ("source", &camera.source)].into_iter().chain(given);
    entries.fold("[[camera]]\n".into(), |table, (key, text)| format!("{table}{key} = {}\n", quoted(text)))
}

pub(super) fn apply(text: &str, edit: &Edit) -> Result<String, String> {
    let document = Document::parse(text).map_err(|error| error.message().to_owned())?;
    if document.get("camera").is_some_and(Item::is_array) {
        return Err("cameras can be changed from here only if the file writes each as a [[camera]] table".into());
    }
    let camera = |name: &str| {
        let found = tables(&document, "camera").find(|&table| name_of(table) == Some(name));
        found.ok_or_else(|| format!("there is no camera {name:?}"))
    };
    let mut editor = Editor::new(text);
    match edit {
        Edit::Add(new) => {
            address::live_source(&new.source)?;
            editor.insert(text.len(), format!("\n{}", camera_text(new)));
        }
        Edit::Change(name, changes) => change(&mut editor, camera(name)?, changes)?,
        Edit::Remove(name) => with_areas(camera(name)?).for_each(|table| editor.remove(table)),
    }
    Ok(editor.finish())
}

fn change(editor: &mut Editor, camera: &Table, changes: &CameraChanges) -> Result<(), String> {
    if changes.touch_connection() {
        let (source, username) = (changes.source.as_deref(), changes.username.as_deref());
        address::correct(editor, camera, Correction { source, username, password: changes.password.as_ref() })?;
    }
    let values = [
        ("name", changes.name.as_deref().filter(|&name| Some(name) != name_of(camera)).map(quoted)),
        ("model", changes.model.map(|model| quoted(&model.to_string()))),
        ("sensitivity", changes.sensitivity.map(|level| level.to_string())),
        ("visit_gap_seconds", changes.visit_gap_seconds.map(|seconds| seconds.to_string())),
        ("clips", changes.clips.map(|clips| clips.to_string())),
    ];
    for (key, value) in values {
        value.into_iter().for_each(|value| editor.set(camera, key, value));
    }
    let outline = |name, polygon: &Polygon| Drawing { name, shape: vec![("polygon", format!("{polygon:?}"))] };
    let ends = |line: &Line| vec![("from", format!("{:?}", line.from)), ("to", format!("{:?}", line.to))];
    if let Some(zones) = &changes.zones {
        editor.set_areas(camera, "zone", zones.iter().map(|zone| outline(Some(&*zone.name), &zone.polygon)).collect());
    }
    if let Some(lines) = &changes.lines {
        let areas = lines.iter().map(|line| Drawing { name: Some(&line.name), shape: ends(line) });
        editor.set_areas(camera, "line", areas.collect());
    }
    for (key, polygons) in [("ignore", &changes.ignore), ("privacy", &changes.privacy)] {
        if let Some(polygons) = polygons {
            editor.set_areas(camera, key, polygons.iter().map(|polygon| outline(None, polygon)).collect());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
