//! The video of each visit.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::stage::{CLIP_FPS, CROSSING, H264, H265, OVER, Puppet, ROUND, SHORT_GAP, quiet_clip, street};
use crate::support::daemon::{Daemon, camera};
use crate::support::rtsp::RtspServer;
use crate::support::{crossings, duration, frame_hashes, probe, transcode, wait_for};
use crate::visits::visits;

const CLIPS: &str = "clips = true\n";
const PRIVATE_CORNER: &str = "[[camera.privacy]]\npolygon = [[0, 0], [0.5, 0], [0.5, 0.4], [0, 0.4]]\n";

fn first_visit(daemon: &Daemon) -> Value {
    wait_for("a visit", || visits(daemon, "").pop())["id"].clone()
}

fn clip_file(daemon: &Daemon, visit: &Value) -> PathBuf {
    daemon.path(&format!("state/clips/{visit}.mp4"))
}

/// Waits until the clip has its index, and downloads it.
fn finished_clip(daemon: &Daemon, visit: &Value) -> PathBuf {
    let bytes = wait_for("a finished clip", || {
        let answer = daemon.get(&format!("/api/visits/{visit}/clip.mp4"));
        let has_box = |name: &[u8]| answer.body.windows(4).any(|bytes| bytes == name);
        (answer.status == 200 && has_box(b"moov") && !has_box(b"mvex")).then_some(answer.body)
    });
    fs::write(daemon.path("download.mp4"), bytes).unwrap();
    daemon.path("download.mp4")
}

fn brightest_in_corner(video: &Path) -> u8 {
    let corner = transcode(video, "-vf crop=150:64:0:0 -pix_fmt gray -f rawvideo", video.with_extension("grey"));
    fs::read(corner).unwrap().into_iter().max().unwrap()
}

#[test]
fn a_clip_holds_the_cameras_own_pictures_from_five_seconds_before_the_visit() {
    let folder = TempDir::new().unwrap();
    let source = crossings(17, "-g 20 -bf 2", folder.path().join("street.mp4"));
    let daemon = Daemon::start(&(camera("porch", &source) + CLIPS + SHORT_GAP));
    let clip = finished_clip(&daemon, &first_visit(&daemon));
    let (all, shown) = (frame_hashes(&source), frame_hashes(&clip));
    // The walker is in view from frame 61 to 94.
    let first = (0..all.len()).find(|&first| all[first..].starts_with(&shown)).expect("the packets are copied");
    assert!(first <= 20 && (95..130).contains(&(first + shown.len())), "{} frames from {first}", shown.len());
    assert_eq!(visits(&daemon, "").pop().unwrap()["has_clip"], true);
}

#[test]
fn clips_are_copied_from_the_clip_source_in_both_codecs_and_its_failure_is_shown() {
    for (options, name, codec) in [(H264, "main.h264", "h264"), (H265, "main.h265", "hevc")] {
        let folder = TempDir::new().unwrap();
        let main = quiet_clip(folder.path().join(name), &format!("-vf scale=640:360 {options}"));
        let mut server = RtspServer::start(&[("main", &main)], CLIP_FPS, None);
        let source = crossings(17, "", folder.path().join("street.mp4"));
        let table = camera("porch", source) + &format!("clip_source = '{}'\n", server.url("main"));
        let daemon = Daemon::start(&(table + CLIPS + SHORT_GAP));
        let clip = finished_clip(&daemon, &first_visit(&daemon));
        assert_eq!(probe(&clip, "stream=codec_name,width"), [format!("{codec},640")]);
        let (sent, shown) = (frame_hashes(&main), frame_hashes(&clip));
        assert!(shown.len() > 40 && shown.iter().all(|picture| sent.contains(picture)), "{codec}: {}", shown.len());

        server.kill();
        let status = daemon.wait_until("porch", "a problem", |status| status["clip_problem"].is_string());
        assert!(status["clip_problem"].as_str().unwrap().starts_with("clip_source: ") && status["state"] == "ready");
    }
}

#[test]
fn a_private_area_is_black_and_drawing_one_replaces_the_clip_under_way() {
    let mut puppet = Puppet::new("porch", street());
    let table = puppet.table() + CLIPS + SHORT_GAP;
    let daemon = Daemon::start(&table);
    puppet.play_until(&daemon, OVER);
    let first = first_visit(&daemon);
    assert!(brightest_in_corner(&finished_clip(&daemon, &first)) > 100);

    puppet.play_until(&daemon, CROSSING + ROUND);
    let second = daemon.status("porch")["visit"].clone();
    assert!(daemon.reload(&(table + PRIVATE_CORNER)));
    puppet.play_until(&daemon, OVER + ROUND);
    assert!(brightest_in_corner(&finished_clip(&daemon, &second)) < 12);
    assert!(!clip_file(&daemon, &first).exists());
}

#[test]
fn a_clip_plays_after_a_sigkill() {
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start(&(puppet.table() + CLIPS));
    puppet.play_until(&daemon, CROSSING);
    let (visit, copy) = (first_visit(&daemon), daemon.path("copy.mp4"));
    let fragments = |file| fs::read(file).unwrap_or_default().windows(4).filter(|bytes| bytes == b"moof").count();
    wait_for("the clip to be written", || (fragments(clip_file(&daemon, &visit)) >= 6).then_some(()));
    daemon.kill();
    daemon.restart();
    fs::write(&copy, daemon.get(&format!("/api/visits/{visit}/clip.mp4")).body).unwrap();
    assert!(frame_hashes(&copy).len() >= 25);
}

#[test]
fn a_clip_is_cut_at_the_longest_length_and_a_disarmed_camera_makes_none() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&("clips.max_seconds = 4\n".to_owned() + &puppet.table() + CLIPS + SHORT_GAP));
    puppet.play_until(&daemon, OVER);
    let seconds = duration(&finished_clip(&daemon, &first_visit(&daemon)));
    assert!((3.5..4.5).contains(&seconds), "{seconds}");
    daemon.post("/api/cameras/porch/disarm");
    puppet.play_until(&daemon, OVER + ROUND);
    assert_eq!(fs::read_dir(daemon.path("state/clips")).unwrap().count(), 1);
}

#[test]
fn a_folder_that_takes_no_clip_is_named_and_stops_nothing() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&(puppet.table() + CLIPS + SHORT_GAP));
    let (folder, events) = (daemon.path("state/clips"), daemon.events());
    fs::remove_dir(&folder).unwrap();
    puppet.play_until(&daemon, OVER);
    events.wait_for(json!({ "type": "visit_end" }));
    daemon
        .wait_until("porch", "a problem", |status| status["clip_problem"].to_string().contains("cannot write a clip"));

    fs::create_dir(&folder).unwrap();
    puppet.play_until(&daemon, OVER + ROUND);
    daemon.wait_until("porch", "no problem", |status| status["clip_problem"].is_null());
    assert!(duration(&finished_clip(&daemon, &visits(&daemon, "")[0]["id"])) > 9.0);
}
