//! The files in deploy/, read by systemd's own tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::bgsubd;

fn deployed(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy").join(name)
}

#[track_caller]
fn assert_succeeds(command: &mut Command) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {said}");
}

#[test]
fn the_unit_is_valid_and_its_exposure_is_at_most_2_5() {
    // `verify` looks for the program.
    let text = fs::read_to_string(deployed("bgsubd.service")).unwrap();
    let folder = TempDir::new().unwrap();
    let unit = folder.path().join("bgsubd.service");
    fs::write(&unit, text.replace("/usr/bin/bgsubd", &format!("{:?}", env!("CARGO_BIN_EXE_bgsubd")))).unwrap();
    // Without the flag, a misspelt key passes.
    assert_succeeds(Command::new("systemd-analyze").args(["verify", "--recursive-errors=no"]).arg(&unit));
    assert_succeeds(Command::new("systemd-analyze").args(["security", "--offline=true", "--threshold=25"]).arg(&unit));
}

#[test]
fn the_user_is_created_with_access_to_video_devices() {
    let root = TempDir::new().unwrap();
    fs::create_dir(root.path().join("etc")).unwrap();
    assert_succeeds(Command::new("systemd-sysusers").arg("--root").arg(root.path()).arg(deployed("bgsubd.sysusers")));
    let groups = fs::read_to_string(root.path().join("etc/group")).unwrap();
    assert!(groups.lines().any(|line| line.starts_with("video:") && line.ends_with(":bgsubd")), "{groups}");
}

#[test]
fn the_first_configuration_is_valid() {
    assert_succeeds(bgsubd().args(["check", "--config"]).arg(deployed("bgsubd.toml")));
}
