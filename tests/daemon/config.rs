//! The configuration file, as people write it.

use std::fs;
use std::path::Path;

use bgsubd::internal::Source;
use bgsubd::internal::{ClipLimits, Config, HookTarget};

use crate::support::bgsubd;

pub const EXAMPLE: &str = include_str!("../../config/example.toml");
const PORCH: &str = "[[camera]]\nname = 'porch'\nsource = 'rtsp://192.0.2.1/main'\n";

/// What `check` prints, which it must do with status 2 exactly when it is an error.
pub fn check(text: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Küche 1.toml"), text).unwrap();
    let output = bgsubd().args(["check", "--config", "Küche 1.toml"]).current_dir(&folder).output().unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "check writes nothing");
    let [printed, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(if error.is_empty() { 0 } else { 2 }), "{error}");
    if error.is_empty() { Ok(printed) } else { Err(error.trim_start_matches("bgsubd: Küche 1.toml: ").trim().into()) }
}

fn parse(text: &str) -> Config {
    Config::parse(text, Path::new("/etc/bgsubd")).unwrap_or_else(|error| panic!("{error} in {text}"))
}

#[test]
fn the_example_is_valid_as_it_is_and_with_every_key_switched_on() {
    assert!(check(EXAMPLE).unwrap().contains("porch: rtsp://127.0.0.1:8554/porch"));
    let switch_on = |line: &'static str| {
        line.strip_prefix("# ")
            .filter(|rest| rest.contains(" = ") && !rest.contains('`') || rest.starts_with('['))
            .unwrap_or(line)
    };
    let config = parse(&EXAMPLE.lines().map(switch_on).collect::<Vec<_>>().join("\n"));
    assert_eq!((config.cameras.len(), config.hooks.len(), config.clips), (2, 1, ClipLimits::default()));
}

#[test]
fn ordinary_spellings_mean_the_same() {
    for spelling in [
        format!("\u{feff}{EXAMPLE}"),
        EXAMPLE.replace('\n', "\r\n"),
        format!("\u{feff}{}", EXAMPLE.replace('\n', " \t\r\n")),
        EXAMPLE.replace('\n', "\n\t").trim_end().into(),
        EXAMPLE.replace(" = ", "="),
        EXAMPLE.replace("1.0", "1").replace("[0.0,", "[0,"),
        EXAMPLE.replace("], [", "],\n  [").replace("0.4]]", "0.4],\n]"),
        EXAMPLE.replace("[http]\nlisten = \"127.0.0.1", "http.listen = \"localhost"),
        EXAMPLE.replace("\"rtsp://", "\" RTSP://").replace("\"porch\"", "'porch '"),
        EXAMPLE
            .replace("# transport = \"tcp\"", "transport = \"TCP\"")
            .replace("# sensitivity = 50", "sensitivity = 50.0"),
        EXAMPLE.replace("username = \"viewer\"\n", "").replace("rtsp://", "rtsp://viewer:overruled@"),
    ] {
        assert_eq!(parse(&spelling), parse(EXAMPLE), "{spelling}");
    }
    let names = check(EXAMPLE.replace("\"porch\"", "'Haustür 玄関 🚪'").replace("\"path\"", "'Вход'")).unwrap();
    assert!(names.contains("Haustür 玄関 🚪: rtsp"));
}

#[test]
fn an_error_gives_the_line_the_key_and_what_was_expected() {
    for (mistake, message) in [
        ("sensitivty = 5", "line 4: camera.sensitivty is not known, expected one of name, source,"),
        ("sensitivity = '5'", "line 4: camera.sensitivity is text, expected a number from 0 to 100"),
        ("sensitivity = nan", "line 4: camera.sensitivity is NaN, expected a number from 0 to 100"),
        ("sensitivity = 0,5", "line 4: sensitivity: "),
        ("model = 'mog'", "line 4: camera.model is \"mog\", expected one of fused, gmm,"),
        ("model = “gmm”", "line 4: model: "),
        ("password = 123456", "line 4: camera.password is a number, expected text in quotes"),
        ("password_file = 'missing'", "line 4: camera.password_file cannot be read: No such file"),
        ("name = 'twice'", "line 4: name: duplicate key"),
        ("state_dir = 'late'", "line 4: camera.state_dir is not known"),
        (PORCH, "line 5: camera.name \"porch\" is taken"),
        ("[[camera]]\nname = 'yard'", "line 4: camera.source is missing"),
        (
            "[camera.zone]\nname = 'path'",
            "line 4: camera.zone is a table, expected tables, each written [[camera.zone]]",
        ),
        (
            "[[camera.ignore]]\npolygon = [[0, 0], [640, 0], [0, 1]]",
            "line 5: camera.ignore.polygon has the corner [640.0",
        ),
        ("[[camera.line]]\nname = 'a'\nfrom = [0, 0]", "line 4: camera.line.to is missing"),
        ("[[camera.line]]\nname = 'a'\nfrom = [0, 9]", "line 6: camera.line.from is [0.0, 9.0], expected [x, y]"),
        ("[[camera.line]]\nname = 'a'\nfrom = [0, 0]\nto = [0, 0]", "line 7: camera.line.to is where the line starts"),
        ("clips = true\n[history]\nenabled = false", "line 4: camera.clips cannot be kept without visits"),
        ("[[hook]]", "line 4: hook.url is missing, and so is command"),
        ("[[hook]]\nurl = 'ftp://host/a'", "line 5: hook.url is not valid, expected a URL that starts with http"),
        ("[[hook]]\ncommand = 'echo a'", "line 5: hook.command is text, expected a list such as"),
        ("[[hook]]\ncommand = []", "line 5: hook.command is empty"),
        (
            "[[hook]]\ncommand = ['a']\nevents = ['visit']",
            "line 6: hook.events is \"visit\", expected one of motion_start,",
        ),
        ("[http]\nlisten = '8470'", "line 5: http.listen is not valid, expected an address and a port"),
        ("[mqtt]\nhost = 'mqtt://broker:1883'", "line 5: mqtt.host is not valid, expected a name or an address alone"),
        ("[mqtt]\nhost = 'broker'\nca_file = 'Küche 1.toml'", "line 6: mqtt.ca_file holds no valid certificate"),
    ] {
        let text = format!("{PORCH}{mistake}\n");
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            let error = check(text).unwrap_err();
            assert!(error.starts_with(message), "{error}");
        }
    }
    let latin_1 = [PORCH.as_bytes(), b"# T\xfcr\n"].concat();
    assert_eq!(check(latin_1).unwrap_err(), "line 4: the text is not UTF-8; save the file in that encoding");
}

#[test]
fn a_hooks_url_and_arguments_are_never_shown() {
    for (hook, shown) in [
        (
            "url = 'https://me:hunter2@127.0.0.1:8/hunter2?hunter2'",
            Some("Hook 1: https://127.0.0.1:8, for visit_start"),
        ),
        ("command = ['notify', 'hunter2']\nevents = ['Visit_End']", Some("Hook 1: notify, for visit_end")),
        ("url = 'http://me:hunter2/a@127.0.0.1/'", None),
        ("url = 'http://127.0.0.1/hunter2 a'", None),
        ("url = http://127.0.0.1/hunter2", None),
        ("command = ['notify', 'hunter2', 5]", None),
    ] {
        let outcome = check(format!("[[hook]]\n{hook}"));
        assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:?}");
        assert_eq!(outcome.as_ref().ok().and_then(|printed| printed.lines().last()), shown);
    }
}

#[test]
fn a_command_starts_from_the_files_folder_and_clips_take_the_cameras_login() {
    let config = parse(&format!(
        "{PORCH}username = 'me'\npassword = 'word'\nclip_source = 'rtsp://192.0.2.1/large'\n\
         [[hook]]\ncommand = ['bin/notify', 'a/b']"
    ));
    assert_eq!(config.hooks[0].target, HookTarget::Command(vec!["/etc/bgsubd/bin/notify".into(), "a/b".into()]));
    assert_eq!(config.cameras[0].clip_source, Source::parse("rtsp://me:word@192.0.2.1/large").ok());
}
