//! The daemon on a real mosquitto.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::assert_motion_is_paired;
use crate::stage::{CROSSING, GONE, LEARNED, Puppet, ROUND, ZONE, street};
use crate::support::daemon::Daemon;
use crate::support::mosquitto::{Broker, Subscriber};
use crate::support::{send_signal, wait_for};

const STATUS: &str = "bgsubd/box/status";

fn porch(leaf: &str) -> String {
    format!("bgsubd/box/cameras/porch/{leaf}")
}

pub fn events(subscriber: &Subscriber) -> Vec<Value> {
    subscriber.on("bgsubd/box/events").iter().map(|json| serde_json::from_slice(json).unwrap()).collect()
}

/// A connected daemon with one camera and one zone.
fn start(broker: &Broker) -> (Daemon, Puppet, Subscriber) {
    let (puppet, subscriber) = (Puppet::new("porch", street()), broker.subscribe());
    let daemon = Daemon::start(&(broker.table() + "node = 'box'\n" + &puppet.table() + ZONE));
    subscriber.wait_for(STATUS, "online");
    (daemon, puppet, subscriber)
}

#[test]
fn motion_health_and_a_snapshot_are_published_and_a_stop_says_goodbye() {
    let broker = Broker::start();
    let (mut daemon, mut puppet, subscriber) = start(&broker);
    let on_http = daemon.events();
    subscriber.wait_for(&porch("state"), "connecting");
    puppet.play_until(&daemon, LEARNED);
    subscriber.wait_for(&porch("state"), "ready");
    puppet.play_until(&daemon, CROSSING);
    subscriber.wait_for(&porch("zones/path/motion"), "ON");
    let all = subscriber.all();
    let picture = all.iter().position(|message| message.topic == porch("snapshot")).unwrap();
    assert!(all[..picture].iter().all(|message| !message.topic.ends_with("motion") || message.payload == b"OFF"));
    assert_eq!(image::load_from_memory(&all[picture].payload).unwrap().width(), 320);

    assert!(daemon.stop("TERM").0.success());
    subscriber.wait_for(STATUS, "offline");
    let retained = broker.retained();
    let leaves = ["state", "motion", "zones/path/motion"];
    assert_eq!(leaves.map(|leaf| &retained[&porch(leaf)][..]), [&b"offline"[..], b"OFF", b"OFF"]);
    assert!(retained.contains_key(&porch("snapshot")) && !retained.contains_key("bgsubd/box/events"));
    assert_motion_is_paired(&events(&subscriber));
    wait_for("the same events on HTTP", || (on_http.all() == events(&subscriber)).then_some(()));
}

#[test]
fn the_last_will_marks_a_killed_daemon_offline() {
    let broker = Broker::start();
    let (mut daemon, _puppet, subscriber) = start(&broker);
    daemon.kill();
    subscriber.wait_for(STATUS, "offline");
    assert_eq!(broker.retained()[STATUS], b"offline");
}

#[test]
fn commands_are_obeyed_but_a_retained_one_is_not() {
    let broker = Broker::start();
    let early = broker.subscribe();
    early.publish(&porch("learning/set"), "OFF", true);
    early.wait_for(&porch("learning/set"), "OFF");
    let (daemon, mut puppet, subscriber) = start(&broker);
    subscriber.wait_for(&porch("learning/set"), "");
    puppet.play_until(&daemon, LEARNED);
    assert_eq!(daemon.status("porch")["learning_frozen"], false);

    for (payload, is_frozen) in [("OFF", true), ("ON", false)] {
        subscriber.publish(&porch("learning/set"), payload, false);
        subscriber.wait_for(&porch("learning"), payload);
        assert_eq!(daemon.status("porch")["learning_frozen"], is_frozen);
    }
    subscriber.publish(&porch("relearn/set"), "PRESS", false);
    wait_for("relearning", || {
        puppet.step(&daemon);
        (daemon.status("porch")["state"] == "learning").then_some(())
    });
}

#[test]
fn detection_goes_on_through_an_outage_and_the_state_and_the_missing_end_follow_it() {
    let mut broker = Broker::start();
    let (daemon, mut puppet, before) = start(&broker);
    puppet.play_until(&daemon, CROSSING);
    before.wait_for(&porch("zones/path/motion"), "ON");
    let discovered: Vec<_> = broker.retained().into_keys().filter(|topic| topic.ends_with("/config")).collect();

    // The end of this motion is sent, but never arrives. Another motion then comes and goes unheard.
    broker.freeze();
    puppet.play_until(&daemon, GONE);
    broker.kill();
    daemon.wait_for_log("detection goes on");
    puppet.play_until(&daemon, 2.0 * ROUND + CROSSING);
    let status = daemon.status("porch");
    assert_eq!((&status["motion"], &status["dropped"]), (&json!(true), &json!(0)));

    // The subscriber has to be there first.
    send_signal(daemon.pid(), "STOP");
    broker.restart();
    let after = broker.subscribe();
    send_signal(daemon.pid(), "CONT");
    after.wait_for(STATUS, "online");
    after.wait_for(&porch("motion"), "ON");
    after.wait_for(&porch("state"), "ready");
    let retained = broker.retained();
    assert!(discovered.len() == 12 && discovered.iter().all(|topic| retained.contains_key(topic)));

    puppet.play_until(&daemon, 2.0 * ROUND + GONE);
    wait_for("the ends", || (events(&after).iter().filter(|it| it["type"] == "motion_end").count() == 4).then_some(()));
    // The freeze may have kept the broker from confirming a start, which is then sent again.
    let mut seen = BTreeSet::new();
    let heard = [events(&before), events(&after)].concat().into_iter().filter(|event| seen.insert(event.to_string()));
    assert_motion_is_paired(&heard.collect::<Vec<_>>());
}

#[test]
fn a_login_over_tls_works_and_a_wrong_password_or_certificate_is_named() {
    let certificate = |name| {
        format!(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        )
    };
    let prepare = [&certificate("broker"), &certificate("other"), "mosquitto_passwd -c -b passwords box 'p@ss #/ü'"];
    let broker = Broker::start_with(&prepare, "password_file passwords\ncertfile broker.pem\nkeyfile broker.key");
    let bundle = ["other.pem", "broker.pem"].map(|name| fs::read(broker.path(name)).unwrap()).concat();
    fs::write(broker.path("bundle.pem"), bundle).unwrap();
    let config = |password, trust: &str| {
        format!("{}node = 'box'\nusername = 'box'\npassword = '{password}'\n{trust}", broker.table())
    };
    let ca = |name| format!("ca_file = '{}'", broker.path(name).display());
    let subscriber = broker.subscribe();

    let daemon = Daemon::start(&config("wrong", &ca("broker.pem")));
    daemon.wait_for_log("login refused");
    for (count, trust) in [(1, "tls = true".into()), (2, ca("other.pem"))] {
        assert!(daemon.reload(&config("p@ss #/ü", &trust)));
        let complaints = || daemon.log().lines().filter(|line| line.contains("certificate verify failed")).count();
        wait_for("a complaint", || (complaints() >= count).then_some(()));
    }
    assert!(subscriber.all().is_empty());
    assert!(daemon.reload(&config("p@ss #/ü", &ca("bundle.pem"))));
    subscriber.wait_for(STATUS, "online");
}

#[test]
fn two_boxes_with_the_same_file_share_a_broker_without_clashing() {
    let broker = Broker::start();
    let subscriber = broker.subscribe();
    let mut puppets = [(); 2].map(|()| Puppet::new("porch", street()));
    let mut daemons = puppets.each_ref().map(|puppet| Daemon::start(&(broker.table() + &puppet.table())));
    let base = |daemon: &Daemon| {
        daemon.wait_for_log("publishing under");
        format!("bgsubd/{}", fs::read_to_string(daemon.path("state/node")).unwrap().trim())
    };
    let [first, second] = daemons.each_ref().map(base);
    puppets[0].play_until(&daemons[0], CROSSING);
    subscriber.wait_for(&format!("{first}/cameras/porch/motion"), "ON");
    subscriber.wait_for(&format!("{second}/status"), "online");
    subscriber.publish(&format!("{second}/cameras/porch/learning/set"), "OFF", false);
    subscriber.wait_for(&format!("{second}/cameras/porch/learning"), "OFF");
    assert_eq!(daemons[0].status("porch")["learning_frozen"], false);

    daemons[0].restart();
    wait_for("its return", || (subscriber.on(&format!("{first}/status")).len() == 3).then_some(()));
    assert_eq!(subscriber.on(&format!("{second}/status")), [b"online"]);
    assert_eq!(subscriber.on(&format!("{second}/cameras/porch/motion")), [b"OFF"]);
    let configs = broker.retained().into_iter().filter(|(topic, _)| topic.ends_with("/config"));
    let ids = configs.map(|(_, json)| serde_json::from_slice::<Value>(&json).unwrap()["unique_id"].to_string());
    assert_eq!(ids.collect::<BTreeSet<_>>().len(), 20);
}

#[test]
fn the_last_motion_outlasts_a_reconnection_and_a_restart_with_a_private_area() {
    let (mut broker, mut puppet) = (Broker::start(), Puppet::new("porch", street()));
    let before = broker.subscribe();
    let mut daemon = Daemon::start(&(broker.table() + "node = 'box'\n" + &puppet.table() + crate::privacy::PRIVATE));
    before.wait_for(STATUS, "online");
    puppet.play_until(&daemon, GONE);
    before.wait_for(&porch("motion"), "OFF");
    let motion = before.on(&porch("snapshot")).pop().unwrap();

    broker.restart();
    let after = broker.subscribe();
    assert!(wait_for("the picture", || after.on(&porch("snapshot")).pop()) == motion);
    daemon.restart();
    // Only the broker has it now, and the daemon blanks it again to be sure.
    let again = wait_for("the picture again", || after.on(&porch("snapshot")).get(1).cloned());
    let [motion, again] = [motion, again].map(|jpeg| image::load_from_memory(&jpeg).unwrap().into_rgb8());
    assert!(motion.iter().zip(again.iter()).all(|(one, other)| one.abs_diff(*other) < 40));
}
