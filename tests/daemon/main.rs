//! The daemon, against a real RTSP server and a real MQTT broker.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod api;
mod clips;
mod config;
mod correcting;
mod formats;
mod history;
mod home_assistant;
mod hooks;
mod limits;
mod masks;
mod mqtt;
mod page;
mod privacy;
mod reload;
mod restart;
mod stage;
mod streams;
mod systemd;
mod visits;

use std::collections::BTreeSet;

use serde_json::Value;

/// Checks that there was motion, and that in each area starts and ends take turns and an end comes last.
fn assert_motion_is_paired(events: &[Value]) {
    let mut open = BTreeSet::new();
    for event in events {
        let area = format!("{} {}", event["camera"], event["zone"]);
        match event["type"].as_str().unwrap() {
            "motion_start" => assert!(open.insert(area), "a second start: {event}"),
            "motion_end" => assert!(open.remove(&area), "an end without a start: {event}"),
            _ => {}
        }
    }
    assert!(open.is_empty(), "no end for {open:?}");
    assert!(events.iter().any(|event| event["type"] == "motion_start"), "no motion in {events:?}");
}
