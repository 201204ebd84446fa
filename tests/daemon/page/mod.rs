//! The web page, in a real browser.

mod areas;
mod cameras;
mod history;
mod surroundings;
mod visits;

use std::fs;

use serde_json::json;

use crate::stage::{CROSSING, LEARNED, Puppet, street};
use crate::support::browser::Browser;
use crate::support::daemon::Daemon;

const CAMERA: &str = "<img src=x onerror=alert(1)> & \"porch\"/?#";
const ZONE: &str = "<b>path</b>";
const WHITE_PIXELS: &str = "(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width || 1, canvas.height)
    .data.filter((value, index) => index % 4 == 0 && value > 127).length)(document.querySelector('.stage canvas'))";
const PRIVATE: &str = "[[camera.privacy]]\npolygon = [[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]\n";
const END_KEY: &str = "\u{e010}";

/// A camera that has learned its street, open in the browser. The texts go around its table in the file.
fn camera_view(before: &str, after: &str) -> (Puppet, Daemon, Browser) {
    let mut puppet = Puppet::new("porch", street());
    let daemon = Daemon::start(&format!("{before}{}{after}", puppet.table()));
    puppet.play_until(&daemon, LEARNED);
    let browser = Browser::signed_in(&daemon);
    browser.click("//a[contains(@class, 'tile')]");
    browser.wait_for_text("Sensitivity");
    (puppet, daemon, browser)
}

#[test]
fn sign_in_see_a_mask_draw_a_zone_get_its_event_and_find_both_after_a_restart() {
    let mut puppet = Puppet::new(CAMERA, street());
    let (mut daemon, browser) = (Daemon::start(&puppet.table()), Browser::start());
    puppet.play_until(&daemon, LEARNED);
    browser.open(&daemon.url("/"));
    for (token, outcome) in [("wrong", "That is not the token."), (&daemon.token, CAMERA)] {
        browser.fill("Token", token);
        browser.press("Sign in");
        browser.wait_for_text(outcome);
    }

    browser.click("//a[contains(@class, 'tile')]");
    browser.wait_for_text("Sensitivity");
    browser.wait_until(&format!("{WHITE_PIXELS} > 0"));
    browser.press("Mask");
    browser.wait_until(&format!("{WHITE_PIXELS} == 0"));
    browser.press("Zone");
    browser.stroke("mouse", ".sketch", &[[0.2, 0.5], [0.5, 0.7], [0.8, 0.95]]);
    browser.fill("Name of the zone", ZONE);
    browser.press("Save");
    browser.wait_for_text("Saved");
    let zones = daemon.status(CAMERA)["zones"].clone();
    let corner = |axis: usize| (zones[0]["polygon"][2][axis].as_f64().unwrap() * 20.0).round() / 20.0;
    assert_eq!((&zones[0]["name"], [corner(0), corner(1)]), (&json!(ZONE), [0.8, 0.95]));

    puppet.play_until(&daemon, CROSSING);
    browser.wait_until(&format!("{WHITE_PIXELS} > 300"));
    browser.wait_for_text(&format!("Motion in {ZONE}"));

    daemon.restart();
    puppet.step(&daemon);
    browser.reload();
    browser.wait_until(&format!("document.querySelector('.areas .zones')?.textContent == '{ZONE}'"));
    assert_eq!(browser.evaluate("document.querySelector('h1').textContent"), CAMERA);
    browser.press("History");
    browser.press("Events");
    browser.wait_for_text("Kind");
    browser.press(ZONE);
    browser.wait_until("document.querySelectorAll('.event').length == 1");
    browser.wait_for_text(&format!("Motion in {ZONE}"));
    browser.wait_until("document.querySelector('.event img').naturalWidth > 0");
    assert_eq!(browser.evaluate("document.querySelectorAll('b, img[src=x]').length"), 0);
    browser.assert_no_errors();
}

#[test]
fn tuning_is_saved_with_the_comments_and_never_over_an_edit_by_hand() {
    let (_puppet, daemon, browser) = camera_view("# By the front door\n", "");
    browser.press("gmm");
    daemon.wait_until("porch", "the model", |status| status["model"] == "gmm");

    let edited = fs::read_to_string(daemon.config_path()).unwrap() + "max_fps = 20 # by hand\n";
    fs::write(daemon.config_path(), &edited).unwrap();
    browser.type_in("//input[@type = 'range']", END_KEY);
    browser.wait_for_text("The configuration file has changed");
    assert_eq!(fs::read_to_string(daemon.config_path()).unwrap(), edited);
    browser.press("Load it and save");
    daemon.wait_until("porch", "the sensitivity", |status| status["sensitivity"] == 100.0);
    let saved = fs::read_to_string(daemon.config_path()).unwrap();
    for line in ["# By the front door", "model = \"gmm\"", "max_fps = 20 # by hand", "sensitivity = 100"] {
        assert!(saved.contains(line), "{saved}");
    }
    browser.assert_no_errors();
}

#[test]
fn a_private_area_is_drawn_by_touch_and_learning_is_commanded() {
    let (mut puppet, daemon, browser) = camera_view("", "");
    browser.press("Private");
    for corner in [[0.1, 0.1], [0.6, 0.1], [0.3, 0.6]] {
        browser.stroke("touch", ".sketch", &[corner]);
    }
    browser.press("Save");
    daemon.wait_until("porch", "the area", |status| status["privacy"][0].as_array().is_some_and(|all| all.len() == 3));

    for (button, news) in [("Freeze learning", "Learning frozen"), ("Relearn", "afresh")] {
        browser.press(button);
        browser.wait_for_text(news);
        puppet.step(&daemon);
    }
    browser.wait_for_text("Learning the empty scene");
    assert_eq!(daemon.status("porch")["learning_frozen"], true);
    browser.assert_no_errors();
}

#[test]
fn nothing_is_encoded_while_nobody_watches() {
    let (mut puppet, daemon, browser) = camera_view("history.enabled = false\n", "");
    let encoded = || {
        let metrics = daemon.get("/metrics").text();
        metrics.lines().find_map(|line| line.strip_prefix("bgsubd_encoded_pictures_total ")?.parse::<u64>().ok())
    };
    browser.wait_until(&format!("{WHITE_PIXELS} > 0"));
    drop(browser);
    // The last request may still be waiting for a frame.
    puppet.play_until(&daemon, LEARNED + 1.0);
    let before = encoded();
    puppet.play_until(&daemon, CROSSING);
    assert!(before > Some(0) && encoded() == before, "{before:?}, then {:?}", encoded());
}
