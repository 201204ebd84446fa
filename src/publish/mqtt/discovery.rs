//! Home Assistant's MQTT discovery: a device for each camera, and a retained message for each of its entities.

use serde_json::{Value, json};

use super::topics::{Retained, Topics, escape};
use crate::events::CameraState;
use crate::publish::live::Feed;

/// Home Assistant sends `online` here when it starts.
pub(super) fn birth_topic(topics: &Topics) -> String {
    format!("{}/status", topics.discovery_prefix)
}

/// A filter for all of this daemon's discovery messages.
pub(super) fn own_filter(topics: &Topics) -> String {
    config_topic(topics, "+", "+")
}

fn config_topic(topics: &Topics, component: &str, object: &str) -> String {
    format!("{}/{component}/bgsubd-{}/{object}/config", topics.discovery_prefix, topics.node)
}

/// Ids hold only `[a-zA-Z0-9_-]`. The hyphen is kept for joining, so no two names give the same id.
fn id(name: &str) -> String {
    escape(name, '_', |letter| letter.is_ascii_alphanumeric())
}

pub(super) fn entities(topics: &Topics, feed: &Feed) -> Vec<Retained> {
    let camera = &feed.name;
    let topic = |leaf| topics.camera(camera, leaf);
    let daemon_is_up = json!({ "topic": topics.status() });
    // A camera that cannot see must not read as "no motion".
    let camera_sees = json!({
        "topic": topic("state"),
        "value_template": "{{ 'online' if value == 'ready' else 'offline' }}",
    });
    let motion = |name: String, state_topic: String| {
        json!({
            "name": name,
            "device_class": "motion",
            "state_topic": state_topic,
            "availability": [daemon_is_up, camera_sees],
            "availability_mode": "all",
        })
    };
    let state = json!({
        "name": "State",
        "device_class": "enum",
        "options": CameraState::ALL,
        "entity_category": "diagnostic",
        "state_topic": topic("state"),
    });
    let learning = json!({
        "name": "Learning",
        "entity_category": "config",
        "state_topic": topic("learning"),
        "command_topic": topic("learning/set"),
    });
    let relearn = json!({ "name": "Relearn", "entity_category": "config", "command_topic": topic("relearn/set") });
    let snapshot = json!({ "name": "Last motion", "content_type": "image/jpeg", "image_topic": topic("snapshot") });
    let mut entities: Vec<(&str, String, Value)> = vec![
        ("binary_sensor", "motion".into(), motion("Motion".into(), topic("motion"))),
        ("sensor", "state".into(), state),
        ("switch", "learning".into(), learning),
        ("button", "relearn".into(), relearn),
        ("image", "snapshot".into(), snapshot),
    ];
    for zone in &feed.tuning().settings.zones {
        let config = motion(format!("{} motion", zone.name), topics.zone_motion(camera, &zone.name));
        entities.push(("binary_sensor", format!("zone-{}", id(&zone.name)), config));
    }

    let (device, version) = (format!("bgsubd-{}-{}", id(&topics.node), id(camera)), env!("CARGO_PKG_VERSION"));
    let complete = |(component, object, mut config): (&str, String, Value)| {
        config["unique_id"] = format!("{device}-{object}").into();
        config["device"] = json!({ "identifiers": [device], "name": camera, "model": "bgsubd", "sw_version": version });
        config["origin"] = json!({ "name": "bgsubd", "sw_version": version });
        if config.get("availability").is_none() {
            config["availability"] = json!([daemon_is_up]);
        }
        (config_topic(topics, component, &format!("{}-{object}", id(camera))), config.to_string())
    };
    entities.into_iter().map(complete).collect()
}
