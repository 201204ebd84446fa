//! The event history: its filters, its caps and its file.

use std::fs;
use std::path::Path;
use std::time::Duration;

use bgsubd::events::{Event, EventKind};
use bgsubd::internal::Jpeg;
use bgsubd::internal::{Archive, EventRecord, Filter, Store};
use bgsubd::scene::Actor;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::stage::{CROSSING, GONE, Puppet, ZONE, empty_street, street};
use crate::support::daemon::{Daemon, camera};
use crate::support::wait_for;
use crate::visits::visits;

const FILE: &str = "state/history.sqlite";

fn event(camera: &str, zone: Option<&str>, time: Timestamp) -> EventRecord {
    let (kind, zone) = (EventKind::ObjectStatic { boxes: Vec::new() }, zone.map(Into::into));
    let event = Event { kind, camera: camera.into(), zone, frame: 0, time: 0.0, wall_time: Some(time) };
    EventRecord { event, outline: None }
}

fn motion(start: &str, end: &str) -> [EventRecord; 2] {
    let kinds = [EventKind::MotionStart { boxes: Vec::new() }, EventKind::MotionEnd { boxes: Vec::new() }];
    let mut records = [start, end].map(|time| event("a", None, time.parse().unwrap()));
    records.iter_mut().zip(kinds).for_each(|(record, kind)| record.event.kind = kind);
    records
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
fn motion_is_found_by_any_time_within_it_across_midnight_and_a_change_of_the_clocks() {
    // In Berlin, that night had two of each time from 02:00 to 02:59.
    let events = [
        motion("2026-10-24T23:50+02:00", "2026-10-25T00:10+02:00"),
        motion("2026-10-25T02:30+02:00", "2026-10-25T02:31+02:00"),
        motion("2026-10-25T02:50+02:00", "2026-10-25T02:10+01:00"),
        motion("2026-10-25T02:30+01:00", "2026-10-25T02:31+01:00"),
    ];
    let write = |path: &Path| Store::open(path).unwrap().insert(events.as_flattened(), None).unwrap();
    let daemon = start_with_file("history.max_days = 3650", write);
    for (since, until, expected) in [
        ("24T00:00+02:00", "25T00:00+02:00", &[1][..]),
        ("25T00:00+02:00", "26T00:00+01:00", &[7, 5, 3, 1]),
        ("25T00:05+02:00", "25T00:06+02:00", &[1]),
        ("25T00:11+02:00", "25T02:29+02:00", &[]),
        ("25T02:29+02:00", "25T02:32+02:00", &[3]),
        ("25T02:29+01:00", "25T02:32+01:00", &[7]),
        ("25T02:00+01:00", "25T02:05+01:00", &[5]),
    ] {
        let query = format!("type=motion_start&since=2026-10-{since}&until=2026-10-{until}").replace('+', "%2B");
        assert_eq!(ids(&daemon, &query), expected, "{query}");
    }
}

#[test]
fn a_clock_that_is_suddenly_40_days_ahead_deletes_nothing() {
    let events = [event("a", None, hours_ago(41 * 24)), event("a", None, hours_ago(40 * 24))];
    let mut daemon = start_with_file("", |path| Store::open(path).unwrap().insert(&events, None).unwrap());
    daemon.restart();
    assert_eq!(ids(&daemon, ""), [2, 1]);
}

#[test]
fn the_oldest_events_and_their_snapshots_make_room_in_steps_that_need_little() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.sqlite");
    let (mut store, snapshot) = (Store::open(&path).unwrap(), Jpeg::new(vec![7; 20_000], Vec::new()));
    (0..400).for_each(|_| store.insert(&[event("a", None, hours_ago(1))], Some(&snapshot)).unwrap());
    drop(store);
    let mut store = Store::open(&path).unwrap();
    while store.prune_step(hours_ago(2), 1_000_000).unwrap().is_some() {
        assert!(path.with_extension("sqlite-wal").metadata().unwrap().len() < 800_000);
    }
    let kept = store.events(&Filter::default()).unwrap();
    assert!(kept[0].id == 400 && (25..50).contains(&kept.len()), "{} are kept", kept.len());
    drop(store);
    assert!(path.metadata().unwrap().len() < 1_010_000);
}

#[test]
fn events_that_a_stuck_disk_loses_are_counted_and_reported() {
    let folder = tempfile::tempdir().unwrap();
    let (archive, thread, _) = Archive::start(folder.path(), Default::default(), Default::default()).unwrap();
    let blocker = rusqlite::Connection::open(folder.path().join("history.sqlite")).unwrap();
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    (0..4200).for_each(|_| archive.record_events(vec![event("a", None, hours_ago(0))], None));
    assert!(archive.status().problem.is_some());
    drop(blocker);
    archive.close();
    thread.join().unwrap();
    let (kept, status) = (archive.events(&Filter::default()).unwrap()[0].id as u64, archive.status());
    assert!(status.lost_events > 0 && kept + status.lost_events == 4200 && status.problem.is_none(), "{status:?}");
}

#[test]
fn a_file_of_version_1_is_migrated_whole_and_goes_on() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/state/version-1.sqlite");
    let (mut puppet, mut before) = (Puppet::new("porch", street()), Vec::<(i64, String, Vec<u8>)>::new());
    let daemon = start_with_file(&format!("history.max_days = 3650\n{}", puppet.table()), |path| {
        fs::write(path, fs::read(fixture).unwrap()).unwrap();
        let file = rusqlite::Connection::open(path).unwrap();
        let query = "SELECT events.id, json, jpeg FROM events JOIN snapshots ON snapshot = snapshots.id ORDER BY 1";
        before =
            file.prepare(query).unwrap().query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    });
    let mut after: Vec<Value> = serde_json::from_value(daemon.get("/api/history?camera=street").json()).unwrap();
    after.reverse();
    assert!(after.len() >= before.len() && before.len() > 5);
    for ((id, json, jpeg), entry) in before.iter().zip(&after) {
        let json: Value = serde_json::from_str(json).unwrap();
        assert!(json.as_object().unwrap().iter().all(|(key, value)| entry[key] == *value), "{json} became {entry}");
        assert!(daemon.get(&format!("/api/history/{id}/snapshot.jpg")).body == *jpeg);
    }
    crate::assert_motion_is_paired(&after);
    let start = after.iter().find(|entry| entry["type"] == "motion_start").unwrap();
    assert!(start["end"].as_str() > start["wall_time"].as_str());
    puppet.play_until(&daemon, CROSSING);
    assert_eq!(visits(&daemon, "").len(), 1);
}

#[test]
fn an_event_keeps_its_zones_outline_and_its_snapshot_frames_only_what_fired() {
    let far = Actor::person(0.35).at(10.0, [1.1, 0.92]).at(16.0, [0.6, 0.92]);
    let near = Actor::person(0.35).at(12.5, [-0.1, 0.92]).at(16.0, [0.4, 0.92]);
    let mut puppet = Puppet::new("porch", empty_street().actor(far).actor(near));
    let outline = json!([[0.0, 0.0], [0.5, 0.0], [0.5, 1.0], [0.0, 1.0]]);
    let daemon = Daemon::start(&format!("{}[[camera.zone]]\nname = 'path'\npolygon = {outline}\n", puppet.table()));
    puppet.play_until(&daemon, 16.0);
    assert!(daemon.reload(&(puppet.table() + ZONE)));
    let entry = daemon.get("/api/history?zone=path&type=motion_start").json()[0].take();
    assert_eq!(entry["outline"], outline);
    let picture = image::load_from_memory(&daemon.get(&format!("/api/history/{}/snapshot.jpg", entry["id"])).body);
    let picture = picture.unwrap().into_rgb8();
    let yellow = picture.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 200 && pixel[1] > 200 && pixel[2] < 90);
    let columns: Vec<_> = yellow.map(|(x, ..)| x).collect();
    assert!(columns.len() > 50 && columns.iter().all(|&x| x < 160), "{columns:?}");
}

#[test]
fn history_switches_and_background_follow_a_rename_and_a_removed_camera_stays_known() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&(puppet.table() + ZONE));
    puppet.play_until(&daemon, GONE);
    daemon.post("/api/cameras/porch/disarm");
    let recorded = ids(&daemon, "camera=porch&type=motion_start");
    assert_eq!(daemon.send("PATCH", "/api/cameras/porch", json!({ "name": "door" })).status, 200);
    // In a file, the source tells that it is the same camera.
    puppet.name = "gate".into();
    daemon.write_config(&(puppet.table() + &camera("door 2", "missing.mp4")));
    daemon.restart();
    puppet.step(&daemon);
    let status = daemon.status("gate");
    assert!(status["state"] == "ready" && status["armed"] == false, "{status}");
    assert!(recorded.len() == 2 && ids(&daemon, "camera=gate&type=motion_start") == recorded);
    assert_eq!(visits(&daemon, "")[0]["camera"], "gate");

    assert!(daemon.reload(""));
    assert_eq!(daemon.get("/api/history/cameras").json()[1], json!({ "name": "gate", "zones": ["path"] }));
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
fn a_history_that_cannot_be_written_says_so_while_detection_and_the_pruning_of_clips_go_on() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = start_with_file(&format!("clips.max_megabytes = 1\n{}", puppet.table()), |path| {
        [path, &path.with_file_name("clips")].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        fs::write(path.with_file_name("clips/1.mp4"), vec![0; 1_000_001]).unwrap();
    });
    assert!(!daemon.path("state/clips/1.mp4").exists());
    let events = daemon.events();
    puppet.play_until(&daemon, CROSSING);
    events.wait_for(json!({ "type": "motion_start" }));
    assert!(daemon.get("/api/history/status").json()["problem"].is_string());
}
