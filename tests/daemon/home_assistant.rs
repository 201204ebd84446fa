//! Discovery, against the rules in Home Assistant's documentation.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::stage::{Puppet, ZONE, street};
use crate::support::daemon::Daemon;
use crate::support::mosquitto::Broker;
use crate::support::wait_for;
use crate::visits::GATE;

fn wait_for_entities(broker: &Broker, count: usize) -> BTreeMap<String, Value> {
    wait_for(&format!("{count} entities"), || {
        let configs = broker.retained().into_iter().filter(|(topic, _)| topic.ends_with("/config"));
        let entities = configs.map(|(topic, json)| (topic, serde_json::from_slice(&json).unwrap()));
        Some(entities.collect::<BTreeMap<_, _>>()).filter(|entities| entities.len() == count)
    })
}

#[test]
fn entities_are_valid_for_any_names_and_point_at_topics_that_hold_their_state() {
    let broker = Broker::start();
    let subscriber = broker.subscribe();
    let names = ["Tür +/#", "a b", "a_b", "a-b", "a_20b"];
    let puppets = names.map(|name| Puppet::new(name, street()));
    let areas = ZONE.replace("path", "Weg/#1") + &GATE.replace("gate", "Tor +");
    let tables: String = puppets.iter().map(|puppet| puppet.table() + &areas).collect();
    let _daemon = Daemon::start(&(broker.table() + "node = 'box'\n" + &tables));
    subscriber.wait_for("bgsubd/box/status", "online");
    let (entities, retained) = (wait_for_entities(&broker, 13 * names.len() + 1), broker.retained());
    let distinct = |field| entities.values().map(|it| it.pointer(field).unwrap().to_string()).collect::<BTreeSet<_>>();
    assert_eq!(
        [distinct("/unique_id").len(), distinct("/device/identifiers").len()],
        [entities.len(), names.len() + 1]
    );

    for (topic, entity) in &entities {
        let ["homeassistant", component, node, object, "config"] = topic.split('/').collect::<Vec<_>>()[..] else {
            panic!("{topic}")
        };
        assert!([node, object].concat().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)));
        let device = entity["device"]["name"].as_str().unwrap();
        assert!(entity["origin"]["name"] == "bgsubd" && (names.contains(&device) || device == "bgsubd box"));
        let text = |key: &str| entity[key].as_str().unwrap_or_else(|| panic!("no {key} in {entity}"));
        let state = || Value::from(str::from_utf8(&retained[text("state_topic")]).unwrap());
        assert_eq!(entity["availability"][0]["topic"], "bgsubd/box/status");
        match component {
            "binary_sensor" => assert!(state() == "OFF" && text("availability_mode") == "all"),
            "sensor" if object.contains("line-") => assert_eq!(state(), "0"),
            "sensor" => assert!(entity["options"].as_array().unwrap().contains(&state())),
            "switch" => {
                assert_eq!(state(), "ON");
                for payload in ["OFF", "ON"] {
                    subscriber.publish(text("command_topic"), payload, false);
                    subscriber.wait_for(text("state_topic"), payload);
                }
            }
            "camera" => assert!(!text("topic").contains(['+', '#'])),
            "button" => assert!(!text("command_topic").contains(['+', '#'])),
            "image" => assert!(!text("image_topic").contains(['+', '#'])),
            other => panic!("{other}"),
        }
    }
}

#[test]
fn entities_are_sent_again_when_home_assistant_starts_and_go_with_their_camera_or_zone() {
    let broker = Broker::start();
    let subscriber = broker.subscribe();
    let [porch, yard] = ["porch", "yard"].map(|name| Puppet::new(name, street()));
    let config = |cameras: &str| broker.table() + "node = 'box'\ndiscovery_prefix = 'other'\n" + cameras;
    let mut daemon = Daemon::start(&config(&(porch.table() + ZONE + &yard.table())));
    subscriber.wait_for("bgsubd/box/status", "online");
    let topic = wait_for_entities(&broker, 21).into_keys().next().unwrap();
    subscriber.publish("homeassistant/status", "online", false);
    wait_for("the entity again", || (subscriber.on(&topic).len() == 2).then_some(()));

    assert!(daemon.reload(&config(&(porch.table() + &yard.table()))));
    wait_for_entities(&broker, 19);
    // The file changes while the daemon is down, so only the broker knows what there was.
    daemon.write_config(&config(&porch.table()));
    daemon.restart();
    wait_for_entities(&broker, 10);
    let is_left_over = |topic: &String| topic.contains("yard") || topic.contains("zones");
    wait_for("the sweep", || (!broker.retained().keys().any(is_left_over)).then_some(()));

    assert!(daemon.reload(&config(&format!("discovery = false\n{}", porch.table()))));
    wait_for_entities(&broker, 0);
    assert_eq!(broker.retained()["bgsubd/box/status"], b"online");
}
