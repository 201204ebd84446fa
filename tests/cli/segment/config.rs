//! `--config`: a recording, seen with a camera's settings.

use std::fs;

use ndarray::s;
use serde_json::Value;

use super::errors::assert_fails;
use super::*;

const PORCH: &str = r#"
[[camera]]
name = "porch"
source = "rtsp://127.0.0.1:9/porch"
model = "gmm"
max_fps = 1
zone = [{ name = "all", polygon = [[0, 0], [1, 0], [1, 1], [0, 1]] }]
ignore = [{ polygon = [[0, 0], [0.25, 0], [0.25, 1], [0, 1]] }]
"#;
const STREET: &str = "[[camera]]\nname = 'street'\nsource = 'clean.y4m'\n";

fn events(desk: &Desk, input: &str, options: &str) -> Vec<Value> {
    let lines = quietly(&mut desk.segment(input, &format!("--events - --config c.toml {options}")));
    serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_areas_and_model_of_the_camera_apply_to_every_frame() {
    let desk = Desk::new();
    fs::write(desk.path("c.toml"), PORCH).unwrap();
    let mut expected = parse_y4m(&quietly(&mut desk.segment("clean.y4m", "--masks - --model gmm")));
    assert!(expected.slice(s![.., .., ..80]).iter().any(|&value| value == 255));
    expected.slice_mut(s![.., .., ..80]).fill(0);
    let masks = parse_y4m(&quietly(&mut desk.segment("clean.y4m", "--masks - --config c.toml")));
    assert!(masks.slice(s![.., .., ..80]).iter().all(|&value| value == 0));
    assert!(agreement(expected.view(), masks.view()) > 0.99);
    assert!(events(&desk, "clean.y4m", "").iter().any(|event| event["camera"] == "porch" && event["zone"] == "all"));

    let summary = quietly(&mut desk.segment("clean.y4m", "--config c.toml --model opencv-mog2"));
    assert!(String::from_utf8(summary).unwrap().contains("opencv-mog2"));
}

#[test]
fn one_of_several_cameras_is_chosen_by_name_or_by_source() {
    let desk = Desk::new();
    fs::write(desk.path("c.toml"), [PORCH, STREET].concat()).unwrap();
    assert_eq!(events(&desk, "./clean.y4m", "")[0]["camera"], "street");
    assert_eq!(events(&desk, "clean.y4m", "--camera porch")[0]["camera"], "porch");
    for (input, options) in [("other.mp4", "--config c.toml"), ("clean.y4m", "--config c.toml --camera attic")] {
        assert_fails(&mut desk.segment(input, options), 2, r#"--camera to name one of ["porch", "street"]"#);
    }
    assert_fails(&mut desk.segment("clean.y4m", "--config c.toml --events c.toml"), 2, "overwrite the config file");
    assert_fails(&mut desk.segment("clean.y4m", "--config missing.toml"), 2, "missing.toml");
}
