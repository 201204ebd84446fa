//! Webhooks and commands.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::privacy::{PRIVATE, is_blanked};
use crate::stage::{CROSSING, OVER, Puppet, ROUND, SHORT_GAP, street};
use crate::support::daemon::Daemon;
use crate::support::wait_for;
use crate::support::webhook::{HANG, PATH, WebhookServer};

fn wait_for_hook(daemon: &Daemon, index: usize, key: &str, count: u64) -> Value {
    let status = || daemon.get("/api/hooks").json()[index].clone();
    wait_for(&format!("{count} {key}"), || Some(status()).filter(|status| status[key].as_u64() >= Some(count)))
}

#[test]
fn a_webhook_gets_a_visit_with_the_frame_of_its_first_motion_and_the_picture_is_at_hand() {
    let [plain, rich] = [(); 2].map(|()| WebhookServer::start(&[200]));
    let mut puppet = Puppet::new("porch \"1\"", street());
    let hooks = plain.table() + &rich.table() + "events = ['visit_end']\nattach_snapshot = true\n";
    let daemon = Daemon::start(&(hooks + &puppet.table() + SHORT_GAP + PRIVATE));
    let events = daemon.events();
    puppet.play_until(&daemon, CROSSING - 0.5);
    let post = plain.wait_for(1).remove(0);
    assert!(post.head.starts_with(&format!("post {PATH} ")) && post.head.contains("content-type: application/json"));
    assert_eq!([&post.body["type"], &post.body["camera"]], ["visit_start", "porch \"1\""]);
    assert_eq!(post.body["frame"], events.wait_for(json!({ "type": "motion_start" }))["frame"]);
    assert!(is_blanked(&daemon.get(post.body["snapshot"].as_str().unwrap()).body));

    puppet.play_until(&daemon, OVER);
    let end = rich.wait_for(1).remove(0).body;
    let attached = BASE64_STANDARD.decode(end["snapshot_base64"].as_str().unwrap()).unwrap();
    assert!(end["visit"] == post.body["visit"] && attached == daemon.get(end["snapshot"].as_str().unwrap()).body);
    assert_eq!(plain.posts().len(), 1);
}

#[test]
fn failures_are_retried_within_bounds_and_shown_without_the_url() {
    let servers = [&[503, 200][..], &[404], &[302], &[HANG]].map(WebhookServer::start);
    let hook = |server: &WebhookServer| server.table() + "retries = 1\n";
    let mut puppet = Puppet::new("porch", street());
    let daemon =
        Daemon::start(&(servers.iter().map(hook).collect::<String>() + "timeout_seconds = 2\n" + &puppet.table()));
    puppet.play_until(&daemon, CROSSING);
    assert_eq!(wait_for_hook(&daemon, 0, "delivered", 1)["problem"], Value::Null);
    let problems = [1, 2, 3].map(|index| wait_for_hook(&daemon, index, "failed", 1)["problem"].clone());
    let expected = ["the server answered 404 Not Found", "the server answered 302 Found", "no answer within 2 s"];
    assert_eq!(problems, expected);
    assert_eq!(servers.each_ref().map(|server| server.posts().len()), [2, 1, 1, 2]);

    let metrics = daemon.get("/metrics").text();
    assert!(metrics.contains(r#"bgsubd_hook_calls_total{hook="4",outcome="failed"} 1"#));
    assert!(daemon.log().contains("404"));
    assert!(![metrics, daemon.log(), daemon.get("/api/hooks").text()].concat().contains("hunter2"));
}

#[test]
fn a_hook_that_hangs_drops_its_oldest_events_and_holds_up_nothing() {
    let [hanging, sound] = [&[HANG][..], &[200]].map(WebhookServer::start);
    let keys = "events = ['motion_start']\ntimeout_seconds = 600\n";
    let zone = |number| crate::stage::ZONE.replace("path", &format!("zone {number}"));
    let mut puppet = Puppet::new("porch", street());
    let camera = puppet.table() + &(0..32).map(zone).collect::<String>();
    let mut daemon = Daemon::start(&(hanging.table() + keys + &sound.table() + keys + &camera));
    for round in 0..3_u8 {
        puppet.play_until(&daemon, CROSSING + ROUND * f32::from(round));
        wait_for_hook(&daemon, 1, "delivered", 33 * (u64::from(round) + 1));
    }
    assert_eq!(wait_for_hook(&daemon, 0, "dropped", 99 - 64 - 1)["waiting"], 64);
    assert_eq!(daemon.status("porch")["dropped"], 0);
    assert!(daemon.stop("TERM").0.success());
}

#[test]
fn a_command_gets_the_event_and_the_picture_with_no_shell_and_is_killed_with_its_children() {
    let folder = tempfile::tempdir().unwrap();
    let hook = |script: &str| {
        let words = json!(["sh", "-c", format!("cd \"$0\" && {script}"), folder.path(), "$HOME; *"]);
        format!("[[hook]]\ncommand = {words}\nretries = 0\n")
    };
    let hooks = [
        hook("cat > event && cp \"$BGSUBD_SNAPSHOT\" picture && printf '%s\\n' \"$1\" \"$BGSUBD_SNAPSHOT\" > words"),
        hook("exit 3"),
        "[[hook]]\ncommand = ['./missing']\nretries = 0\n".into(),
        hook("{ sleep 600 & echo $! > child; wait; }") + "timeout_seconds = 3\n",
    ];
    let mut puppet = Puppet::new("$(touch oops)", street());
    let daemon = Daemon::start(&(hooks.concat() + &puppet.table() + PRIVATE));
    puppet.play_until(&daemon, CROSSING);
    wait_for_hook(&daemon, 0, "delivered", 1);
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    let event: Value = serde_json::from_slice(&read("event")).unwrap();
    assert_eq!([&event["type"], &event["camera"]], ["visit_start", "$(touch oops)"]);
    assert!(is_blanked(&read("picture")));
    let words = String::from_utf8(read("words")).unwrap();
    let (argument, picture) = words.trim().split_once('\n').unwrap();
    assert!(argument == "$HOME; *" && !Path::new(picture).exists());

    for (index, problem) in [(1, "exit status: 3"), (2, "cannot start it"), (3, "killed after 3 s")] {
        let status = wait_for_hook(&daemon, index, "failed", 1);
        assert!(status["problem"].as_str().unwrap().contains(problem), "{status}");
    }
    let stat = format!("/proc/{}/stat", String::from_utf8(read("child")).unwrap().trim());
    wait_for("the child to die", || (!fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z"))).then_some(()));
}
