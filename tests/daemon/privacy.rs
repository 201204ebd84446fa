//! Private areas, in every picture that leaves.

use std::fs;

use bgsubd::internal::{Capture, Options, Source, Stop};
use bgsubd::saved::SavedState;
use serde_json::json;

use crate::restart::PORCH;
use crate::stage::{CROSSING, GONE, Puppet, street};
use crate::support::daemon::Daemon;
use crate::support::masks::MaskClient;
use crate::support::mosquitto::Broker;
use crate::support::wait_for;
use crate::visits::visits;

const SNAPSHOT: &str = "bgsubd/box/cameras/porch/snapshot";
/// The right half, into which the person walks at [`CROSSING`].
pub const PRIVATE: &str = "[[camera.privacy]]\npolygon = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]\n";

/// Whether the right half is black but for compression at its edge, while the left half shows something.
pub fn is_blanked(picture: &[u8]) -> bool {
    let picture = image::load_from_memory(picture).unwrap().into_luma8();
    let brightest = |columns: std::ops::Range<u32>| {
        picture.enumerate_pixels().filter(|(x, ..)| columns.contains(x)).map(|(.., pixel)| pixel[0]).max().unwrap()
    };
    assert!(brightest(0..picture.width() / 2) > 100);
    brightest(picture.width() / 2 + 2..picture.width()) < 12
}

fn recorded_snapshot(daemon: &Daemon) -> Vec<u8> {
    wait_for("a snapshot in the history", || {
        let entries = daemon.get("/api/history").json();
        let id = &entries.as_array()?.iter().find(|entry| entry["type"] == "motion_start")?["id"];
        Some(daemon.get(&format!("/api/history/{id}/snapshot.jpg")).body)
    })
}

fn assert_live_pictures_are_blanked(daemon: &Daemon) {
    for file in ["frame.jpg", "frame.jpg?width=160", "overlay.jpg", "background.jpg", "mask.png"] {
        assert!(is_blanked(&daemon.get(&format!("/api/cameras/porch/{file}")).body), "{file}");
    }
}

#[test]
fn a_private_area_is_black_in_every_picture_and_empty_in_every_mask() {
    let (broker, mut puppet) = (Broker::start(), Puppet::new("porch", street()));
    let subscriber = broker.subscribe();
    let config = broker.table() + "node = 'box'\n" + &puppet.table() + PRIVATE;
    let mut daemon = Daemon::start_with(&config, |folder, run| _ = run.arg("--overlay").arg(folder.join("out.mp4")));
    subscriber.wait_for("bgsubd/box/status", "online");
    puppet.play_until(&daemon, CROSSING - 0.4);
    assert_live_pictures_are_blanked(&daemon);
    assert!(is_blanked(&recorded_snapshot(&daemon)));
    assert!(is_blanked(&wait_for("a snapshot", || subscriber.on(SNAPSHOT).pop().filter(|jpeg| !jpeg.is_empty()))));

    puppet.play_until(&daemon, CROSSING + 1.5);
    let mut client = MaskClient::web(&daemon, "porch", &[("authorization", &daemon.bearer())]).unwrap();
    puppet.step(&daemon);
    let message = client.read();
    assert!(message.mask.count() == 0 && message.header.boxes.is_empty());

    puppet.play_until(&daemon, GONE);
    assert!(daemon.stop("TERM").0.success());
    let mut video =
        Capture::open(&Source::Path(daemon.path("out.mp4")), &Options::default(), &Stop::default()).unwrap();
    let brightest = std::iter::from_fn(|| video.read().unwrap())
        .map(|frame| frame.picture().luma().rows().flat_map(|row| &row[168..]).copied().max().unwrap());
    assert!(brightest.max().unwrap() < 30);
}

#[test]
fn an_area_that_is_made_private_goes_from_the_pictures_taken_before() {
    let (broker, mut puppet) = (Broker::start(), Puppet::new("porch", street()));
    let subscriber = broker.subscribe();
    let config = broker.table() + "node = 'box'\n" + &puppet.table();
    let daemon = Daemon::start(&config);
    subscriber.wait_for("bgsubd/box/status", "online");
    puppet.play_until(&daemon, CROSSING + 0.2);
    assert_eq!(daemon.status("porch")["motion"], json!(true));
    assert!(!is_blanked(&daemon.get("/api/cameras/porch/frame.jpg").body) && !is_blanked(&recorded_snapshot(&daemon)));
    assert!(!is_blanked(&wait_for("a snapshot", || subscriber.on(SNAPSHOT).pop())));

    // No new frame comes.
    assert!(daemon.reload(&(config + PRIVATE)));
    assert_live_pictures_are_blanked(&daemon);
    assert!(is_blanked(&recorded_snapshot(&daemon)));
    wait_for("a blanked snapshot", || is_blanked(&broker.retained()[SNAPSHOT]).then_some(()));
}

/// Every snapshot of an event or a visit.
fn kept_pictures(daemon: &Daemon) -> Vec<Vec<u8>> {
    let (visits, events) = (visits(daemon, ""), daemon.get("/api/history").json());
    let events = events.as_array().unwrap().iter().filter(|entry| entry["has_snapshot"] == true);
    let paths = events.map(|entry| ("history", entry)).chain(visits.iter().map(|visit| ("visits", visit)));
    paths.map(|(kind, entry)| daemon.get(&format!("/api/{kind}/{}/snapshot.jpg", entry["id"])).body).collect()
}

/// Whether any file of the state holds a part of one of these pictures that lies in its right half.
fn is_on_disk(daemon: &Daemon, pictures: &[Vec<u8>]) -> bool {
    let files = fs::read_dir(daemon.path("state")).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let bytes = files.collect::<Vec<_>>().concat();
    // A JPEG ends with its lower right corner.
    pictures.iter().any(|jpeg| bytes.windows(32).any(|window| window == &jpeg[jpeg.len() - 34..][..32]))
}

#[test]
fn what_is_kept_is_blanked_for_good_whatever_becomes_of_the_area_or_its_camera() {
    for way in ["removed", "renamed", "drawn while stopped"] {
        let mut puppet = Puppet::new("porch", street());
        let config = puppet.table();
        let mut daemon = Daemon::start(&config);
        puppet.play_until(&daemon, GONE);
        daemon.restart();
        let open = kept_pictures(&daemon);
        assert!(open.len() > 4 && !open.iter().any(|jpeg| is_blanked(jpeg)) && is_on_disk(&daemon, &open));
        match way {
            "removed" => assert!(daemon.reload(&(config + PRIVATE)) && daemon.reload("")),
            "renamed" => {
                assert!(daemon.reload(&(config + PRIVATE)));
                let changes = json!({ "name": "door", "privacy": [] });
                assert_eq!(daemon.send("PATCH", "/api/cameras/porch", changes).status, 200);
            }
            _ => {
                daemon.kill();
                daemon.write_config(&(config.replace("porch", "door") + PRIVATE));
                daemon.restart();
                assert!(daemon.reload(""));
            }
        }
        let kept = kept_pictures(&daemon);
        assert!(kept.len() == open.len() && kept.iter().all(|jpeg| is_blanked(jpeg)), "{way}");
        wait_for("the old pixels to go", || (!is_on_disk(&daemon, &open)).then_some(()));
        daemon.restart();
        assert!(kept_pictures(&daemon).iter().all(|jpeg| is_blanked(jpeg)), "{way}");
    }
}

#[test]
fn a_new_area_goes_from_the_heat_map_and_the_saved_background_which_goes_with_its_camera() {
    let mut puppet = Puppet::new("porch", street());
    let config = puppet.table();
    let mut daemon = Daemon::start(&config);
    puppet.play_until(&daemon, CROSSING);
    daemon.restart();
    puppet.play_until(&daemon, GONE);
    daemon.post("/api/cameras/porch/freeze");
    let right_half = |daemon: &Daemon| {
        let heat: Vec<f32> =
            serde_json::from_value(daemon.get("/api/cameras/porch/activity").json()["heat"].take()).unwrap();
        let saved = SavedState::decode(&fs::read(daemon.path(PORCH)).unwrap()).unwrap().background.picture;
        let is_visible = saved.view().luma().rows().flat_map(|row| &row[160..]).any(|&level| level > 16);
        (heat.chunks(64).flat_map(|row| &row[32..]).any(|&heat| heat > 0.0), is_visible)
    };
    assert_eq!(right_half(&daemon), (true, true));
    assert!(daemon.reload(&(config.clone() + PRIVATE)));
    wait_for("the blanking", || (right_half(&daemon) == (false, false)).then_some(()));
    puppet.step(&daemon);
    daemon.restart();
    assert_eq!(right_half(&daemon), (false, false));

    // The black leaves no ghost when the area is removed.
    assert!(daemon.reload(&config));
    puppet.play_until(&daemon, GONE + 2.0);
    assert!(daemon.status("porch")["state"] == "ready" && crate::api::foreground(&daemon, "porch") == 0);

    assert!(daemon.reload("") && !daemon.path(PORCH).exists() && daemon.reload(&config));
    assert_eq!(daemon.status("porch")["learning_frozen"], false);
}

#[test]
fn a_client_that_asks_gets_the_very_frame_of_each_mask_with_private_areas_black() {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&(puppet.table() + PRIVATE));
    puppet.play_until(&daemon, CROSSING - 3.0);
    assert!(MaskClient::unix(&daemon, "porch\tpng").try_read().unwrap_err().to_string().contains("bgr or jpeg"));
    let mut clients = ["bgr", "jpeg"].map(|format| MaskClient::with_frames(&daemon, "porch", format));
    let mut seen = std::collections::BTreeMap::new();
    let got = std::thread::scope(|scope| {
        let readers: Vec<_> = clients
            .as_flattened_mut()
            .iter_mut()
            .map(|client| scope.spawn(|| [(); 5].map(|()| (client.read().header.sequence, client.frame()))))
            .collect();
        while !readers.iter().all(|reader| reader.is_finished()) {
            puppet.step(&daemon);
            let answer = daemon.get("/api/cameras/porch/frame.jpg");
            seen.insert(answer.headers["x-sequence"].to_str().unwrap().parse::<u64>().unwrap(), answer.body);
        }
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect::<Vec<_>>()
    });
    let (pixels, jpegs) = got.split_at(10);
    assert!(jpegs.iter().all(|(sequence, jpeg)| *jpeg == seen[sequence] && is_blanked(jpeg)));
    for (sequence, bgr) in pixels {
        assert!(
            bgr.len() == 3 * 320 * 180 && bgr.chunks(3 * 320).all(|row| row[3 * 162..].iter().all(|&level| level < 3))
        );
        let distance = |jpeg: &Vec<u8>| -> u64 {
            let rgb = image::load_from_memory(jpeg).unwrap().into_rgb8();
            let levels = rgb.chunks(3).flat_map(|pixel| pixel.iter().rev());
            levels.zip(bgr).map(|(one, other)| u64::from(one.abs_diff(*other)).pow(2)).sum()
        };
        assert_eq!(seen.iter().min_by_key(|(_, jpeg)| distance(jpeg)).unwrap().0, sequence);
    }
}
