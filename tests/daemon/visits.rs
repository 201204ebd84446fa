//! Visits as they are kept, arming, occupancy and the counts of lines.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::stage::{CROSSING, LEARNED, OVER, Puppet, ROUND, SHORT_GAP, ZONE, street};
use crate::support::daemon::Daemon;
use crate::support::mosquitto::Broker;
use crate::support::wait_for;
use crate::support::webhook::WebhookServer;

pub const GATE: &str = "[[camera.line]]\nname = 'gate'\nfrom = [0.5, 0.2]\nto = [0.5, 1]\n";

pub fn visits(daemon: &Daemon, query: &str) -> Vec<Value> {
    serde_json::from_value(daemon.get(&format!("/api/visits?{query}")).json()).unwrap()
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn a_visit_is_listed_while_it_lasts_and_kept_with_its_zones_and_a_clean_best_frame() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&(puppet.table() + SHORT_GAP + ZONE));
    let (events, mut frames) = (daemon.events(), Vec::new());
    let mut play_until = |seconds: f32| {
        while (frames.len() as u64) < street().frames(seconds) {
            puppet.step(&daemon);
            frames.push(daemon.get("/api/cameras/porch/frame.jpg").body);
        }
    };
    play_until(CROSSING);
    let (open, status) = (visits(&daemon, "").pop().unwrap(), daemon.status("porch"));
    assert_eq!([&open["end"], &open["id"]], [&Value::Null, &status["visit"]]);
    assert_eq!([&status["occupied"], &status["zones_occupied"]], [&json!(true), &json!(["path"])]);
    play_until(OVER + ROUND);
    let end = events.wait_for(json!({ "type": "visit_end", "visit": open["id"] }));
    assert_eq!(daemon.status("porch")["occupied"], false);

    daemon.restart();
    let [second, first] = &visits(&daemon, "")[..] else { panic!("{:?}", visits(&daemon, "")) };
    assert!(first["id"] == open["id"] && second["id"].as_u64() > first["id"].as_u64());
    let seconds = time(&first["end"]).duration_since(time(&first["start"])).as_secs_f64();
    let in_zone = first["zones"][0]["seconds"].as_f64().unwrap();
    assert!((4.0..7.0).contains(&seconds) && first["duration"] == seconds && in_zone > 3.0, "{first}");
    assert_eq!([&first["camera"], &first["zones"][0]["name"]], ["porch", "path"]);
    assert_eq!(daemon.get(&format!("/api/visits/{}", first["id"])).json(), *first);
    let best = daemon.get(&format!("/api/visits/{}/snapshot.jpg", first["id"])).body;
    assert!(best == frames[end["best_frame"].as_u64().unwrap() as usize]);

    let before_second = format!("before={}", second["id"]);
    for (query, count) in [("zone=path", 2), ("zone=", 0), ("camera=yard", 0), ("limit=1", 1), (&before_second, 1)] {
        assert_eq!(visits(&daemon, query).len(), count, "{query}");
    }
    for (path, status) in [("/1", 404), ("/1/snapshot.jpg", 404), ("/1/clip.mp4", 404), ("/x", 400), ("?type=a", 400)] {
        assert_eq!(daemon.get(&format!("/api/visits{path}")).status, status, "{path}");
    }
}

#[test]
fn clips_are_served_in_ranges_and_go_when_too_old_too_many_or_newly_private() {
    let mut puppet = Puppet::new("porch", street());
    let config = "clips.max_megabytes = 1\n".to_owned() + &puppet.table() + SHORT_GAP;
    let mut daemon = Daemon::start(&config);
    puppet.play_until(&daemon, OVER + 3.0 * ROUND);
    let ids: Vec<_> = visits(&daemon, "").iter().map(|visit| visit["id"].clone()).collect();
    let file = |daemon: &Daemon, index: usize| daemon.path(&format!("state/clips/{}.mp4", ids[index]));
    let bytes: Vec<_> = (0..300_000_u32).map(|at| (at % 251) as u8).collect();
    assert!(daemon.stop("TERM").0.success());
    (0..4).for_each(|index| fs::write(file(&daemon, index), &bytes).unwrap());
    fs::File::open(file(&daemon, 1)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    daemon.restart();
    let have_clips = || visits(&daemon, "").iter().map(|visit| visit["has_clip"] == true).collect::<Vec<_>>();
    assert_eq!(have_clips(), [true, false, true, false]);

    let (path, bearer) = (format!("/api/visits/{}/clip.mp4", ids[0]), daemon.bearer());
    let part = |range| daemon.request("GET", &path, &[("authorization", &bearer), ("range", range)], b"");
    let (whole, middle) = (daemon.get(&path), part("bytes=1000-1999"));
    assert!(whole.body == bytes && whole.headers["content-type"] == "video/mp4");
    assert!(middle.status == 206 && middle.body == bytes[1000..2000]);
    assert_eq!([part("bytes=999999-").status, daemon.request("GET", &path, &[], b"").status], [416, 401]);

    assert!(daemon.reload(&(config + crate::privacy::PRIVATE)));
    assert_eq!(daemon.get(&path).status, 404);
    wait_for("the files to go", || (fs::read_dir(daemon.path("state/clips")).unwrap().count() == 0).then_some(()));
}

#[test]
fn a_disarmed_camera_keeps_and_calls_nothing_and_stays_so_across_a_kill() {
    let (server, mut puppet) = (WebhookServer::start(&[200]), Puppet::new("porch", street()));
    let hook = server.table() + "events = ['visit_start', 'visit_end', 'motion_start']\n";
    let mut daemon = Daemon::start(&(hook + &puppet.table() + SHORT_GAP));
    assert_eq!(daemon.post("/api/cameras/porch/disarm").json()["armed"], false);
    daemon.kill();
    daemon.restart();
    puppet.play_until(&daemon, CROSSING);
    let status = daemon.status("porch");
    assert!(status["armed"] == false && status["motion"] == true && crate::api::foreground(&daemon, "porch") > 300);
    puppet.play_until(&daemon, OVER);
    let history = daemon.get("/api/history").json();
    assert!(history.as_array().unwrap().iter().all(|entry| entry["has_snapshot"] == false), "{history}");
    assert!(visits(&daemon, "").is_empty() && server.posts().is_empty());

    assert_eq!(daemon.post("/api/arm").status, 204);
    puppet.play_until(&daemon, ROUND + CROSSING);
    // Whoever heard of the start hears of the end.
    assert_eq!(daemon.post("/api/disarm").status, 204);
    let types: Vec<_> = server.wait_for(3).into_iter().map(|post| post.body["type"].clone()).collect();
    assert_eq!(types, ["motion_start", "visit_start", "visit_end"]);
    assert!(visits(&daemon, "")[0]["end"].is_string());
}

#[test]
fn cameras_are_armed_on_mqtt_one_by_one_or_all_at_once() {
    let broker = Broker::start();
    let (subscriber, puppets) = (broker.subscribe(), ["porch", "yard"].map(|name| Puppet::new(name, street())));
    let daemon = Daemon::start(&(broker.table() + "node = 'box'\n" + &puppets[0].table() + &puppets[1].table()));
    subscriber.wait_for("bgsubd/box/status", "online");
    for (topic, payload, armed) in
        [("cameras/yard/armed", "OFF", [true, false]), ("armed", "ON", [true; 2]), ("armed", "OFF", [false; 2])]
    {
        subscriber.publish(&format!("bgsubd/box/{topic}/set"), payload, false);
        for (name, is_armed) in ["porch", "yard"].into_iter().zip(armed) {
            daemon.wait_until(name, "the switch", |status| status["armed"] == is_armed);
            subscriber.wait_for(&format!("bgsubd/box/cameras/{name}/armed"), if is_armed { "ON" } else { "OFF" });
        }
        subscriber.wait_for("bgsubd/box/armed", if armed == [true; 2] { "ON" } else { "OFF" });
    }
}

#[test]
fn crossings_occupancy_and_pictures_reach_the_api_the_metrics_and_mqtt() {
    let (broker, mut puppet) = (Broker::start(), Puppet::new("porch", street()));
    let subscriber = broker.subscribe();
    let mqtt = broker.table() + "node = 'box'\nlive_picture_seconds = 1\n";
    let daemon = Daemon::start(&(mqtt + &puppet.table() + SHORT_GAP + ZONE + GATE));
    let topic = |leaf: &str| format!("bgsubd/box/cameras/porch/{leaf}");
    puppet.play_until(&daemon, LEARNED);
    subscriber.wait_for(&topic("occupied"), "OFF");
    puppet.play_until(&daemon, CROSSING);
    ["occupied", "zones/path/occupied"].iter().for_each(|leaf| subscriber.wait_for(&topic(leaf), "ON"));
    puppet.play_until(&daemon, OVER + ROUND);
    subscriber.wait_for(&topic("zones/path/occupied"), "OFF");

    assert_eq!(daemon.status("porch")["line_counts"], json!({ "gate": { "left": 0, "right": 2 } }));
    subscriber.wait_for(&topic("lines/gate/right"), "2");
    let metric = r#"bgsubd_line_crossings_total{camera="porch",line="gate",direction="right"} 2"#;
    assert!(daemon.get("/metrics").text().lines().any(|line| line == metric));
    let best = daemon.get(&format!("/api/visits/{}/snapshot.jpg", visits(&daemon, "")[0]["id"])).body;
    wait_for("the best frame", || subscriber.on(&topic("visit_snapshot")).pop().filter(|jpeg| *jpeg == best));
    let live = daemon.get("/api/cameras/porch/frame.jpg").body;
    wait_for("the live picture", || subscriber.on(&topic("live")).pop().filter(|jpeg| *jpeg == live));
}

#[test]
fn motion_and_a_visit_that_were_open_at_a_kill_get_their_ends_everywhere() {
    let (broker, server) = (Broker::start(), WebhookServer::start(&[200]));
    let (subscriber, mut puppet) = (broker.subscribe(), Puppet::new("porch", street()));
    let outputs = broker.table() + "node = 'box'\n" + &server.table() + "events = ['visit_end']\n";
    let mut daemon = Daemon::start(&(outputs + &puppet.table() + ZONE));
    subscriber.wait_for("bgsubd/box/status", "online");
    puppet.play_until(&daemon, CROSSING + 2.0);
    subscriber.wait_for("bgsubd/box/cameras/porch/zones/path/motion", "ON");
    let id = visits(&daemon, "")[0]["id"].clone();
    daemon.kill();
    daemon.restart();

    let visit = visits(&daemon, "").remove(0);
    assert!(visit["end"].is_string() && visit["has_snapshot"] == true, "{visit}");
    assert!(visit["duration"].as_f64() >= Some(2.0), "{visit}");
    assert_eq!(server.wait_for(1)[0].body["visit"], id);
    let mut history: Vec<Value> = serde_json::from_value(daemon.get("/api/history").json()).unwrap();
    history.reverse();
    crate::assert_motion_is_paired(&history);
    let heard = || crate::mqtt::events(&subscriber);
    wait_for("the ends on MQTT", || heard().into_iter().find(|event| event["type"] == "visit_end"));
    crate::assert_motion_is_paired(&heard());
}
