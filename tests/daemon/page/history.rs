//! Finding one's way in the history.

use std::fs;

use bgsubd::events::Visit;
use bgsubd::internal::{Store, VisitRecord};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::camera_view;
use crate::stage::{CROSSING, GONE, Puppet, ZONE, street};
use crate::support::browser::Browser;
use crate::support::daemon::Daemon;

const CARDS: &str = "[...document.querySelectorAll('.visit')].map(card => card.querySelector('strong').innerText)";

/// A phone in London. A camera that is gone had a visit every 20 minutes in the 49 hours of the 26th and 27th of
/// October 2024, when the clocks went back.
fn two_days() -> (Puppet, Daemon, Browser) {
    let puppet = Puppet::new("porch", street());
    let daemon = Daemon::start_with(&format!("history.max_days = 3650\n{}", puppet.table()), |folder, _| {
        fs::create_dir(folder.join("state")).unwrap();
        let mut store = Store::open(&folder.join("state/history.sqlite")).unwrap();
        let first: Timestamp = "2024-10-25T23:10:00Z".parse().unwrap();
        for number in 0..3 * 49 {
            let summary =
                Visit { id: number + 1, start: 0.0, end: 75.0, objects: vec![1], zones: vec![], best_frame: 0 };
            let start = first + SignedDuration::from_mins(20 * number as i64);
            store.put_visit(&VisitRecord { camera: "shed".into(), start, is_over: true, summary }, None).unwrap();
        }
    });
    let browser = Browser::signed_in(&daemon);
    browser.devtools("Emulation.setTimezoneOverride", json!({ "timezoneId": "Europe/London" }));
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false });
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    browser.reload();
    browser.press("History");
    browser.wait_for_count(".visit", 3 * 49);
    (puppet, daemon, browser)
}

#[test]
fn a_date_alone_is_a_whole_day_even_when_the_clocks_change() {
    let (_puppet, _daemon, browser) = two_days();
    browser.wait_for_count(".events h2", 2);
    browser.press("shed (removed)");
    browser.press("Between…");
    browser.fill("From date", "10272024");
    browser.fill("To date", "10272024");
    browser.wait_for_count(".visit", 3 * 25);
    browser.wait_for_count(".bar", 3 * 25);

    // Across midnight, and from inside one visit to inside another.
    browser.fill("From date", "10262024");
    browser.fill("From time", "1151P");
    browser.fill("To time", "1210A");
    browser.wait_until(&format!("{CARDS}.join().replace(/\\s/g, ' ') == '12:10:00 AM,11:50:00 PM'"));
    let is_roomy = "input => input.offsetWidth >= 120 && input.getBoundingClientRect().right <= innerWidth";
    assert_eq!(browser.evaluate(&format!("[...document.querySelectorAll('.moment input')].every({is_roomy})")), true);
    browser.assert_no_errors();
}

#[test]
fn the_place_in_the_list_survives_back_and_new_visits() {
    let (mut puppet, daemon, browser) = two_days();
    let card = "(//button[contains(@class, 'visit')])[100]";
    let position = "document.querySelectorAll('.visit')[99]?.getBoundingClientRect().top";
    browser.click(card);
    let before = browser.evaluate(position);
    browser.back();
    browser.wait_for_count("dialog", 0);
    browser.evaluate("location.hash = '#/camera?name=porch'");
    browser.wait_for_text("Sensitivity");
    browser.back();
    browser.wait_until(&format!("Math.abs({position} - {before}) < 2"));

    puppet.play_until(&daemon, CROSSING);
    browser.wait_for_text("1 new visit");
    browser.wait_until(&format!("Math.abs({position} - {before}) < 2"));
    browser.press("1 new visit");
    browser.wait_for_count(".visit", 3 * 49 + 1);
    browser.assert_no_errors();
}

#[test]
fn an_old_event_keeps_its_outline_and_its_picture_returns_after_a_cut() {
    let (mut puppet, daemon, browser) = camera_view("", ZONE);
    puppet.play_until(&daemon, GONE);
    let redrawn = json!({ "zones": [{ "name": "path", "polygon": [[0, 0], [1, 0], [1, 1]] }] });
    assert_eq!(daemon.send("PATCH", "/api/cameras/porch", redrawn).status, 200);
    browser.devtools("Network.enable", json!({}));
    browser.devtools("Network.setBlockedURLs", json!({ "urls": ["*snapshot.jpg*"] }));
    browser.press("All events");
    browser.click("//main[.//h1 = 'History']//button[contains(., 'Motion in path')]");
    browser.wait_until("document.querySelector('dialog .missing') != null");
    browser.devtools("Network.setBlockedURLs", json!({ "urls": [] }));
    browser.wait_until("document.querySelector('dialog img')?.naturalWidth > 0");
    assert_eq!(
        browser.evaluate("document.querySelector('dialog polygon').getAttribute('points')"),
        "0,0.6 1,0.6 1,1 0,1"
    );
    browser.assert_no_errors();
}
