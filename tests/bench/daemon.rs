//! Times each output of the running daemon at 360p, 1080p and 4K, on the sample clip or on a video that you name.
//!
//!     cargo bench --bench daemon [-- VIDEO]

#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use bgsubd::internal::StateFile;
use serde_json::Value;
use support::daemon::{Daemon, camera};
use support::masks::MaskClient;
use support::mosquitto::{Broker, Subscriber};
use support::webhook::WebhookServer;
use support::{fixture, transcode};

const HEIGHTS: [usize; 3] = [360, 1080, 2160];
const MASKS: usize = 300;
const REPEATS: usize = 7;
const PYTHON: &str = "import bgsubd, itertools, sys, time
for mask in itertools.islice(bgsubd.socket_masks('street', sys.argv[1]), int(sys.argv[2])):
    print(time.time() - mask.capture_time)";

/// Names, each with a time in seconds.
type Column = Vec<(String, f64)>;

fn main() {
    let video = std::env::args().skip(1).find(|word| !word.starts_with("--")).map_or_else(fixture, PathBuf::from);
    let columns = HEIGHTS.map(|height| measure(&video, height));
    println!("| Milliseconds | 360p | 1080p | 4K |\n|---|--:|--:|--:|");
    for (row, (name, _)) in columns[0].iter().enumerate() {
        println!("| {name} | {} |", columns.each_ref().map(|column| format!("{:.1}", column[row].1 * 1e3)).join(" | "));
    }
}

fn measure(video: &Path, height: usize) -> Column {
    let folder = tempfile::tempdir().unwrap();
    let options = format!("-t 16 -an -vf scale={}:{height} -r 15 -preset ultrafast -crf 26", height * 16 / 9);
    let clip = transcode(video, &options, folder.path().join("clip.mp4"));
    // Zones side by side give many starts of motion to time.
    let zone = |index: u8| {
        let [left, right] = [index, index + 1].map(|edge| f32::from(edge) / 4.0);
        format!("[[camera.zone]]\nname = '{index}'\npolygon = [[{left}, 0], [{right}, 0], [{right}, 1], [{left}, 1]]\n")
    };
    let broker = Broker::start();
    let subscriber = broker.subscribe();
    let server = WebhookServer::start(&[200]);
    let street = camera("street", clip) + "visit_gap_seconds = 0\n" + &(0..4).map(zone).collect::<String>();
    let mut daemon = Daemon::start(&(broker.table() + &server.table() + "attach_snapshot = true\n" + &street));
    daemon.wait_for_state("street", "ready");
    [masks(&daemon), mqtt(&subscriber), webhook(&server), pictures(&daemon), restarts(&mut daemon)].concat()
}

/// From the moment that a frame leaves the decoder until a client has its mask unpacked, with three clients at once.
fn masks(daemon: &Daemon) -> Column {
    let follow = |mut client: MaskClient| {
        let delay = move |_| {
            let decoded = client.read().header.capture_time;
            unix_seconds(SystemTime::now()) - decoded
        };
        std::thread::spawn(move || (0..MASKS).map(delay).collect::<Vec<_>>())
    };
    let [unix, web] = MaskClient::both(daemon, "street").map(follow);
    let mut python = Command::new("/usr/bin/python3");
    python.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/clients/python"));
    python.args(["-B", "-c", PYTHON]).arg(daemon.path("state/masks.sock")).arg(MASKS.to_string());
    let printed = String::from_utf8(python.output().unwrap().stdout).unwrap();
    let python = printed.lines().map(|line| line.parse().unwrap()).collect();
    let clients =
        [("the Unix socket", unix.join().unwrap()), ("the WebSocket", web.join().unwrap()), ("Python", python)];
    let rows = |(client, delays): (&str, Vec<f64>)| {
        [("median", 0.5), ("p99", 0.99)].map(|(name, share)| {
            (format!("Decoded frame to mask in {client}, {name}"), quantile(delays.clone(), share))
        })
    };
    clients.into_iter().flat_map(rows).collect()
}

/// From the decoded frame until a subscriber has the start of motion, and then the snapshot and the state.
fn mqtt(subscriber: &Subscriber) -> Column {
    let (messages, mut events, mut states) = (subscriber.all(), Vec::new(), Vec::new());
    for (index, message) in messages.iter().enumerate() {
        let event: Value = serde_json::from_slice(&message.payload).unwrap_or_default();
        let state = messages[index..].iter().find(|later| later.topic.ends_with("/motion") && later.payload == b"ON");
        if let Some(state) = state.filter(|_| event["type"] == "motion_start" && !event["zone"].is_null()) {
            events.push(delay(&event, message.arrived));
            states.push(delay(&event, state.arrived));
        }
    }
    vec![
        ("Decoded frame to MQTT event".into(), quantile(events, 0.5)),
        ("Decoded frame to MQTT snapshot and state".into(), quantile(states, 0.5)),
    ]
}

/// A visit starts with the frame of its first motion.
fn webhook(server: &WebhookServer) -> Column {
    let delays = server.posts().iter().map(|post| delay(&post.body, post.arrived)).collect();
    vec![("A visit's first motion to its webhook, with the picture, p99".into(), quantile(delays, 0.99))]
}

/// The seconds from the decoding of an event's frame.
fn delay(event: &Value, arrived: SystemTime) -> f64 {
    let decoded: jiff::Timestamp = event["wall_time"].as_str().unwrap().parse().unwrap();
    unix_seconds(arrived) - unix_seconds(decoded.try_into().unwrap())
}

fn pictures(daemon: &Daemon) -> Column {
    let mut client = MaskClient::unix(daemon, "street");
    let time = |file: &str| {
        let fetch = |_| {
            // A picture of a new frame has not been encoded yet.
            client.read();
            client.read();
            seconds(|| assert_eq!(daemon.get(&format!("/api/cameras/street/{file}")).status, 200))
        };
        (format!("`{file}`"), quantile((0..REPEATS).map(fetch).collect(), 0.5))
    };
    ["mask.png", "frame.jpg", "frame.jpg?width=640", "overlay.jpg", "background.jpg"].map(time).into()
}

fn restarts(daemon: &mut Daemon) -> Column {
    let file = StateFile::new(&daemon.path("state"), "street");
    let restart = |_| {
        let stop = daemon.stop("TERM").1.as_secs_f64();
        let state = file.load().unwrap();
        let save = seconds(|| _ = file.save(state, &[]));
        let start = seconds(|| {
            daemon.restart();
            MaskClient::unix(daemon, "street").read();
        });
        [save, stop, start]
    };
    let times: Vec<_> = (0..REPEATS).map(restart).collect();
    let names = ["Writing the saved state", "SIGTERM to exit", "Start to the first mask, from saved state"];
    (0..3).map(|kind| (names[kind].into(), quantile(times.iter().map(|time| time[kind]).collect(), 0.5))).collect()
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_secs_f64()
}

/// Not a number if there are no samples, as in a video without motion.
fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get((samples.len() as f64 * share) as usize).copied().unwrap_or(f64::NAN)
}
