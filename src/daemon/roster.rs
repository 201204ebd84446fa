//! The cameras that the daemon last had, with their switches. It tells a camera that was renamed from a new one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::state_file::StateFile;
use crate::capture::Source;
use crate::config::CameraConfig;
use crate::disk;
use crate::publish::live::Switches;

const FILE: &str = "cameras.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Listing {
    /// A digest, since a URL can hold a secret.
    source: String,
    #[serde(flatten)]
    switches: Switches,
}

pub struct Roster {
    state_dir: PathBuf,
    cameras: BTreeMap<String, Listing>,
    /// What the file holds.
    saved: BTreeMap<String, Listing>,
    has_complained: bool,
}

impl Roster {
    pub fn load(state_dir: &Path) -> Self {
        let path = state_dir.join(FILE);
        let parsed = std::fs::read(&path).ok().map(|bytes| serde_json::from_slice(&bytes));
        let cameras: BTreeMap<_, _> =
            parsed.and_then(|parsed| parsed.map_err(|error| disk::set_aside(&path, error)).ok()).unwrap_or_default();
        Self { state_dir: state_dir.into(), saved: cameras.clone(), cameras, has_complained: false }
    }

    pub fn switches(&self, camera: &str) -> Switches {
        self.cameras.get(camera).map_or(Switches { armed: true, learning_frozen: false }, |listing| listing.switches)
    }

    pub fn set_switches(&mut self, camera: &str, switches: Switches) {
        self.cameras.get_mut(camera).into_iter().for_each(|listing| listing.switches = switches);
        self.save();
    }

    /// Makes these the cameras. One that was renamed keeps its switches and its background, and one that was removed
    /// loses them. Gives the old and new name of each that was renamed, of which `known` is one.
    pub fn follow(&mut self, cameras: &[CameraConfig], known: Option<(&str, &str)>) -> Vec<(String, String)> {
        let sources: BTreeMap<_, _> = cameras.iter().map(|camera| (camera.name(), digest(camera))).collect();
        let renames = known.map_or_else(|| self.renames(&sources), |(old, new)| vec![(old.into(), new.into())]);
        let state_file = |camera| StateFile::new(&self.state_dir, camera);
        for (old, new) in &renames {
            state_file(old).move_to(&state_file(new));
            let listing = self.cameras.remove(old);
            self.cameras.extend(listing.map(|listing| (new.clone(), listing)));
        }
        StateFile::keep_only(&self.state_dir, sources.keys().copied());
        let list = |(name, source)| {
            let mut switches = self.switches(name);
            // A state folder without a roster has this in the backgrounds.
            if self.cameras.is_empty() {
                switches.learning_frozen = state_file(name).load().is_some_and(|state| state.learning_frozen);
            }
            (name.into(), Listing { source, switches })
        };
        self.cameras = sources.into_iter().map(list).collect();
        self.save();
        renames
    }

    /// A name that has gone and one that has come are the same camera if they alone have some source.
    fn renames(&self, sources: &BTreeMap<&str, String>) -> Vec<(String, String)> {
        let mut by_source = BTreeMap::<&str, (Vec<&str>, Vec<&str>)>::new();
        for (gone, listing) in self.cameras.iter().filter(|(name, _)| !sources.contains_key(name.as_str())) {
            by_source.entry(&listing.source).or_default().0.push(gone);
        }
        for (come, source) in sources.iter().filter(|(name, _)| !self.cameras.contains_key(**name)) {
            by_source.entry(source).or_default().1.push(come);
        }
        let pair = |(gone, come): (Vec<&str>, Vec<&str>)| match (&gone[..], &come[..]) {
            (&[old], &[new]) => Some((old.into(), new.into())),
            _ => None,
        };
        by_source.into_values().filter_map(pair).collect()
    }

    /// Writes the file if it is out of date.
    pub fn save(&mut self) {
        if self.cameras == self.saved {
            return;
        }
        let (path, json) = (self.state_dir.join(FILE), format!("{:#}\n", serde_json::json!(self.cameras)));
        match disk::replace(&path, json.as_bytes(), disk::PRIVATE) {
            Ok(()) => (self.saved, self.has_complained) = (self.cameras.clone(), false),
            Err(error) if !std::mem::replace(&mut self.has_complained, true) => {
                tracing::warn!("cannot save {}: {error}; it will be tried again", path.display());
            }
            Err(_) => {}
        }
    }
}

fn digest(camera: &CameraConfig) -> String {
    let location = match &camera.source {
        Source::Network(address) => address.without_login().expose().into(),
        other => other.to_string(),
    };
    hex::encode(Sha256::digest(location))
}
