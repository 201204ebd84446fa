//! Masks on the WebSocket and the Unix socket, read from Rust and from Python.

use std::process::Command;

use bgsubd::events::CameraState;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::publish::live::MessageError;
use bgsubd::workers::Workers;
use serde_json::{Value, json};

use crate::stage::{CROSSING, Puppet, street};
use crate::support::daemon::{Daemon, camera, camera_path};
use crate::support::masks::MaskClient;
use crate::support::{fixture, wait_for};

/// Plays frames until a client on the Unix socket, which follows a camera from its first request on, has a mask.
fn first_mask(client: &mut MaskClient, puppet: &mut Puppet, daemon: &Daemon) -> u64 {
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| client.read().header.sequence);
        wait_for("a mask", || {
            puppet.step(daemon);
            reading.is_finished().then_some(())
        });
        reading.join().unwrap()
    })
}

fn newest(daemon: &Daemon) -> u64 {
    daemon.status("porch")["frames"].as_u64().unwrap() - 1
}

/// Clients that have each read the newest mask.
fn caught_up(puppet: &mut Puppet, daemon: &Daemon) -> [MaskClient; 2] {
    let [mut unix, mut web] = MaskClient::both(daemon, "porch");
    let mut places = [first_mask(&mut unix, puppet, daemon), web.read().header.sequence];
    for (client, place) in [&mut unix, &mut web].into_iter().zip(&mut places) {
        while *place < newest(daemon) {
            *place = client.read().header.sequence;
        }
    }
    [unix, web]
}

#[test]
fn both_sockets_give_exactly_the_masks_of_the_library() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    let mut clients = caught_up(&mut puppet, &daemon);
    let (mut film, mut pipeline) = (street().film(), Pipeline::new(Settings::default(), Workers::default()));
    let (played, mut found, mut states) = (newest(&daemon), 0, Vec::new());
    for index in 0..street().frames(CROSSING).max(played + 75) {
        let shot = film.shot(index);
        let expected = pipeline.process(&shot.picture, shot.stamp).unwrap();
        if index > played {
            puppet.step(&daemon);
            for message in clients.each_mut().map(MaskClient::read) {
                let header = &message.header;
                assert_eq!(
                    (&*header.camera, header.sequence, header.frame, message.skipped),
                    ("porch", index, index, 0)
                );
                assert_eq!(
                    (header.time, header.state, &header.boxes),
                    (shot.stamp.time, expected.state, &expected.blobs)
                );
                assert!(message.mask == expected.masks.foreground, "frame {index}");
                found += message.mask.count();
                states.push(header.state);
            }
        }
    }
    assert!(found > 10_000 && states.contains(&CameraState::Ready));
}

#[test]
fn a_stuck_client_gets_the_newest_mask_and_a_count_and_nobody_else_notices() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&puppet.table());
    let (mut stuck, stuck_at) = (caught_up(&mut puppet, &daemon), newest(&daemon));
    let _never_reads = MaskClient::both(&daemon, "porch");
    let mut prompt = caught_up(&mut puppet, &daemon);
    for _ in 0..100 {
        puppet.step(&daemon);
        for message in prompt.each_mut().map(MaskClient::read) {
            assert_eq!((message.header.sequence, message.skipped), (newest(&daemon), 0));
        }
    }
    for message in stuck.each_mut().map(MaskClient::read) {
        assert_eq!(message.header.sequence, newest(&daemon));
        assert_eq!(u64::from(message.skipped), newest(&daemon) - stuck_at - 1);
    }
    assert_eq!(daemon.status("porch")["dropped"], 0);
}

#[test]
fn a_client_is_told_of_an_unknown_or_removed_camera() {
    let name = "🚪".repeat(64);
    let daemon = Daemon::start(&camera(&name, fixture()));
    let refusal = |text: &str| Err(MessageError::Refused(text.into()));
    assert_eq!(MaskClient::unix(&daemon, "yard").try_read(), refusal("there is no camera \"yard\""));
    assert_eq!(MaskClient::web(&daemon, "yard", &[("authorization", &daemon.bearer())]).err(), Some(404));

    let [mut unix, mut web] = MaskClient::both(&daemon, &name);
    assert_eq!([unix.read().header.camera, web.read().header.camera], [&*name; 2]);
    assert!(daemon.reload(""));
    let error = std::iter::repeat_with(|| unix.try_read()).find(Result::is_err).unwrap();
    assert_eq!(error, refusal(&format!("the camera {name:?} was removed")));
    while !web.bytes().is_empty() {}
}

const PYTHON: &str = r#"
import json, sys, zlib
import bgsubd

camera, path, url, token = sys.argv[1:]

def failure(masks):
    try:
        next(masks)
    except OSError as error:
        return f"{type(error).__name__}: {error}"

report = {
    "unknown": failure(bgsubd.socket_masks("nobody", path)),
    "login": failure(bgsubd.websocket_masks(camera, "wrong", url)),
    "silent": [failure(bgsubd.socket_masks("dark", path, 0.1)), failure(bgsubd.websocket_masks("dark", token, url, 0.5))],
    "masks": [],
    "frames": [],
}
for masks in bgsubd.socket_masks(camera, path, 60), bgsubd.websocket_masks(camera, token + "\n", url + "/", 60):
    mask = next(mask for mask in masks if mask.is_reliable and mask.boxes)
    boxes = [box._asdict() for box in mask.boxes]
    report["masks"].append([mask.camera, mask.sequence, mask.pixels.shape, zlib.crc32(mask.pixels), boxes])
for kind in "bgr", "jpeg":
    for masks in bgsubd.socket_masks(camera, path, 60, frames=kind), bgsubd.websocket_masks(camera, token, url, 60, frames=kind):
        mask = next(mask for mask in masks if any(mask.ids))
        frame = list(mask.jpeg) if kind == "jpeg" else mask.image[..., ::-1].ravel().tolist()
        report["frames"].append([mask.sequence, frame])
print(json.dumps(report))
"#;

#[test]
fn the_python_client_yields_the_same_arrays_on_both_sockets() {
    let name = "Tür 1/2";
    let (mut puppet, silent) = (Puppet::new(name, street()), Puppet::new("dark", street()));
    let daemon = Daemon::start(&(puppet.table() + &silent.table()));
    let mut python = Command::new("/usr/bin/python3");
    python.env_clear().env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/clients/python"));
    python.args(["-B", "-X", "utf8", "-c", PYTHON, name]).arg(daemon.path("state/masks.sock"));
    python.args([&daemon.url(""), &daemon.token]);
    let running = std::thread::spawn(move || python.output().unwrap());
    let (mut pngs, mut jpegs) = (Vec::new(), Vec::new());
    wait_for("Python", || {
        puppet.step(&daemon);
        pngs.push(daemon.get(&format!("{}/mask.png", camera_path(name))).body);
        jpegs.push(daemon.get(&format!("{}/frame.jpg", camera_path(name))).body);
        running.is_finished().then_some(())
    });
    let output = running.join().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["unknown"], "Error: there is no camera \"nobody\"");
    assert!(report["login"].as_str().unwrap().contains("401"), "{report}");
    assert_eq!(report["silent"], json!(["TimeoutError: timed out", "TimeoutError: timed out"]));
    for got in [&report["masks"][0], &report["masks"][1]] {
        let pixels = image::load_from_memory(&pngs[got[1].as_u64().unwrap() as usize]).unwrap().into_luma8();
        assert_eq!([&got[0], &got[2], &got[3]], [&json!(name), &json!([180, 320]), &json!(crc32fast::hash(&pixels))]);
        let area: u64 = got[4].as_array().unwrap().iter().map(|blob| blob["area"].as_u64().unwrap()).sum();
        assert_eq!(area, pixels.iter().filter(|&&pixel| pixel == 255).count() as u64);
    }

    let frames: [(usize, Vec<u8>); 4] = serde_json::from_value(report["frames"].clone()).unwrap();
    for (sequence, rgb) in &frames[..2] {
        let distance = |sequence: &usize| {
            let shown = image::load_from_memory(&jpegs[*sequence]).unwrap().into_rgb8();
            shown.iter().zip(rgb).map(|(&one, &other)| u64::from(one.abs_diff(other))).sum::<u64>()
        };
        assert_eq!((sequence - 2..jpegs.len().min(sequence + 3)).min_by_key(distance), Some(*sequence));
        assert!(rgb.len() == 3 * 320 * 180 && distance(sequence) < 5 * rgb.len() as u64);
    }
    assert!(frames[2..].iter().all(|(sequence, jpeg)| *jpeg == jpegs[*sequence]));
}
