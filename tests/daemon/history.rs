//! The event history: its filters, its caps and its file.

use std::fs;
use std::path::Path;
use std::time::Duration;

use bgsubd::events::{Event, EventKind};
use bgsubd::publish::history::{Filter, Snapshot, Store};
use jiff::Timestamp;

use crate::stage::{CROSSING, Puppet, street};
use crate::support::daemon::Daemon;
use crate::support::wait_for;

const FILE: &str = "state/history.sqlite";

fn event(camera: &str, zone: Option<&str>, time: Timestamp) -> Event {
    let (kind, zone) = (EventKind::MotionStart { boxes: Vec::new() }, zone.map(Into::into));
    Event { kind, camera: camera.into(), zone, frame: 0, time: 0.0, wall_time: Some(time) }
}

fn hours_ago(hours: u64) -> Timestamp {
    Timestamp::now() - Duration::from_secs(3600 * hours)
}

fn start_with_file(config: &str, write: impl FnOnce(&Path)) -> Daemon {
    Daemon::start_with(config, |folder, _| {
        fs::create_dir(folder.join("state")).unwrap();
        write(&folder.join(FILE));
    })
}

fn ids(daemon: &Daemon, query: &str) -> Vec<i64> {
    let found = daemon.get(&format!("/api/history?{query}")).json();
    found.as_array().unwrap().iter().map(|entry| entry["id"].as_i64().unwrap()).collect()
}

#[test]
fn events_are_found_by_camera_zone_time_and_page_and_old_ones_go() {
    let events = [
        event("a", None, hours_ago(31 * 24)),
        event("a", None, hours_ago(10)),
        event("a", Some("path"), hours_ago(5)),
        event("b' OR 1=1 --", Some("path"), hours_ago(1)),
    ];
    let daemon = start_with_file("", |path| Store::open(path).unwrap().insert(&events, None).unwrap());
    let between = format!("since={}&until={}", hours_ago(6), hours_ago(2));
    for (query, expected) in [
        ("", &[4, 3, 2][..]),
        ("camera=a", &[3, 2]),
        ("camera=b'%20OR%201%3D1%20--", &[4]),
        ("zone=path", &[4, 3]),
        ("zone=", &[2]),
        ("type=motion_end,scene_change", &[]),
        (&between, &[3]),
        ("before=4&limit=1", &[3]),
    ] {
        assert_eq!(ids(&daemon, query), expected, "{query}");
    }
    for query in ["since=yesterday", "limit=1001", "cammera=a"] {
        assert_eq!(daemon.get(&format!("/api/history?{query}")).status, 400, "{query}");
    }
}

#[test]
fn the_oldest_events_and_their_snapshots_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.sqlite");
    let (mut store, snapshot) = (Store::open(&path).unwrap(), Snapshot { jpeg: vec![7; 20_000], privacy: Vec::new() });
    (0..200).for_each(|_| store.insert(&[event("a", None, hours_ago(1))], Some(&snapshot)).unwrap());
    store.prune(hours_ago(2), 1_000_000).unwrap();
    let kept = store.search(&Filter::default()).unwrap();
    assert!(kept[0].id == 200 && (25..50).contains(&kept.len()), "{} are kept", kept.len());
    drop(store);
    assert!(path.metadata().unwrap().len() < 1_010_000);
}

#[test]
fn a_file_of_version_1_opens() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/state/version-1.sqlite");
    let copy = tempfile::NamedTempFile::new().unwrap();
    fs::copy(fixture, &copy).unwrap();
    let store = Store::open(copy.path()).unwrap();
    let entry = store.search(&Filter { zone: Some("path".into()), ..Filter::default() }).unwrap().pop().unwrap();
    assert!(matches!(&entry.event.kind, EventKind::MotionStart { boxes } if !boxes.is_empty()), "{entry:?}");
    let (camera, snapshot) = store.snapshot(entry.id).unwrap().unwrap();
    assert_eq!((camera.as_str(), image::load_from_memory(&snapshot.jpeg).unwrap().width()), ("street", 160));
}

#[test]
fn a_damaged_file_is_set_aside_and_recording_goes_on() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = start_with_file(&puppet.table(), |path| fs::write(path, "no database".repeat(999)).unwrap());
    puppet.play_until(&daemon, CROSSING);
    wait_for("the event", || ids(&daemon, "type=motion_start").pop());
    assert!(daemon.path(&format!("{FILE}.damaged")).exists());
}

#[test]
fn a_history_that_cannot_be_written_says_so_and_detection_goes_on() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = start_with_file(&puppet.table(), |path| fs::create_dir(path).unwrap());
    let events = daemon.events();
    puppet.play_until(&daemon, CROSSING);
    events.wait_for(serde_json::json!({ "type": "motion_start" }));
    assert!(daemon.get("/api/history/status").json()["problem"].is_string());
}
