//! The released formats byte by byte, and seeded property tests of their parsers.

use std::path::Path;

use bgsubd::events::{CameraState, Event};
use bgsubd::frame::{BitMask, Range, Size};
use bgsubd::internal::Config;
use bgsubd::internal::Source;
use bgsubd::mask::Blob;
use bgsubd::model::Background;
use bgsubd::publish::live::{EncodedMask, MaskHeader, MaskMessage};
use bgsubd::saved::{SavedState, StateError};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::config::EXAMPLE;
use crate::restart::released_state;

fn header(camera: &str, size: Size) -> MaskHeader {
    MaskHeader {
        camera: camera.into(),
        sequence: 7,
        frame: 9,
        time: 0.36,
        capture_time: 1767225600.25,
        state: CameraState::Ready,
        damaged: false,
        width: size.width,
        height: size.height,
        boxes: vec![Blob { x: 0, y: 0, width: 4, height: 2, area: 3, id: None }],
    }
}

#[test]
fn a_mask_message_of_version_1_is_as_documented() {
    let mask = BitMask::from_fn(Size::new(4, 2), |x, y| (2..5).contains(&(4 * y + x)));
    let json = concat!(
        r#"{"camera":"porch","sequence":7,"frame":9,"time":0.36,"capture_time":1767225600.25,"state":"ready","#,
        r#""damaged":false,"width":4,"height":2,"boxes":[{"x":0,"y":0,"width":4,"height":2,"area":3}]}   "#,
    );
    let numbers = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let expected = [b"BGSM", &numbers(&[1, 5, 192, 12])[..], json.as_bytes(), &numbers(&[2, 3, 3])].concat();
    assert_eq!(EncodedMask::new(&header("porch", mask.size()), &mask).for_client(5), expected);
}

#[test]
fn a_saved_state_of_version_1_opens() {
    let bytes = std::fs::read(released_state()).unwrap();
    let SavedState { background, learning_frozen } = SavedState::decode(&bytes).unwrap();
    let picture = background.picture.view();
    assert_eq!((picture.size(), picture.range(), learning_frozen), (Size::new(160, 90), Range::Limited, true));
    let planes: Vec<_> = picture.planes().into_iter().flat_map(|plane| plane.rows()).collect();
    assert!([planes.concat(), background.spread].concat() == bytes[20..bytes.len() - 4]);
}

#[test]
fn an_event_and_its_time_keep_their_released_form() {
    for time in ["2027-01-04T12:44:43.344596392Z", "2027-01-04T12:44:43.5Z", "2027-01-04T12:44:43Z"] {
        let released = json!({
            "type": "motion_start", "camera": "street", "zone": null, "frame": 56, "time": 3.733333, "wall_time": time,
            "boxes": [{ "x": 0, "y": 50, "width": 46, "height": 25, "area": 485 }],
        });
        let event: Event = serde_json::from_value(released.clone()).unwrap();
        assert_eq!(event.wall_time.unwrap().as_second(), 1_799_066_683);
        assert_eq!(json!(event), released);
    }
}

fn sizes() -> impl Strategy<Value = Size> {
    (1..140_usize, 1..9_usize).prop_map(|(width, height)| Size::new(width, height))
}

fn masks() -> impl Strategy<Value = BitMask> {
    (sizes(), select(&[0.0, 0.03, 0.5, 0.97, 1.0][..]), any::<u64>()).prop_map(|(size, share, seed)| {
        let mut random = fastrand::Rng::with_seed(seed);
        BitMask::from_fn(size, |_, _| random.f64() < share)
    })
}

fn states() -> impl Strategy<Value = SavedState> {
    (sizes(), select(&[Range::Limited, Range::Full][..]), any::<(bool, u64)>()).prop_map(
        |(size, range, (frozen, seed))| {
            let (mut background, mut random) = (Background::new(size, range), fastrand::Rng::with_seed(seed));
            background.picture.planes_mut().into_iter().for_each(|plane| random.fill(plane));
            random.fill(&mut background.spread);
            SavedState { background, learning_frozen: frozen }
        },
    )
}

/// Where, how many bytes to take out, and what to put in.
type Splice = (Index, usize, Vec<u8>);

fn splices() -> impl Strategy<Value = Vec<Splice>> {
    let byte = prop_oneof![any::<u8>(), select(&b"\0\xff0189-\"'[]{},.=\n"[..])];
    vec((any::<Index>(), 0..3_usize, vec(byte, 0..3)), 1..4)
}

/// Changes `bytes` within their first `reach`.
fn spoil(mut bytes: Vec<u8>, splices: Vec<Splice>, reach: usize) -> Vec<u8> {
    for (place, removed, added) in splices {
        let at = place.index(bytes.len().min(reach) + 1);
        bytes.splice(at..bytes.len().min(at + removed), added);
    }
    bytes
}

const ODD_VALUES: [&str; 16] = [
    "0",
    "-1",
    "0.0",
    "1e308",
    "1e-308",
    "inf",
    "nan",
    "9223372036854775807",
    "''",
    "' '",
    "\"\\u0000\"",
    "true",
    "[]",
    "[[0, 0], [0, 0], [0, 0]]",
    "{}",
    "1979-05-27",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_mask_survives_its_message(mask in masks(), camera in "\\PC{1,9}", skipped: u32) {
        let header = header(&camera, mask.size());
        let bytes = EncodedMask::new(&header, &mask).for_client(skipped.into());
        prop_assert_eq!(bytes.len() % 4, 0);
        prop_assert_eq!(MaskMessage::decode(&bytes), Ok(MaskMessage { header, skipped, mask }));
    }

    #[test]
    fn a_spoilt_message_is_refused_or_consistent(mask in masks(), splices in splices(), cut: Index) {
        let bytes = EncodedMask::new(&header("porch", mask.size()), &mask).for_client(0);
        prop_assert!(MaskMessage::decode(&bytes[..cut.index(bytes.len())]).is_err());
        if let Ok(MaskMessage { header, mask, .. }) = MaskMessage::decode(&spoil(bytes, splices, 250)) {
            prop_assert_eq!(mask.size(), Size::new(header.width, header.height));
        }
    }

    #[test]
    fn any_state_survives_its_file_and_any_damage_is_noticed(state in states(), splices in splices()) {
        let bytes = state.encode();
        prop_assert_eq!(SavedState::decode(&bytes), Ok(state));
        let spoilt = spoil(bytes.clone(), splices, usize::MAX - 1);
        prop_assert_eq!(SavedState::decode(&spoilt).is_ok(), spoilt == bytes);
    }

    #[test]
    fn a_state_with_a_right_checksum_and_wrong_numbers_is_refused(state in states(), splices in splices()) {
        let bytes = state.encode();
        let content = spoil(bytes[..bytes.len() - 4].into(), splices, 20);
        let sealed = [&content[..], &crc32fast::hash(&content).to_le_bytes()].concat();
        match SavedState::decode(&sealed) {
            Ok(state) => prop_assert_eq!(state.encode(), sealed),
            Err(error) => prop_assert_ne!(error, StateError::Version(1)),
        }
    }

    #[test]
    fn a_mistyped_file_gives_a_line_and_no_password(splices in splices()) {
        let lines = EXAMPLE.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
        let text = String::from_utf8_lossy(&spoil(lines.into(), splices, usize::MAX - 1)).into_owned();
        if let Err(error) = Config::parse(&text, Path::new("")) {
            prop_assert!(error.line.is_some_and(|line| line <= text.split('\n').count()), "{}", error);
            prop_assert!(!error.problem.contains("thing@typed") && !error.problem.contains('\n'), "{}", error);
        }
    }

    #[test]
    fn an_odd_value_is_taken_or_refused_on_its_line(which: Index, value in select(&ODD_VALUES[..])) {
        let mut lines: Vec<_> = EXAMPLE.lines().map(String::from).collect();
        let keyed: Vec<_> = (0..lines.len()).filter(|&at| lines[at].contains(" = ")).collect();
        let at = *which.get(&keyed);
        let key = lines[at].trim_start_matches("# ").split(' ').next().unwrap().to_owned();
        lines[at] = format!("{key} = {value}");
        if let Err(error) = Config::parse(&lines.join("\n"), Path::new("")) {
            prop_assert!(error.line == Some(at + 1) && error.problem.contains(&key) || key == "password", "{}", error);
        }
    }

    #[test]
    fn a_mistyped_url_never_shows_its_password(splices in splices()) {
        let spoil = |part: &str| String::from_utf8_lossy(&spoil(part.into(), splices.clone(), 99)).into_owned();
        for url in [format!("{}:hunter2@cam:554/main", spoil("rtsp://me")), format!("rtsp://me:hunter2@{}", spoil("cam:554/main"))] {
            let shown = format!("{:?}", Source::parse(&url));
            prop_assert!(!shown.contains("hunter2") || url.starts_with('/') && !url.contains("//"), "{} from {:?}", shown, url);
        }
    }
}
