//! Home Assistant's MQTT discovery: a device for the box and for each camera, and a retained message for each entity.

use std::sync::Arc;

use serde_json::{Value, json};

use super::topics::{Retained, Topics, escape};
use crate::config::MqttSettings;
use crate::events::CameraState;
use crate::publish::live::{Feed, Occasion};

/// Home Assistant sends `online` here when it starts, whatever its discovery prefix is.
pub(super) const BIRTH_TOPIC: &str = "homeassistant/status";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Its component, its id within its device, and the keys that are its own.
type Entity = (&'static str, String, Value);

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

pub(super) fn all(topics: &Topics, settings: &MqttSettings, feeds: &[Arc<Feed>]) -> Vec<Retained> {
    let all_armed = ("switch", "armed".into(), switch("All cameras armed", topics.armed()));
    let mut messages = vec![announcement(topics, None, all_armed)];
    for feed in feeds {
        let entities = [sensors(topics, feed), controls(topics, &feed.name), pictures(topics, settings, &feed.name)];
        messages.extend(entities.concat().into_iter().map(|entity| announcement(topics, Some(&feed.name), entity)));
    }
    messages
}

/// Completes an entity of a camera, or of the box.
fn announcement(topics: &Topics, camera: Option<&str>, (component, object, mut config): Entity) -> Retained {
    let (node, own) = (id(&topics.node), camera.map(|camera| format!("{}-", id(camera))).unwrap_or_default());
    let device = format!("bgsubd-{node}-{own}");
    let name = camera.map_or_else(|| format!("bgsubd {}", topics.node), String::from);
    config["unique_id"] = format!("{device}{object}").into();
    config["device"] = json!({ "identifiers": [device.trim_end_matches('-')], "name": name, "model": "bgsubd", "sw_version": VERSION });
    config["origin"] = json!({ "name": "bgsubd", "sw_version": VERSION });
    if config.get("availability").is_none() {
        config["availability"] = json!([{ "topic": topics.status() }]);
    }
    (config_topic(topics, component, &format!("{own}{object}")), config.to_string())
}

/// Makes an entity unavailable unless `condition` holds of its camera's state.
fn only_while(topics: &Topics, camera: &str, condition: &str, mut config: Value) -> Value {
    let template = format!("{{{{ 'online' if value {condition} else 'offline' }}}}");
    config["availability"] =
        json!([{ "topic": topics.status() }, { "topic": topics.camera(camera, "state"), "value_template": template }]);
    config["availability_mode"] = "all".into();
    config
}

fn switch(name: &str, topic: String) -> Value {
    json!({ "name": name, "command_topic": format!("{topic}/set"), "state_topic": topic })
}

fn sensors(topics: &Topics, feed: &Feed) -> Vec<Entity> {
    let (camera, settings) = (&feed.name, &feed.setup().settings);
    // A camera that cannot see must not read as "all clear".
    let binary = |object: String, name: String, class: &str, topic: String| {
        let config = json!({ "name": name, "device_class": class, "state_topic": topic });
        ("binary_sensor", object, only_while(topics, camera, "== 'ready'", config))
    };
    let state = json!({
        "name": "State",
        "device_class": "enum",
        "options": CameraState::ALL,
        "entity_category": "diagnostic",
        "state_topic": topics.camera(camera, "state"),
    });
    let mut entities = vec![
        ("sensor", "state".into(), state),
        binary("motion".into(), "Motion".into(), "motion", topics.camera(camera, "motion")),
        binary("occupancy".into(), "Occupancy".into(), "occupancy", topics.camera(camera, "occupied")),
    ];
    for name in settings.zones.iter().map(|zone| &zone.name) {
        let (object, topic) = (format!("zone-{}", id(name)), |leaf| topics.zone(camera, name, leaf));
        entities.push(binary(
            format!("{object}-occupancy"),
            format!("{name} occupancy"),
            "occupancy",
            topic("occupied"),
        ));
        entities.push(binary(object, format!("{name} motion"), "motion", topic("motion")));
    }
    for line in &settings.lines {
        for direction in line.directions().map(|direction| direction.to_string()) {
            let count = json!({
                "name": format!("{} {direction}", line.name),
                "icon": format!("mdi:arrow-{direction}"),
                "state_class": "total_increasing",
                "state_topic": topics.line_count(camera, &line.name, &direction),
            });
            entities.push(("sensor", format!("line-{}-{direction}", id(&line.name)), count));
        }
    }
    entities
}

fn controls(topics: &Topics, camera: &str) -> Vec<Entity> {
    let topic = |leaf| topics.camera(camera, leaf);
    let mut learning = switch("Learning", topic("learning"));
    learning["entity_category"] = "config".into();
    let relearn = json!({ "name": "Relearn", "entity_category": "config", "command_topic": topic("relearn/set") });
    vec![
        ("switch", "armed".into(), switch("Armed", topic("armed"))),
        ("switch", "learning".into(), learning),
        ("button", "relearn".into(), relearn),
    ]
}

fn pictures(topics: &Topics, settings: &MqttSettings, camera: &str) -> Vec<Entity> {
    let image = |object: &str, name: &str, occasion| {
        let topic = topics.picture(camera, occasion);
        ("image", object.into(), json!({ "name": name, "content_type": "image/jpeg", "image_topic": topic }))
    };
    let live = json!({ "name": "Live", "topic": topics.camera(camera, "live") });
    // An old picture must not pass for a live one.
    let live =
        ("camera", "live".into(), only_while(topics, camera, "not in ['connecting', 'stalled', 'offline']", live));
    let stills = [image("snapshot", "Last motion", Occasion::Motion), image("visit", "Last visit", Occasion::Visit)];
    stills.into_iter().chain(settings.live_picture.map(|_| live)).collect()
}
