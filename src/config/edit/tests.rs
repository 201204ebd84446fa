use std::path::Path;

use super::*;
use crate::capture::Source;
use crate::config::Config;

const TRIANGLE: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 0.25]];

const TABLES: &str = "# top
[[camera]] # header
  name = 'porch' # name
  source = 'rtsp://127.0.0.1:1/a'
  # max_fps = 5

# above the zone
[[camera.zone]]
name = 'path'
polygon = [
    [0, 0], [1, 0],
    [1, 1],
]

[history]
max_days = 3 # days

# far from its camera
[[camera.privacy]]
polygon = [[0, 0], [0.5, 0], [0.5, 0.5]]

# above the yard
[[camera]]
name = ' yard '
sensitivity = 10 # low
source = '/dev/video9'
";

const INLINE: &str = "[[camera]]
name = 'porch'
source = 'rtsp://127.0.0.1:1/a'
ignore = []
zone = [ # opening
    { name = 'path', polygon = [[0, 0], [1, 0], [1, 1]] }, # first
    { name = 'gate', polygon = [[0, 0], [1, 0], [0, 1]] } # second
]
privacy = [{ polygon = [[0, 0], [0.5, 0], [0.5, 0.5]] }]
[[camera]]
name = 'yard'
source = '/dev/video9'
# bottom
";

fn parse(text: &str) -> Config {
    Config::parse(text, Path::new("")).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

fn changed(text: &str, camera: &str, changes: CameraChanges) -> String {
    apply(text, &Edit::Change(camera.into(), changes.into())).unwrap()
}

fn zone(name: &str, polygon: impl Into<Polygon>) -> Zone {
    Zone { name: name.into(), polygon: polygon.into() }
}

#[test]
fn a_value_changes_in_place_or_joins_its_table() {
    let change = || CameraChanges { sensitivity: Some(62.5), ..CameraChanges::default() };
    assert_eq!(changed(TABLES, "yard", change()), TABLES.replace("= 10 #", "= 62.5 #"));
    assert_eq!(changed(TABLES, "porch", change()), TABLES.replace("/a'\n", "/a'\n  sensitivity = 62.5\n"));
}

#[test]
fn a_zone_that_is_renamed_and_redrawn_stays_under_its_comment() {
    let text = changed(
        TABLES,
        "porch",
        CameraChanges { zones: Some(vec![zone("drive", TRIANGLE)]), ..CameraChanges::default() },
    );
    let expected =
        "# above the zone\n[[camera.zone]]\nname = \"drive\"\npolygon = [[0.0, 0.0], [1.0, 0.0], [0.5, 0.25]]\n";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn adding_and_removing_a_camera_or_a_zone_gives_the_same_text_back() {
    let camera = NewCamera { name: "new".into(), source: "rtsp://127.0.0.1:1/b".into(), ..NewCamera::default() };
    assert_eq!(apply(&apply(TABLES, &Edit::Add(camera)).unwrap(), &Edit::Remove("new".into())).unwrap(), TABLES);
    let with =
        |text: &str, zones| changed(text, "yard", CameraChanges { zones: Some(zones), ..CameraChanges::default() });
    assert_eq!(with(&with(TABLES, vec![zone("a", TRIANGLE)]), Vec::new()), TABLES);
}

#[test]
fn a_removed_camera_takes_its_areas_along() {
    let (before, after) = (parse(TABLES), parse(&apply(TABLES, &Edit::Remove("porch".into())).unwrap()));
    assert_eq!(after, Config { cameras: before.cameras[1..].into(), ..before });
}

#[test]
fn any_name_and_password_come_back_as_typed() {
    for text in ["a\"b'c\\d", "''' \"\"\"", "x\" # = [[camera]]", "庭 <b>&", "p@ss:/%41"] {
        let source = "rtsp://127.0.0.1:1/b";
        let camera =
            NewCamera { name: text.into(), source: source.into(), username: "u".into(), password: text.into() };
        let added = parse(&apply(TABLES, &Edit::Add(camera)).unwrap()).cameras.remove(2);
        assert_eq!(added.name(), text);
        let password = Some(Secret::new(text));
        assert_eq!(added.source, Source::parse(source).unwrap().with_login(Some("u".into()), password));
    }
}

#[test]
fn a_file_on_the_machine_cannot_be_added() {
    let camera = NewCamera { name: "new".into(), source: "fixtures/street/input.mp4".into(), ..NewCamera::default() };
    assert!(apply(TABLES, &Edit::Add(camera)).unwrap_err().contains("network camera"));
}

#[test]
fn random_edits_change_what_was_asked_and_keep_every_comment() {
    let mut random = fastrand::Rng::with_seed(1);
    let comments =
        |text: &str| -> Vec<String> { text.lines().filter_map(|line| Some(line.split_once("# ")?.1.into())).collect() };
    let example = include_str!("../../../config/example.toml");
    let spellings =
        |text: &str| [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.trim_end().into()];
    for original in [TABLES, INLINE, example].into_iter().flat_map(spellings) {
        let mut text: String = original.clone();
        for _ in 0..60 {
            let mut expected = parse(&text);
            let settings = &mut expected.cameras[random.usize(..2)].settings;
            let polygon = vec![[0.0, 0.0], [1.0, 1e-7], [random.f32(), 1.0]];
            let areas = if random.bool() { &mut settings.ignore } else { &mut settings.privacy };
            let name = settings.camera.clone();
            match random.u8(..12) {
                8 => settings.lines.push(Line { name: random.u32(..).to_string(), from: [0.0, 0.0], to: polygon[2] }),
                9 => settings.lines.retain(|_| random.bool()),
                10 => settings.lines.iter_mut().for_each(|line| line.to = polygon[2]),
                11 => settings.camera = format!("'{}", random.u32(..)),
                0 => settings.sensitivity = random.f32() * 100.0,
                1 => settings.model.kind = ModelKind::OpencvKnn,
                2 => areas.push(polygon),
                3 => areas.retain(|_| random.bool()),
                4 => settings.zones.push(zone(&format!("\"{}'", random.u32(..)), polygon)),
                5 => settings.zones.retain(|_| random.bool()),
                6 => settings.zones.iter_mut().take(1).for_each(|zone| zone.name = random.u32(..).to_string()),
                _ => settings.zones.iter_mut().for_each(|zone| zone.polygon.clone_from(&polygon)),
            }
            let changes = CameraChanges {
                model: Some(settings.model.kind),
                sensitivity: Some(settings.sensitivity),
                zones: Some(settings.zones.clone()),
                ignore: Some(settings.ignore.clone()),
                privacy: Some(settings.privacy.clone()),
                lines: Some(settings.lines.clone()),
                name: Some(settings.camera.clone()),
                ..CameraChanges::default()
            };
            text = changed(&text, &name, changes);
            assert_eq!(parse(&text), expected, "{text}");
            assert_eq!(comments(&text), comments(&original), "{text}");
            assert_eq!(
                text.matches("\r\n").count(),
                if original.contains('\r') { text.matches('\n').count() } else { 0 }
            );
        }
    }
}

#[test]
fn a_corrected_camera_keeps_the_part_of_its_login_that_was_not_touched() {
    let (in_url, in_keys) =
        ("source = 'rtsp://u:p@cam/a?k=1'", "source = 'rtsp://cam/a?k=1'\nusername = 'u'\npassword = 'p' # old");
    for login in [in_url, in_keys] {
        let text = format!("[[camera]]\nname = 'porch'\n{login}");
        for ([source, username, password], expected) in [
            ([None, None, Some("q")], "rtsp://u:q@cam/a?k=1"),
            ([None, Some("v"), None], "rtsp://v:p@cam/a?k=1"),
            ([None, Some(""), Some("")], "rtsp://cam/a?k=1"),
            ([Some("http://cam:81/b"), None, None], "http://u:p@cam:81/b"),
            ([Some("rtsp://cam/b?k=..."), None, None], "rtsp://u:p@cam/b?k=1"),
            ([Some("rtsp://other/b"), None, Some("q")], "rtsp://u:q@other/b"),
            ([Some("rtsp://v:q@other/b"), None, None], "rtsp://v:q@other/b"),
            ([Some("/dev/video9"), None, None], "/dev/video9"),
        ] {
            let [source, username] = [source, username].map(|text| text.map(String::from));
            let changes = CameraChanges { source, username, password: password.map(Secret::new), ..Default::default() };
            let text = changed(&text, "porch", changes);
            assert_eq!(parse(&text).cameras[0].source, Source::parse(expected).unwrap(), "{text}");
            assert_eq!(text.contains("# old"), login == in_keys);
        }
    }
}

#[test]
fn no_stored_secret_goes_to_another_host_and_no_file_is_played() {
    let text = "[[camera]]\nname = 'porch'\nsource = 'rtsp://cam/a?k=1'\nusername = 'u'\npassword_file = 'p'\n";
    for (source, password, refusal) in [
        ("rtsp://other/a", None, "password again"),
        ("rtsp://other/a?k=...", Some("q"), "in full"),
        ("fixtures/street/input.mp4", None, "network camera"),
    ] {
        let changes =
            CameraChanges { source: Some(source.into()), password: password.map(Secret::new), ..Default::default() };
        assert!(apply(text, &Edit::Change("porch".into(), changes.into())).unwrap_err().contains(refusal), "{source}");
    }
}
