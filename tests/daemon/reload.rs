//! SIGHUP.

use std::fs;

use serde_json::json;
use tempfile::tempdir;

use crate::api::foreground;
use crate::stage::{CLIP_FPS, CROSSING, H264, LEARNED, Puppet, ZONE, quiet_clip, street};
use crate::support::daemon::{Daemon, camera};
use crate::support::masks::MaskClient;
use crate::support::rtsp::RtspServer;

#[test]
fn an_untouched_camera_loses_no_frame() {
    let folder = tempdir().unwrap();
    let clip = quiet_clip(folder.path().join("quiet"), H264);
    let server = RtspServer::start(&[("main", &clip)], CLIP_FPS, None);
    let porch = camera("porch", server.url("main")) + "timeout_seconds = 60\n";
    let daemon = Daemon::start(&porch);
    let mut client = MaskClient::unix(&daemon, "porch");
    let first = client.read().header;
    let yard = camera("yard", server.url("main"));
    for others in [yard.clone(), yard.clone() + "transport = 'udp'\n", yard + ZONE, String::new()] {
        assert!(daemon.reload(&(others.clone() + &porch)));
        daemon.wait_for_frames(if others.is_empty() { "porch" } else { "yard" }, 2);
    }
    let last = client.read().header;
    // A reconnection would not show in the frame numbers, but it would in the counter.
    assert_eq!(last.frame - first.frame, last.sequence - first.sequence);
    assert_eq!(daemon.status("porch")["reconnects"], 0);
    assert_eq!(daemon.get("/api/cameras").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_changed_camera_keeps_its_background() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    let events = daemon.events();
    puppet.play_until(&daemon, CROSSING - 1.0);
    let changes = ["sensitivity = 60\n", "model = 'gmm'\ncomponents = 2\n", ZONE, "max_fps = 100\n"];
    for (index, change) in changes.into_iter().enumerate() {
        assert!(daemon.reload(&(puppet.table() + change)));
        if index == changes.len() - 1 {
            daemon.wait_for_state("porch", "connecting");
            puppet.hang_up();
        }
        puppet.step(&daemon);
        assert_eq!(daemon.status("porch")["state"], "ready", "{change}");
        assert!(foreground(&daemon, "porch") > 300, "{change}");
    }
    assert_eq!(events.matching(&json!({ "state": "learning" })).len(), 1);
}

#[test]
fn a_bad_file_leaves_the_old_configuration_running() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    puppet.play_until(&daemon, LEARNED);
    assert!(!daemon.reload(&(puppet.table() + "sensitivity = 500\n")));
    daemon.wait_for_log("bgsubd.toml: line 7: camera.sensitivity is 500, expected a number from 0 to 100");
    fs::remove_file(daemon.config_path()).unwrap();
    assert_eq!(daemon.post("/api/reload").status, 422);
    puppet.play_until(&daemon, CROSSING);
    let status = daemon.status("porch");
    assert_eq!((&status["motion"], &status["sensitivity"]), (&json!(true), &json!(50.0)));
}

#[test]
fn a_new_state_folder_waits_for_a_restart_and_so_does_its_token() {
    let daemon = Daemon::start("");
    fs::write(daemon.config_path(), "state_dir = 'elsewhere'\nhttp.listen = '127.0.0.1:0'\n").unwrap();
    assert_eq!(daemon.post("/api/reload").status, 204);
    daemon.wait_for_log("the change of state_dir takes effect at the next start");
    assert_eq!(daemon.get("/api/cameras").status, 200);
    assert!(!daemon.path("elsewhere").exists());
}
