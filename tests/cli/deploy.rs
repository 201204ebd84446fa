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

#[test]
fn an_installation_starts_the_service_and_an_upgrade_restarts_only_one_that_runs() {
    let root = TempDir::new().unwrap();
    fs::create_dir_all(root.path().join("run/systemd/system")).unwrap();
    for tool in ["systemd-sysusers", "systemd-tmpfiles", "deb-systemd-helper", "systemctl", "deb-systemd-invoke"] {
        let stand_in = if tool == "deb-systemd-invoke" { "/bin/echo" } else { "/bin/true" };
        std::os::unix::fs::symlink(stand_in, root.path().join(tool)).unwrap();
    }
    let run = |script: &str, arguments: [&str; 2]| {
        let mut shell = Command::new("/bin/sh");
        shell.env("DPKG_ROOT", root.path()).env("PATH", format!("{}:/usr/bin:/bin", root.path().display()));
        let output = shell.arg(deployed("debian").join(script)).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    for (step, old, action) in [("install", "", "start"), ("upgrade", "1", "try-restart"), ("install", "1", "start")] {
        run("preinst", [step, old]);
        assert!(run("postinst", ["configure", old]).starts_with(&format!("{action} bgsubd.service")), "{step} {old}");
    }
}
