//! Status, metrics, events and commands.

use bgsubd::scene::{Actor, Effect, Scene};
use serde_json::{Value, json};

use crate::assert_motion_is_paired;
use crate::stage::{CROSSING, GONE, LEARNED, Puppet, ROUND, SIZE, ZONE, empty_street, street};
use crate::support::daemon::{Daemon, camera_path};
use crate::support::wait_for;

/// The number of foreground pixels in `mask.png`.
pub fn foreground(daemon: &Daemon, camera: &str) -> usize {
    let mask = image::load_from_memory(&daemon.get(&format!("{}/mask.png", camera_path(camera))).body).unwrap();
    mask.into_luma8().iter().filter(|&&pixel| pixel == 255).count()
}

#[test]
fn status_pictures_and_metrics_follow_a_camera_of_any_name() {
    let name = r#"Tür "1"/a\b #?%41 <i>"#;
    let (mut puppet, path) = (Puppet::new(name, street()), camera_path(name));
    let daemon = Daemon::start(&(puppet.table() + ZONE));
    assert_eq!(daemon.status(name)["state"], "connecting");
    let answer = daemon.get(&format!("{path}/frame.jpg"));
    assert_eq!((answer.status, answer.json()), (503, json!({ "error": "the camera has given no picture yet" })));
    assert_eq!(daemon.get("/api/cameras/nobody/frame.jpg").status, 404);

    let events = daemon.events();
    puppet.step(&daemon);
    assert_eq!(daemon.get(&format!("{path}/mask.png")).headers["x-state"], "learning");
    puppet.play_until(&daemon, CROSSING);
    let status = &daemon.get("/api/cameras").json()[0];
    let expected = json!({
        "name": name, "state": "ready", "width": 320, "height": 180, "frames": 65, "dropped": 0,
        "motion": true, "zones_in_motion": ["path"], "problem": null,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&status[key], value, "{key}"));
    let event = events.wait_for(json!({ "type": "motion_start", "camera": name, "zone": null }));
    assert_eq!(event["time"].as_f64(), event["frame"].as_f64().map(|frame| frame / 5.0));
    assert!(event["wall_time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());

    for file in ["frame.jpg", "background.jpg", "overlay.jpg", "mask.png"] {
        let picture = image::load_from_memory(&daemon.get(&format!("{path}/{file}")).body).unwrap();
        assert_eq!((picture.width(), picture.height()), (320, 180), "{file}");
    }
    let small = image::load_from_memory(&daemon.get(&format!("{path}/frame.jpg?width=160")).body).unwrap();
    assert_eq!((small.width(), small.height()), (160, 90));
    assert!((300..SIZE.area() / 10).contains(&foreground(&daemon, name)));

    let (metrics, label) = (daemon.get("/metrics").text(), r#"camera="Tür \"1\"/a\\b #?%41 <i>""#);
    for line in [
        format!("bgsubd_frames_total{{{label}}} 65.0"),
        format!("bgsubd_motion{{{label}}} 1.0"),
        format!("bgsubd_camera_state{{{label},state=\"ready\"}} 1"),
        "bgsubd_clients 1".into(),
    ] {
        assert!(metrics.lines().any(|found| found == line), "no {line} in {metrics}");
    }
}

#[test]
fn a_parked_car_stays_foreground_until_learning_resumes() {
    let car = Actor::car(0.2).at(10.0, [-0.3, 0.7]).at(13.0, [0.5, 0.7]).stay();
    let mut puppet = Puppet::new("porch", Scene::new(SIZE, 1.0).actor(car));
    let mut daemon = Daemon::start(&puppet.table());
    puppet.play_until(&daemon, LEARNED);
    assert_eq!(daemon.post("/api/cameras/porch/freeze").json()["learning_frozen"], true);
    puppet.play_until(&daemon, 15.0);
    let parked = foreground(&daemon, "porch");
    assert!(parked > 1000);

    puppet.play_until(&daemon, 400.0);
    daemon.restart();
    puppet.play_until(&daemon, 600.0);
    assert_eq!(daemon.status("porch")["learning_frozen"], true);
    assert!(foreground(&daemon, "porch") > parked * 8 / 10);

    assert_eq!(daemon.post("/api/cameras/porch/resume").json()["learning_frozen"], false);
    let is_absorbed = |seconds: u16| {
        puppet.play_until(&daemon, seconds.into());
        foreground(&daemon, "porch") == 0
    };
    assert!((600..1185).step_by(15).any(is_absorbed));
}

#[test]
fn relearning_takes_the_scene_as_it_is_even_while_learning_is_frozen() {
    let bag = Actor::bag(0.2).at(10.0, [0.5, 0.9]).stay();
    let mut puppet = Puppet::new("porch", empty_street().actor(bag));
    let daemon = Daemon::start(&puppet.table());
    puppet.play_until(&daemon, LEARNED);
    daemon.post("/api/cameras/porch/freeze");
    puppet.play_until(&daemon, 12.0);
    assert!(foreground(&daemon, "porch") > 100);
    assert_eq!(daemon.post("/api/cameras/porch/relearn").status, 200);
    puppet.step(&daemon);
    assert_eq!(daemon.status("porch")["state"], "learning");
    puppet.play_until(&daemon, 12.0 + LEARNED);
    assert_eq!((daemon.status("porch")["state"].as_str(), foreground(&daemon, "porch")), (Some("ready"), 0));
}

#[test]
fn a_covered_lens_and_a_stuck_picture_are_named_and_a_noise_free_scene_is_neither() {
    let troubled = empty_street().effect(Effect::Covered, 10.0..14.0).effect(Effect::Frozen, 25.0..32.0);
    let [mut troubled, mut still] = [("a", troubled), ("b", street().noise(0.0))].map(|(n, it)| Puppet::new(n, it));
    let daemon = Daemon::start(&(troubled.table() + &still.table()));
    let events = daemon.events();
    troubled.play_until(&daemon, 36.0);
    still.play_until(&daemon, CROSSING);
    events.wait_for(json!({ "type": "motion_start", "camera": "b" }));
    let states = |camera| -> Vec<Value> {
        let events = events.matching(&json!({ "type": "camera_state", "camera": camera }));
        events.iter().map(|event| event["state"].clone()).collect()
    };
    assert_eq!(states("a"), ["learning", "ready", "covered", "ready", "frozen", "ready"]);
    assert_eq!(states("b"), ["learning", "ready"]);
    assert!(events.matching(&json!({ "type": "motion_start", "camera": "a" })).is_empty());
}

#[test]
fn every_start_gets_its_end_whatever_breaks_the_motion_off() {
    let mut puppet = Puppet::new("porch", street());
    let (plain, zoned) = (puppet.table(), puppet.table() + ZONE);
    let mut daemon = Daemon::start_with(&zoned, |folder, run| _ = run.arg("--events").arg(folder.join("events")));
    let events = daemon.events();
    let breaks: [&dyn Fn(&mut Puppet); 6] = [
        &|_| {},
        &|puppet| {
            puppet.hang_up();
            daemon.wait_for_state("porch", "offline");
        },
        &|_| assert!(daemon.reload(&plain)),
        &|_| assert!(daemon.reload(&format!("{plain}model = 'opencv-mog2'\n{ZONE}"))),
        &|puppet| {
            assert!(daemon.reload("") && daemon.reload(&zoned));
            puppet.hang_up();
        },
        &|_| drop(daemon.post("/api/cameras/porch/relearn")),
    ];
    let mut start = 0.0;
    for interrupt in breaks {
        puppet.play_until(&daemon, start + CROSSING + 2.0);
        assert_eq!(daemon.status("porch")["zones_in_motion"], json!(["path"]), "at {start}");
        interrupt(&mut puppet);
        puppet.play_until(&daemon, start + GONE);
        assert!(daemon.reload(&zoned));
        start += ROUND;
    }
    puppet.play_until(&daemon, start + CROSSING);
    assert_eq!(daemon.status("porch")["motion"], true);
    assert!(daemon.stop("TERM").0.success());

    let written = std::fs::read_to_string(daemon.path("events")).unwrap();
    let written: Vec<Value> = written.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_motion_is_paired(&written);
    wait_for("the same events on HTTP", || (events.all() == written).then_some(()));
}

#[test]
fn an_events_file_that_cannot_be_written_does_not_stop_detection() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start_with(&puppet.table(), |_, run| _ = run.args(["--events", "/dev/full"]));
    puppet.play_until(&daemon, LEARNED);
    daemon.wait_for_log("No space left");
    puppet.play_until(&daemon, CROSSING);
    assert_eq!(daemon.status("porch")["motion"], true);
}
