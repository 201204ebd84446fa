//! Adding, correcting and removing cameras.

use std::fs;

use serde_json::json;

use crate::correcting::{SilentCamera, locked_camera};
use crate::stage::ZONE;
use crate::support::browser::Browser;
use crate::support::daemon::{Daemon, camera};

#[test]
fn a_camera_is_tested_added_seen_in_trouble_and_removed() {
    let (server, silent, daemon) = (locked_camera(), SilentCamera::start(), Daemon::start(""));
    let browser = Browser::signed_in(&daemon);
    browser.press("Add camera");
    browser.fill("Name", "gate");
    // A test ends when it is cancelled, and when what it tests is edited.
    for cancel in [&(|| browser.press("Cancel test")) as &dyn Fn(), &|| browser.fill("Username", "viewer")] {
        browser.fill("Address", &silent.url());
        browser.press("Test connection");
        silent.see_it_hang_up(cancel);
        assert_eq!(browser.evaluate("document.querySelector('.outcome').textContent"), "");
    }
    // Its first label is too long for DNS, so no server is asked.
    let unknown = format!("rtsp://{}.invalid/live", "x".repeat(70));
    for (address, password, outcome) in [
        ("127.0.0.1/video", "", "rtsp://"),
        (&unknown, "", "check its name"),
        (&server.url(), "wrong", "Login refused"),
        (&server.url(), "a/b#c", "320 × 180"),
    ] {
        browser.fill("Address", address);
        browser.fill("Password", password);
        browser.press("Test connection");
        browser.wait_until(&format!("document.querySelector('.outcome').textContent.includes('{outcome}')"));
    }
    browser.press("Add");
    browser.wait_for_text("1 of 1 camera watching");

    drop(server);
    browser.wait_for_text("1 in trouble");
    browser.wait_until("document.querySelector('.why').innerText.length > 10");
    browser.click("//a[contains(@class, 'tile')]");
    browser.press("Remove camera");
    browser.press("Remove");
    browser.wait_for_text("No cameras yet");
    assert_eq!(daemon.get("/api/cameras").json(), json!([]));
    assert!(!fs::read_to_string(daemon.config_path()).unwrap().contains("gate"));
    browser.assert_no_errors();
}

#[test]
fn an_unknown_host_name_and_a_wrong_password_are_corrected_with_the_areas_and_history_kept() {
    let (server, unknown) = (locked_camera(), format!("http://viewer:old@{}.invalid/video", "x".repeat(70)));
    let daemon = Daemon::start(&(camera("gate", unknown) + ZONE));
    let browser = Browser::signed_in(&daemon);
    browser.click("//a[contains(@class, 'tile')]");
    browser.wait_until("/host.*name/.test(document.querySelector('.stage .why')?.innerText)");
    browser.press("Edit camera");
    browser.fill("Address", &server.url());
    browser.press("Save");
    browser.wait_for_text("Give the password again");
    browser.fill("Password", "wrong");
    browser.press("Save");
    browser.wait_for_text("Login refused");

    browser.press("Edit camera");
    browser.fill("Name", "drive");
    browser.fill("Password", "a/b#c");
    browser.press("Test connection");
    browser.wait_for_text("It works");
    browser.press("Save");
    browser.wait_until("document.querySelector('h1').textContent == 'drive'");
    browser.wait_for_text("Watching");
    browser.wait_for_text("Camera: offline");
    assert_eq!(daemon.status("drive")["zones"][0]["name"], "path");
    browser.assert_no_errors();
}
