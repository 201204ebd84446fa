//! Times what the web page costs the daemon: a viewer of 16 cameras, and searches of 100,000 events.
//!
//!     cargo bench --bench page

#[path = "../support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use bgsubd::events::{Event, EventKind};
use bgsubd::internal::Jpeg;
use bgsubd::internal::{EventRecord, Store};
use jiff::Timestamp;
use support::browser::Browser;
use support::daemon::{Daemon, camera};
use support::{fixture, transcode};

const WATCH: Duration = Duration::from_secs(16);

fn main() {
    history();
    [360, 1080].into_iter().for_each(grid);
}

fn history() {
    let daemon = Daemon::start_with("", |folder, _| {
        std::fs::create_dir(folder.join("state")).unwrap();
        let mut store = Store::open(&folder.join("state/history.sqlite")).unwrap();
        let snapshot = Jpeg::new(vec![0; 3000], Vec::new());
        for number in 0..100_000 {
            let event = Event {
                kind: EventKind::MotionStart { boxes: vec![Default::default()] },
                camera: format!("c{}", number % 16),
                zone: Some(format!("z{}", number % 3)),
                frame: number,
                time: 0.0,
                wall_time: Some(Timestamp::now() - Duration::from_secs(20 * (100_000 - number))),
            };
            store.insert(&[EventRecord { event, outline: None }], Some(&snapshot)).unwrap();
        }
    });
    let oldest = format!("camera=c3&until={}", Timestamp::now() - Duration::from_secs(20 * 99_000));
    for query in ["", "limit=1000", "camera=c3&zone=z1", "camera=none", "type=scene_change", &oldest] {
        let time = |_| {
            let started = Instant::now();
            assert_eq!(daemon.get(&format!("/api/history?{query}")).status, 200);
            started.elapsed()
        };
        println!("100,000 events, slowest of 10: {:.1?} for ?{query}", (0..10).map(time).max().unwrap());
    }
}

fn grid(height: usize) {
    let folder = tempfile::tempdir().unwrap();
    // Sixteen at 1080p and a browser do not fit on a small machine at the full rate.
    let rate = if height > 360 { 3 } else { 10 };
    let options = format!("-vf scale=-2:{height} -r {rate} -preset ultrafast");
    let clip = transcode(&fixture(), &options, folder.path().join("clip.mp4"));
    let daemon = Daemon::start(&(0..16).map(|number| camera(&format!("c{number}"), &clip)).collect::<String>());
    daemon.wait_for_state("c15", "ready");
    let alone = core_percent(&daemon);
    let browser = Browser::signed_in(&daemon);
    browser.wait_until("[...document.querySelectorAll('.tile canvas')].filter(each => each.width).length == 16");
    println!(
        "16 at {height}p and {rate} fps: {alone:.1} % of a core, and {:.1} % with a viewer",
        core_percent(&daemon)
    );
}

fn core_percent(daemon: &Daemon) -> f64 {
    // User and system time, in hundredths of a second.
    let ticks = || -> f64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", daemon.pid())).unwrap();
        stat.split(' ').skip(13).take(2).map(|field| field.parse::<f64>().unwrap()).sum()
    };
    let before = ticks();
    std::thread::sleep(WATCH);
    (ticks() - before) / WATCH.as_secs_f64()
}
