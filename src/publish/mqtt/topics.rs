//! The names of topics, and the retained messages that describe a camera.

use percent_encoding::percent_decode_str;

use super::MqttSettings;
use crate::publish::live::{Command, Feed};

pub(super) const ONLINE: &str = "online";
pub(super) const OFFLINE: &str = "offline";

/// A topic and its payload.
pub(super) type Retained = (String, String);

pub(super) struct Topics {
    pub node: String,
    /// All of this daemon's own topics start with it.
    pub base: String,
    pub discovery_prefix: String,
}

impl Topics {
    pub fn new(settings: &MqttSettings, node: &str) -> Self {
        let base = format!("{}/{node}", settings.topic_prefix);
        Self { node: node.into(), base, discovery_prefix: settings.discovery_prefix.clone() }
    }

    pub fn status(&self) -> String {
        format!("{}/status", self.base)
    }

    pub fn events(&self) -> String {
        format!("{}/events", self.base)
    }

    pub fn camera(&self, camera: &str, leaf: &str) -> String {
        format!("{}/cameras/{}/{leaf}", self.base, level(camera))
    }

    pub fn zone_motion(&self, camera: &str, zone: &str) -> String {
        self.camera(camera, &format!("zones/{}/motion", level(zone)))
    }

    /// Filters for the topics on which commands come.
    pub fn commands(&self) -> [String; 2] {
        ["learning", "relearn"].map(|leaf| format!("{}/cameras/+/{leaf}/set", self.base))
    }

    /// The camera and the command, if a message is one.
    pub fn command(&self, topic: &str, payload: &[u8]) -> Option<(String, Command)> {
        let (camera, leaf) = topic.strip_prefix(&self.base)?.strip_prefix("/cameras/")?.split_once('/')?;
        let command = match (leaf, payload.trim_ascii().to_ascii_uppercase().as_slice()) {
            ("relearn/set", b"PRESS") => Command::Relearn,
            ("learning/set", b"ON") => Command::Resume,
            ("learning/set", b"OFF") => Command::Freeze,
            _ => return None,
        };
        Some((percent_decode_str(camera).decode_utf8().ok()?.into(), command))
    }

    pub fn states(&self, feed: &Feed) -> Vec<Retained> {
        let (name, health) = (&feed.name, feed.health.lock().clone());
        let switch = |on| String::from(if on { "ON" } else { "OFF" });
        let mut states = vec![
            (self.camera(name, "state"), health.state.to_string()),
            (self.camera(name, "motion"), switch(health.motion)),
            (self.camera(name, "learning"), switch(!health.learning_frozen)),
        ];
        for zone in &feed.tuning().settings.zones {
            states.push((self.zone_motion(name, &zone.name), switch(health.zones_in_motion.contains(&zone.name))));
        }
        states
    }
}

/// A name as one level of a topic. Brokers hang up on Unicode's non-characters, so only letters go through as they are.
fn level(name: &str) -> String {
    escape(name, '%', |letter| letter.is_alphanumeric() || letter.is_ascii() && !"/+#%".contains(letter))
}

/// Writes each letter that `keep` refuses as its bytes in hexadecimal, after `mark`.
pub(super) fn escape(name: &str, mark: char, keep: impl Fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for letter in name.chars() {
        if keep(letter) {
            escaped.push(letter);
        } else {
            escaped.extend(letter.to_string().bytes().map(|byte| format!("{mark}{byte:02X}")));
        }
    }
    escaped
}
