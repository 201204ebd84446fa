//! What the service manager is told.

use std::fs;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::stage::{LEARNED, Puppet, street};
use crate::support::daemon::Daemon;
use crate::support::wait_for;

/// Collects the lines that are sent to a `NOTIFY_SOCKET`.
struct Manager(Arc<Mutex<Vec<String>>>);

impl Manager {
    fn listen(address: &SocketAddr) -> Self {
        let (socket, lines) = (UnixDatagram::bind_addr(address).unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (heard, mut buffer) = (lines.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(length) = socket.recv(&mut buffer) {
                heard.lock().unwrap().extend(String::from_utf8_lossy(&buffer[..length]).lines().map(String::from));
            }
        });
        Self(lines)
    }

    fn count(&self, line: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|heard| *heard == line).count()
    }

    fn wait_for(&self, line: &str, times: usize) {
        wait_for(line, || (self.count(line) >= times).then_some(()));
    }
}

#[test]
fn readiness_reloads_status_and_stopping_are_told_in_order() {
    let name = format!("bgsubd-test-{}", fastrand::u64(..));
    let manager = Manager::listen(&SocketAddr::from_abstract_name(&name).unwrap());
    let mut puppet = Puppet::new("porch", street());
    let mut daemon = Daemon::start_with(&puppet.table(), |_, run| _ = run.env("NOTIFY_SOCKET", format!("@{name}")));
    manager.wait_for("STATUS=0 of 1 cameras ready", 1);
    puppet.play_until(&daemon, LEARNED);
    manager.wait_for("STATUS=1 of 1 cameras ready", 1);
    assert!(daemon.reload(&puppet.table()) && !daemon.reload("mistake"));
    assert!(daemon.stop("TERM").0.success());
    manager.wait_for("STOPPING=1", 1);

    let lines = manager.0.lock().unwrap();
    let keys: Vec<_> = lines.iter().filter_map(|line| line.split('=').next()).filter(|&key| key != "STATUS").collect();
    let reload = ["RELOADING", "MONOTONIC_USEC", "READY"];
    assert_eq!(keys, [&["READY"][..], &reload, &reload, &["STOPPING"]].concat());
}

#[test]
fn the_watchdog_is_fed_while_a_camera_is_offline_but_not_while_its_analysis_hangs() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("notify");
    let manager = Manager::listen(&SocketAddr::from_pathname(&socket).unwrap());
    let offline = "[[camera]]\nname = 'offline'\nsource = 'missing.mp4'\n";
    let environment = [("NOTIFY_SOCKET", socket.to_str().unwrap()), ("WATCHDOG_USEC", "1000000")];
    let daemon = Daemon::start_with(offline, |_, run| _ = run.envs(environment));
    daemon.wait_for_state("offline", "offline");
    manager.wait_for("WATCHDOG=1", manager.count("WATCHDOG=1") + 6);

    // Reading a pipe that nobody writes to is like reading from a disk that has stopped answering.
    let pipe = daemon.path(crate::restart::PORCH);
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    assert!(daemon.reload(&(offline.to_owned() + &offline.replace("offline", "porch"))));
    wait_for("ill health", || (daemon.request("GET", "/healthz", &[], b"").status == 503).then_some(()));
    daemon.wait_for_log("the analysis of porch hangs");
    std::thread::sleep(Duration::from_millis(500));
    let fed = manager.count("WATCHDOG=1");
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(manager.count("WATCHDOG=1"), fed);

    fs::write(&pipe, "").unwrap();
    manager.wait_for("WATCHDOG=1", fed + 1);
    wait_for("health", || (daemon.request("GET", "/healthz", &[], b"").status == 200).then_some(()));
}

#[test]
fn lines_have_a_priority_if_they_go_to_the_journal() {
    for is_journal in [true, false] {
        let daemon = Daemon::start_with("[[camera]]\nname = 'porch'\nsource = 'missing.mp4'\n", |folder, run| {
            let log = folder.join("log").metadata().unwrap();
            run.env("JOURNAL_STREAM", format!("{}:{}", log.dev(), log.ino() + u64::from(!is_journal)));
        });
        daemon.wait_for_log("porch: offline");
        assert!(!daemon.reload("mistake"));
        for (text, priority) in [("listening on", "<6>"), ("porch: offline", "<4>"), ("configuration stays", "<3>")] {
            let log = daemon.log();
            assert_eq!(
                log.lines().find(|line| line.contains(text)).unwrap().starts_with(priority),
                is_journal,
                "{log}"
            );
        }
    }
}
