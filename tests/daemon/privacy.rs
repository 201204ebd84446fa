//! Private areas, in every picture that leaves.

use bgsubd::capture::{Capture, Options, Source, Stop};
use serde_json::json;

use crate::stage::{CROSSING, GONE, Puppet, street};
use crate::support::daemon::Daemon;
use crate::support::masks::MaskClient;
use crate::support::mosquitto::Broker;
use crate::support::wait_for;

const SNAPSHOT: &str = "bgsubd/box/cameras/porch/snapshot";
/// The right half, into which the person walks at [`CROSSING`].
const PRIVATE: &str = "[[camera.privacy]]\npolygon = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]\n";

/// Whether the right half is black but for compression at its edge, while the left half shows something.
fn is_blanked(picture: &[u8]) -> bool {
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
