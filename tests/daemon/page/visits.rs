//! Visits, their clips, arming and hooks.

use serde_json::json;

use super::camera_view;
use crate::stage::{CROSSING, OVER, ROUND, SHORT_GAP, ZONE};

const VIDEO: &str = "document.querySelector('dialog video')";

#[test]
fn history_opens_on_visits_whose_clips_play_and_seek() {
    let (mut puppet, daemon, browser) = camera_view("", &format!("{SHORT_GAP}clips = true\n{ZONE}"));
    browser.press("History");
    browser.wait_for_text("No visits match");
    puppet.play_until(&daemon, CROSSING);
    browser.wait_for_count(".visit .lasting", 1);
    puppet.play_until(&daemon, OVER);
    browser.wait_for_count(".visit .length:not(.lasting) .icon", 1);
    browser.wait_until("document.querySelector('.visit img').naturalWidth > 0");
    browser.wait_for_text("porch · path");

    browser.click("//button[@class = 'bar']");
    browser.wait_until(&format!("{VIDEO}?.currentTime > 0.5 && {VIDEO}.videoWidth == 320"));
    let length = browser.evaluate(&format!("{VIDEO}.duration")).as_f64().unwrap();
    assert!((9.0..20.0).contains(&length), "5 s before a visit of 5 s or so: {length}");
    browser.evaluate(&format!("(video => {{ video.pause(); video.currentTime = 8; }})({VIDEO})"));
    browser.wait_until(&format!("!{VIDEO}.seeking && {VIDEO}.currentTime == 8 && {VIDEO}.readyState >= 2"));
    browser.wait_for_text("s in path");
    browser.click("//dialog//button[@aria-label = 'Close']");

    // The focus is back in the list, which goes on being updated.
    puppet.play_until(&daemon, ROUND + OVER);
    browser.wait_for_count(".visit .length:not(.lasting)", 2);
    browser.wait_for_count(".bar", 2);
    browser.click("//button[contains(@class, 'visit')]");
    browser.press("Its events");
    browser.wait_for_text("Motion in path");
    browser.assert_no_errors();
}

#[test]
fn a_disarmed_camera_says_so_and_records_nothing_and_a_failing_hook_is_shown() {
    let hook = "[[hook]]\ncommand = ['false', 'hunter2']\nretries = 0\n";
    let (mut puppet, daemon, browser) = camera_view(hook, SHORT_GAP);
    browser.press("Disarm");
    browser.wait_for_text("This camera is disarmed");
    puppet.play_until(&daemon, OVER);
    browser.press("Cameras");
    browser.wait_for_text("0 of 1 camera watching · 1 disarmed");
    assert_eq!(browser.evaluate("document.querySelector('.badge').textContent"), "Disarmed");
    assert_eq!(daemon.get("/api/visits").json(), json!([]));
    assert_eq!(daemon.get("/api/hooks").json()[0]["failed"], 0);

    browser.press("Arm all");
    browser.wait_for_text("1 of 1 camera watching");
    puppet.play_until(&daemon, ROUND + OVER);
    browser.wait_for_text("Hook 1 (false) is failing");
    assert!(!browser.text().contains("hunter2"));
    browser.press("Disarm all");
    browser.wait_for_text("All cameras are disarmed");
    browser.press("History");
    browser.wait_for_count(".visit", 1);
    browser.assert_no_errors();
}
