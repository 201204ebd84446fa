//! The names of topics, and the retained messages that describe a camera.

use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::config::MqttSettings;
use crate::publish::live::{Command, Feed, Occasion};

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

    /// Whether all cameras are armed.
    pub fn armed(&self) -> String {
        format!("{}/armed", self.base)
    }

    pub fn zone(&self, camera: &str, zone: &str, leaf: &str) -> String {
        self.camera(camera, &format!("zones/{}/{leaf}", level(zone)))
    }

    pub fn line_count(&self, camera: &str, line: &str, direction: &str) -> String {
        self.camera(camera, &format!("lines/{}/{direction}", level(line)))
    }

    pub fn picture(&self, camera: &str, occasion: Occasion) -> String {
        self.camera(camera, if occasion == Occasion::Motion { "snapshot" } else { "visit_snapshot" })
    }

    /// Which of a camera's pictures a topic holds, if any.
    pub fn occasion(&self, camera: &str, topic: &str) -> Option<Occasion> {
        Occasion::ALL.into_iter().find(|&occasion| self.picture(camera, occasion) == topic)
    }

    /// Filters for the topics on which commands come.
    pub fn commands(&self) -> [String; 4] {
        ["cameras/+/learning", "cameras/+/relearn", "cameras/+/armed", "armed"]
            .map(|path| format!("{}/{path}/set", self.base))
    }

    /// If a message is a command: its camera, or none for all, and the command.
    pub fn command(&self, topic: &str, payload: &[u8]) -> Option<(Option<String>, Command)> {
        let (camera, switch) = match topic.strip_prefix(&self.base)?.split('/').collect::<Vec<_>>()[..] {
            ["", "cameras", camera, switch, "set"] => (Some(percent_decode_str(camera).decode_utf8().ok()?), switch),
            ["", switch @ "armed", "set"] => (None, switch),
            _ => return None,
        };
        let command = match (switch, payload.trim_ascii().to_ascii_uppercase().as_slice()) {
            ("relearn", b"PRESS") => Command::Relearn,
            ("learning", b"ON") => Command::Resume,
            ("learning", b"OFF") => Command::Freeze,
            ("armed", b"ON") => Command::Arm,
            ("armed", b"OFF") => Command::Disarm,
            _ => return None,
        };
        Some((camera.map(String::from), command))
    }

    pub fn all_armed(&self, feeds: &[Arc<Feed>]) -> Retained {
        (self.armed(), on_or_off(feeds.iter().all(|feed| feed.health.lock().switches.armed)))
    }

    pub fn states(&self, feed: &Feed) -> Vec<Retained> {
        let (name, health) = (&feed.name, feed.health.lock().clone());
        let mut states = vec![
            (self.camera(name, "state"), health.state.to_string()),
            (self.camera(name, "motion"), on_or_off(health.motion)),
            (self.camera(name, "occupied"), on_or_off(health.occupied)),
            (self.camera(name, "armed"), on_or_off(health.switches.armed)),
            (self.camera(name, "learning"), on_or_off(!health.switches.learning_frozen)),
        ];
        for zone in feed.setup().settings.zones.iter().map(|zone| &zone.name) {
            states.push((self.zone(name, zone, "motion"), on_or_off(health.zones_in_motion.contains(zone))));
            states.push((self.zone(name, zone, "occupied"), on_or_off(health.zones_occupied.contains(zone))));
        }
        for (line, counts) in &health.line_counts {
            states.extend(counts.iter().map(|(way, count)| (self.line_count(name, line, way), count.to_string())));
        }
        states
    }
}

fn on_or_off(is_on: bool) -> String {
    if is_on { "ON" } else { "OFF" }.into()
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
