//! Stopping, and what survives it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bgsubd::saved::SavedState;
use serde_json::json;
use tempfile::tempdir;

use crate::api::foreground;
use crate::assert_motion_is_paired;
use crate::stage::{CLIP_FPS, CROSSING, H264, LEARNED, Puppet, ZONE, empty_street, pacing_clip, street};
use crate::support::daemon::{Daemon, camera};
use crate::support::masks::MaskClient;
use crate::support::mosquitto::Broker;
use crate::support::rtsp::RtspServer;
use crate::support::{bgsubd, fixture, wait_for};

/// Users' folders hold files of this name, so it is part of the format.
pub const PORCH: &str = "state/porch-06799db7.background";

/// When systemd would kill it.
pub const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub fn released_state() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/state/version-1.background")
}

fn start_with_state(config: &str, state: &[u8]) -> Daemon {
    Daemon::start_with(config, |folder, _| {
        fs::create_dir(folder.join("state")).unwrap();
        fs::write(folder.join(PORCH), state).unwrap();
    })
}

#[test]
fn the_background_is_back_on_the_first_frame_unless_the_view_has_changed() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&puppet.table());
    let token = daemon.token.clone();
    puppet.play_until(&daemon, CROSSING);
    let person = foreground(&daemon, "porch");

    daemon.restart();
    // A start without a frame must not lose it.
    daemon.restart();
    puppet.step(&daemon);
    assert_eq!((daemon.status("porch")["state"].as_str(), &daemon.token), (Some("ready"), &token));
    assert!(foreground(&daemon, "porch").abs_diff(person) < person / 2);

    puppet.turn_to(empty_street().seed(7));
    daemon.restart();
    puppet.step(&daemon);
    assert_eq!(daemon.status("porch")["state"], "learning");
    daemon.wait_for_log("does not fit this view");
}

#[test]
fn a_file_of_version_1_is_restored() {
    let config = camera("porch", fixture()) + "max_height = 90\n";
    let daemon = start_with_state(&config, &fs::read(released_state()).unwrap());
    daemon.wait_for_log("the saved background still fits");
    assert_eq!(daemon.wait_for_frames("porch", 1)["learning_frozen"], true);
    assert!(!daemon.log().contains("porch: learning"));
}

#[test]
fn a_freeze_during_relearning_outlasts_a_restart() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&puppet.table());
    puppet.play_until(&daemon, LEARNED);
    ["relearn", "freeze"].iter().for_each(|command| _ = daemon.post(&format!("/api/cameras/porch/{command}")));
    daemon.restart();
    assert_eq!(daemon.status("porch")["learning_frozen"], true);
}

#[test]
fn a_damaged_file_is_set_aside_and_the_camera_relearns() {
    let sound = fs::read(released_state()).unwrap();
    let changed = |at: usize| [&sound[..at], &[sound[at] ^ 2], &sound[at + 1..]].concat();
    for damaged in [Vec::new(), sound[..sound.len() / 2].into(), changed(5000), changed(4)] {
        let mut puppet = Puppet::new("porch", street());
        let mut daemon = start_with_state(&puppet.table(), &damaged);
        puppet.play_until(&daemon, LEARNED);
        assert_eq!(daemon.status("porch")["state"], "ready");
        daemon.wait_for_log("set aside as");
        assert!(daemon.stop("TERM").0.success());
        assert!(fs::read(daemon.path(&format!("{PORCH}.damaged"))).unwrap() == damaged);
        assert!(SavedState::decode(&fs::read(daemon.path(PORCH)).unwrap()).is_ok());
    }
}

#[test]
fn a_state_that_cannot_be_saved_does_not_stop_detection() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&format!("save_interval_minutes = 0.001\n{}", puppet.table()));
    fs::create_dir(daemon.path(&format!("{PORCH}.new"))).unwrap();
    puppet.play_until(&daemon, LEARNED);
    daemon.wait_for_log("cannot save");
    puppet.play_until(&daemon, CROSSING);
    assert_eq!(daemon.status("porch")["motion"], true);
}

#[test]
fn sigkill_at_any_moment_leaves_state_that_loads() {
    let mut daemon = Daemon::start(&format!("save_interval_minutes = 0.001\n{}", camera("porch", fixture())));
    let (file, draft) = (daemon.path(PORCH), daemon.path(&format!("{PORCH}.new")));
    wait_for("the first save", || file.exists().then_some(()));
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        daemon.wait_for_state("porch", "ready");
        // Every other kill is aimed at a save that is under way.
        let deadline = Instant::now() + Duration::from_millis(random.u64(0..300) + 1000 * (round % 2));
        while Instant::now() < deadline && !(round % 2 == 1 && draft.exists()) {
            std::thread::sleep(Duration::from_micros(50));
        }
        daemon.kill();
        assert!(SavedState::decode(&fs::read(&file).unwrap()).is_ok(), "round {round}");
        daemon.restart();
    }
    MaskClient::unix(&daemon, "porch").read();
    assert_eq!(daemon.log().matches("still fits").count(), 12);
    assert!(!daemon.log().contains("cannot"));
}

#[test]
fn sigterm_ends_it_with_frozen_cameras_a_frozen_broker_and_stuck_clients() {
    let folder = tempdir().unwrap();
    let clip = pacing_clip(folder.path().join("pacing"), H264);
    let (server, broker) = (RtspServer::start(&[("main", &clip)], CLIP_FPS, None), Broker::start());
    let config = broker.table() + &camera("porch", server.url("main")) + "timeout_seconds = 600\n" + ZONE;
    let mut daemon = Daemon::start(&config);
    let (events, _clients) = (daemon.events(), MaskClient::both(&daemon, "porch"));
    events.wait_for(json!({ "type": "motion_start", "zone": "path" }));
    server.freeze();
    broker.freeze();
    // This one hangs while it connects.
    assert!(daemon.reload(&(config + &camera("late", server.url("main")))));

    let (status, took) = daemon.stop("TERM");
    assert!(status.success() && took < STOP_TIMEOUT, "{status} after {took:?}");
    events.wait_for(json!({ "camera": "porch", "state": "offline" }));
    assert_motion_is_paired(&events.all());
    assert!(SavedState::decode(&fs::read(daemon.path(PORCH)).unwrap()).is_ok());
    assert!(!daemon.path("state/masks.sock").exists() && !daemon.log().contains("did not stop in time"));
}

#[test]
fn a_second_daemon_on_the_same_folder_or_port_is_refused_and_harms_nothing() {
    let daemon = Daemon::start(&camera("porch", fixture()));
    let other = daemon.path("other.toml");
    fs::write(&other, format!("state_dir = 'other'\nhttp.listen = '{}'", daemon.address)).unwrap();
    for (file, reason) in [(daemon.config_path(), "another bgsubd uses"), (other, "cannot listen on")] {
        let output = bgsubd().args(["run", "--config"]).arg(file).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason));
    }
    MaskClient::unix(&daemon, "porch").read();
}
