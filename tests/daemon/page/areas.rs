//! Drawing lines and areas, and saving them when something comes between.

use std::fs;

use serde_json::json;

use super::{END_KEY, PRIVATE, camera_view};
use crate::stage::{CROSSING, GONE, ZONE};

/// The daemon gets the next change, and the page never hears of it.
const LOSE_AN_ANSWER: &str = "(real => window.fetch = async (url, options) => {
    const answer = await real(url, options);
    if (options.method != 'PATCH') return answer;
    window.fetch = real;
    throw new TypeError('lost');
})(fetch)";

/// Whether there are snapshots, and `test` holds for the brightest value near the top left of each.
fn snapshots_are(test: &str) -> String {
    format!(
        "(images => images.length > 0 && images.every(image => {{
            if (!image.naturalWidth) return false;
            const pen = new OffscreenCanvas(20, 20).getContext('2d');
            pen.drawImage(image, 0, 0, 100, 100);
            return Math.max(...pen.getImageData(5, 5, 15, 15).data.filter((_, index) => index % 4 < 3)) {test};
        }}))([...document.querySelectorAll('.recent img')])"
    )
}

#[test]
fn a_line_is_drawn_and_counts_who_crosses_it() {
    let (mut puppet, daemon, browser) = camera_view("", "");
    browser.press("Line");
    browser.stroke("mouse", ".sketch", &[[0.5, 0.3], [0.5, 0.6], [0.5, 0.995]]);
    browser.fill("Name of the line", "gate");
    browser.press("Save");
    browser.wait_for_text("← 0 · → 0");
    assert!(fs::read_to_string(daemon.config_path()).unwrap().contains("[[camera.line]]\nname = \"gate\""));
    puppet.play_until(&daemon, GONE);
    browser.wait_for_text("← 0 · → 1");
    browser.click("//button[contains(., 'Crossed gate →')]");
    browser.wait_for_text("went right across the line");
    browser.wait_for_count("dialog polygon.lines", 1);
    browser.assert_no_errors();
}

#[test]
fn snapshots_that_are_on_the_page_get_a_new_private_area_and_keep_it() {
    let (mut puppet, daemon, browser) = camera_view("", "");
    puppet.play_until(&daemon, CROSSING);
    browser.wait_for_count(".recent .motion", 1);
    browser.evaluate("document.querySelector('.recent').scrollIntoView()");
    browser.wait_until(&snapshots_are("> 100"));
    browser.press("Private");
    browser.stroke("mouse", ".sketch", &[[0.005, 0.005], [0.2, 0.2], [0.4, 0.4]]);
    browser.press("Save");
    browser.wait_until(&snapshots_are("< 12"));
    browser.click("//button[@aria-label = 'Delete Private area 1']");
    browser.press("Delete");
    browser.wait_for_count(".areas li", 0);
    browser.wait_until(&snapshots_are("< 12"));
    browser.assert_no_errors();
}

#[test]
fn an_area_is_saved_once_after_a_lost_answer_and_over_a_clash_if_the_user_says_so() {
    let (_puppet, daemon, browser) = camera_view("", ZONE);
    browser.press("Ignore");
    browser.press("Use a rectangle");
    browser.evaluate(LOSE_AN_ANSWER);
    browser.press("Save");
    browser.wait_until("document.querySelector('.outcome').textContent == 'bgsubd does not answer.'");
    browser.press("Add corner");
    browser.press("Save");
    browser.wait_for_count(".sketch", 0);
    let ignored = daemon.status("porch")["ignore"].clone();
    assert!(ignored[0][4].is_array() && ignored[1].is_null(), "{ignored}");

    browser.click("//ul[@class = 'areas']//button[contains(., 'path')]");
    browser.press("Add corner");
    let theirs = json!({ "zones": [{ "name": "path", "polygon": [[0, 0], [1, 0], [1, 1]] }], "sensitivity": 60 });
    assert_eq!(daemon.send("PATCH", "/api/cameras/porch", theirs).status, 200);
    browser.press("Save");
    browser.press("Save mine");
    browser.wait_for_count(".sketch", 0);
    let status = daemon.status("porch");
    assert!(status["zones"][0]["polygon"][4].is_array() && status["zones"][1].is_null(), "{status}");
    assert_eq!(status["sensitivity"], 60.0);
    browser.assert_no_errors();
}

#[test]
fn loading_a_file_that_drops_a_private_area_says_so_first() {
    let (puppet, daemon, browser) = camera_view("", PRIVATE);
    daemon.write_config(&puppet.table());
    browser.type_in("//input[@type = 'range']", END_KEY);
    browser.wait_for_text("A private area of porch is dropped");
    browser.press("Cancel");
    browser.wait_until("document.querySelector('output').textContent == '50'");
    assert!(daemon.status("porch")["privacy"][0].is_array());
    browser.assert_no_errors();
}
