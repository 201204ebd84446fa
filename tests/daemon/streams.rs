//! Cameras on a real RTSP server, and what goes wrong with them.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bgsubd::internal::{Capture, Options, Source, Stop};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::assert_motion_is_paired;
use crate::restart::STOP_TIMEOUT;
use crate::stage::{CLIP_FPS, H264, H265, SIZE, ZONE, pacing_clip, quiet_clip};
use crate::support::daemon::{Daemon, camera};
use crate::support::masks::MaskClient;
use crate::support::rtsp::RtspServer;
use crate::support::{PATIENCE, transcode, wait_for};

/// In hundredths of a second.
fn cpu_time(daemon: &Daemon) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", daemon.pid())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn a_frozen_or_killed_server_is_reported_and_comes_back_while_other_cameras_go_on() {
    let folder = tempdir().unwrap();
    let clip = pacing_clip(folder.path().join("pacing"), H264);
    let [mut failing, mut sound] = [(); 2].map(|()| RtspServer::start(&[("main", &clip)], CLIP_FPS, None));
    let mut daemon = Daemon::start(&(camera("porch", failing.url("main")) + ZONE + &camera("yard", sound.url("main"))));
    let events = daemon.events();
    daemon.wait_until("porch", "motion", |status| status["motion"] == true);

    failing.freeze();
    assert_eq!(daemon.wait_for_state("porch", "offline")["problem"], "timed out waiting for video");
    let stalled = events.wait_for(json!({ "camera": "porch", "state": "stalled" }));
    events.wait_for(json!({ "type": "motion_end", "camera": "porch", "zone": null, "frame": stalled["frame"] }));
    failing.thaw();
    daemon.wait_for_state("porch", "ready");

    failing.kill();
    let is_refused = |status: &Value| status["problem"].as_str().is_some_and(|it| it.starts_with("connection refused"));
    assert_eq!(daemon.wait_until("porch", "a refusal", is_refused)["state"], "offline");
    failing.restart();
    assert_eq!(daemon.wait_for_state("porch", "ready")["reconnects"], 2);

    assert_eq!(daemon.status("yard")["reconnects"], 0);
    let states = events.matching(&json!({ "camera": "yard", "type": "camera_state" }));
    assert!(states.iter().all(|event| event["state"] == "learning" || event["state"] == "ready"), "{states:?}");

    sound.kill();
    failing.freeze();
    daemon.wait_until("porch", "trouble", |status| status["state"] != "ready");
    let before = cpu_time(&daemon);
    sleep(Duration::from_secs(2));
    assert!(cpu_time(&daemon) - before <= 6, "over 3 % of a core while no camera sends");

    let (status, took) = daemon.stop("TERM");
    assert!(status.success() && took < STOP_TIMEOUT, "{status} after {took:?}");
    assert_motion_is_paired(&events.all());
    let times: Vec<_> = events.matching(&json!({ "camera": "porch" })).iter().map(|it| it["time"].as_f64()).collect();
    assert!(times.is_sorted(), "{times:?}");
}

#[test]
fn five_hundred_reconnects_leave_memory_threads_and_descriptors_flat() {
    const CAMERAS: usize = 25;
    let folder = tempdir().unwrap();
    let clip = quiet_clip(folder.path().join("quiet"), &format!("-vf scale=128:72 {H264} -g 2"));
    let mut server = RtspServer::start(&[("main", &clip)], CLIP_FPS, None);
    let table = |index| camera(&format!("camera {index}"), server.url("main")) + "timeout_seconds = 60\n";
    let daemon = Daemon::start(&format!("history.enabled = false\n{}", (0..CAMERAS).map(table).collect::<String>()));
    let wait_for_all = |reconnects: u64| {
        let is_back = |camera: &Value| camera["frames"] != 0 && camera["reconnects"].as_u64() >= Some(reconnects);
        wait_for("all cameras", || daemon.get("/api/cameras").json().as_array()?.iter().all(is_back).then_some(()));
        // Each must have had more than one frame, or its retries slow down.
        daemon.wait_for_frames("camera 0", 3);
    };
    let count = |folder| fs::read_dir(format!("/proc/{}/{folder}", daemon.pid())).unwrap().count();
    let pages = || fs::read_to_string(format!("/proc/{}/statm", daemon.pid())).unwrap();
    let mut usage = Vec::new();
    for round in 0..=500 / CAMERAS as u64 {
        wait_for_all(round);
        usage.push([count("task"), count("fd"), pages().split(' ').nth(1).unwrap().parse().unwrap()]);
        server.restart();
    }
    // The least of a few rounds, since a save or a request may be under way.
    let least = |rounds: &[[usize; 3]]| [0, 1, 2].map(|kind| rounds.iter().map(|round| round[kind]).min().unwrap());
    let (early, late) = (least(&usage[5..9]), least(&usage[17..]));
    assert!(late[0] <= early[0] + 2 && late[1] <= early[1] + 2 && late[2] <= early[2] + early[2] / 20, "{usage:?}");
}

#[test]
fn damaged_frames_neither_alarm_nor_teach_and_a_long_spell_of_them_is_reported() {
    let folder = tempdir().unwrap();
    let [h264, h265] =
        [("h264", H264), ("h265", H265)].map(|(name, codec)| quiet_clip(folder.path().join(name), codec));
    let mut server = RtspServer::start(&[("h264", &h264), ("h265", &h265)], 25, None);
    let table = |name, stream, transport| camera(name, server.url(stream)) + &format!("transport = '{transport}'\n");
    let config = table("h264", "h264", "udp") + &table("h265", "h265", "udp");
    let daemon = Daemon::start(&config);
    let events = daemon.events();
    daemon.wait_for_frames("h265", 3);
    // It joins the running stream between keyframes.
    assert!(daemon.reload(&(config + &table("late", "h265", "tcp"))));
    let names = ["h264", "h265", "late"];
    names.iter().for_each(|name| drop(daemon.wait_for_state(name, "ready")));

    server.lose_packets(0.03);
    for name in names {
        daemon.wait_until(name, "damage", |status| status["damaged"].as_u64() > Some(30));
    }
    server.lose_packets(0.25);
    let is_blind = |status: &Value| status["problem"].as_str().is_some_and(|problem| problem.contains("damaged"));
    assert_eq!(daemon.wait_until("h264", "blindness", is_blind)["state"], "stalled");

    server.lose_packets(0.0);
    for name in names {
        let mut client = MaskClient::unix(&daemon, name);
        let whole = std::iter::repeat_with(|| client.read()).filter(|message| !message.header.damaged);
        whole.take(10).for_each(|message| assert_eq!(message.mask.count(), 0, "{name}"));
        daemon.wait_for_state(name, "ready");
    }
    let alarms: Vec<_> = events.all().into_iter().filter(|event| event["type"] != "camera_state").collect();
    assert!(alarms.is_empty(), "{alarms:?}");
}

#[test]
fn a_new_size_is_learned_with_its_zones_and_the_mask_file_keeps_the_first() {
    let folder = tempdir().unwrap();
    let [joined, masks] = ["joined", "masks.mkv"].map(|name| folder.path().join(name));
    let small = quiet_clip(folder.path().join("small"), H264);
    let large = pacing_clip(folder.path().join("large"), &format!("-vf scale=400:300 {H264}"));
    fs::write(&joined, [&small, &large].map(|clip| fs::read(clip).unwrap()).concat()).unwrap();
    let server = RtspServer::start(&[("main", &joined)], CLIP_FPS, None);
    let config = camera("porch", server.url("main")) + ZONE;
    let mut daemon = Daemon::start_with(&config, |_, command| _ = command.arg("--masks").arg(&masks));
    let events = daemon.events();
    events.wait_for(json!({ "type": "scene_change", "cause": "size" }));
    events.wait_for(json!({ "type": "motion_start", "zone": "path" }));
    let status = daemon.status("porch");
    assert_eq!([&status["width"], &status["height"]], [400, 300]);
    assert!(daemon.stop("INT").0.success());

    let mut file = Capture::open(&Source::Path(masks), &Options::default(), &Stop::default()).unwrap();
    let sizes: Vec<_> = std::iter::from_fn(|| file.read().unwrap()).map(|frame| frame.picture().size()).collect();
    assert!(sizes.len() > 30 && sizes.iter().all(|&size| size == SIZE), "{sizes:?}");
}

#[test]
fn odd_formats_and_caps_find_the_same_person_without_a_log_flood() {
    let folder = tempdir().unwrap();
    let clean = pacing_clip(folder.path().join("clean"), H264);
    let variant = |name: &str, options| {
        let options = format!("-frames:v 200 -preset ultrafast -bf 0 -g 10 -crf 20 {options}");
        transcode(&clean, &options, folder.path().join(name).with_extension("mkv"))
    };
    let full = variant("full", "-pix_fmt yuvj420p");
    let deep = variant("deep", "-pix_fmt yuv420p10le");
    let odd = variant("odd", "-vf scale=331:187 -pix_fmt yuv444p");
    let streams = [("clean", &*clean), ("full", &full), ("deep", &deep), ("odd", &odd), ("capped", &clean)];
    let server = RtspServer::start(&streams, CLIP_FPS, None);
    let config: String = streams.iter().map(|(name, _)| camera(name, server.url(name))).collect();
    let daemon = Daemon::start(&(config + "max_height = 90\nmax_fps = 5\nhardware_decoding = true\n"));
    let events = daemon.events();
    let start = |name| events.wait_for(json!({ "type": "motion_start", "camera": name }))["time"].as_f64().unwrap();
    for (name, _) in streams {
        assert!((start(name) - start("clean")).abs() < 1.0, "{name}: {} against {}", start(name), start("clean"));
    }
    let mut client = MaskClient::unix(&daemon, "capped");
    let [first, second] = [(); 2].map(|()| client.read().header);
    assert_eq!((first.width, first.height, daemon.status("odd")["width"].as_u64()), (160, 90, Some(331)));
    assert!(second.frame - first.frame >= 2 * (second.sequence - first.sequence) - 1);
    assert!(daemon.status("capped")["frames"].as_u64() < Some(second.frame * 2 / 3));
    assert!(daemon.log().lines().count() < 20);
}

#[test]
fn under_overload_cameras_share_the_time_and_masks_stay_fresh() {
    let folder = tempdir().unwrap();
    let clip = quiet_clip(folder.path().join("quiet"), H264);
    let fast = transcode(&clip, "-vf scale=640:360,setpts=N/250/TB -r 250", folder.path().join("fast.y4m"));
    let names = ["a", "b", "c", "d"];
    let config: String = names.iter().map(|name| camera(name, &fast) + "model = 'opencv-knn'\n").collect();
    let daemon = Daemon::start(&format!("threads = 1\n{config}"));
    for name in names {
        daemon.wait_until(name, "drops", |status| status["dropped"].as_u64() > Some(100));
    }
    let frames = || names.map(|name| daemon.status(name)["frames"].as_u64().unwrap());
    let before = frames();
    daemon.wait_for_frames("a", 100);
    let gains: Vec<_> = frames().iter().zip(before).map(|(now, before)| now - before).collect();
    assert!(gains.iter().all(|gain| gain.abs_diff(gains[0]) < gains[0] / 4), "{gains:?}");
    let captured = UNIX_EPOCH + Duration::from_secs_f64(MaskClient::unix(&daemon, "a").read().header.capture_time);
    assert!(SystemTime::now() < captured + Duration::from_secs(2));
}

#[test]
fn a_reader_that_cannot_keep_up_skips_to_keyframes_and_stays_current() {
    let folder = tempdir().unwrap();
    let clip = quiet_clip(folder.path().join("quiet"), H264);
    let server = RtspServer::start(&[("main", &clip)], 50, None);
    let options = Options { open_timeout: PATIENCE, read_timeout: PATIENCE, ..Options::default() };
    let mut capture = Capture::open(&Source::parse(server.url("main")).unwrap(), &options, &Stop::default()).unwrap();
    let stamps = [(); 30].map(|()| {
        sleep(Duration::from_millis(200));
        capture.read().unwrap().unwrap().stamp
    });
    // In these 6 s, reading every frame would have come 0.6 s into the stream.
    assert!(stamps[29].time > 4.0 && stamps.iter().all(|stamp| !stamp.damaged), "{stamps:?}");
    assert_eq!(stamps[29].index, 29 + capture.skipped());
}
