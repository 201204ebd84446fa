//! Capture from real servers on loopback.

use std::time::{Duration, Instant};

use bgsubd::frame::{PictureBuf, Range, Size};
use bgsubd::internal::{Capture, CaptureError, Frame, Options, Secret, Source, Stop, Transport};

use tempfile::TempDir;

use crate::support::mjpeg::{MjpegServer, jpegs};
use crate::support::rtsp::{Codec, RtspServer, camera_clip};
use crate::support::{PATIENCE, fixture, transcode};

const PASSWORD: &str = "p@ss#w%41/o:rd ü+?";

pub fn patient() -> Options {
    Options { open_timeout: PATIENCE, read_timeout: PATIENCE, ..Options::default() }
}

pub fn open(url: &str, options: &Options) -> Result<Capture, CaptureError> {
    Capture::open(&Source::parse(url).unwrap(), options, &Stop::default())
}

pub fn frames(capture: &mut Capture) -> impl Iterator<Item = Frame> {
    std::iter::from_fn(|| capture.read().unwrap())
}

fn failure(capture: &mut Capture) -> CaptureError {
    std::iter::repeat_with(|| capture.read()).take(10_000).find_map(Result::err).expect("the capture fails")
}

/// A server with one stream at `/porch`, and the pictures that it sends.
pub fn camera(codec: Codec, login: Option<(&str, &str)>) -> (RtspServer, Vec<PictureBuf>, TempDir) {
    let folder = TempDir::new().unwrap();
    let clip = camera_clip(folder.path(), codec);
    let mut file = open(clip.to_str().unwrap(), &Options::default()).unwrap();
    let pictures = frames(&mut file).map(|frame| PictureBuf::from(&frame.picture())).collect();
    (RtspServer::start(&[("porch", &clip)], 50, login), pictures, folder)
}

#[test]
fn rtsp_gives_the_exact_pictures_in_both_codecs_over_both_transports() {
    for codec in [Codec::H264, Codec::H265] {
        let (server, sent, _folder) = camera(codec, None);
        // The first client stays, so the second joins between keyframes.
        let mut clients = Vec::new();
        for transport in [Transport::Tcp, Transport::Udp] {
            let mut capture = open(&server.url("porch"), &Options { transport, ..patient() }).unwrap();
            let got: Vec<_> = frames(&mut capture).take(14).collect();
            for frame in &got {
                assert!(!frame.stamp.damaged && sent.contains(&(&frame.picture()).into()), "{codec:?} {transport:?}");
            }
            assert!(got.is_sorted_by(|a, b| a.stamp.time < b.stamp.time));
            let mut steps: Vec<_> = got.windows(2).map(|pair| pair[1].stamp.time - pair[0].stamp.time).collect();
            steps.sort_by(f64::total_cmp);
            assert!((steps[6] - 0.02).abs() < 0.002, "{steps:?}");
            clients.push(capture);
        }
    }
}

#[test]
fn every_picture_that_lost_packets_spoil_is_marked() {
    for (codec, transport) in
        [(Codec::H264, Transport::Udp), (Codec::H265, Transport::Udp), (Codec::H265, Transport::Tcp)]
    {
        let (mut server, sent, _folder) = camera(codec, None);
        let mut capture = open(&server.url("porch"), &Options { transport, ..patient() }).unwrap();
        capture.read().unwrap();
        server.lose_packets(0.03);
        let mut spoilt = 0;
        for frame in frames(&mut capture).take(2000) {
            if !sent.contains(&(&frame.picture()).into()) {
                assert!(
                    frame.stamp.damaged || frame.stamp.tainted,
                    "{codec:?} {transport:?}: frame {}",
                    frame.stamp.index
                );
                spoilt += 1;
            }
            if spoilt == 30 {
                break;
            }
        }
        assert_eq!(spoilt, 30);
        server.lose_packets(0.0);
        assert!(frames(&mut capture).take(500).any(|frame| !frame.stamp.damaged && !frame.stamp.tainted));
    }
}

#[test]
fn a_password_works_as_typed_and_a_wrong_one_is_named() {
    let (server, ..) = &camera(Codec::H264, Some(("viewer", PASSWORD)));
    let url = server.url("porch");
    let typed = Source::parse(&url).unwrap().with_login(Some("viewer".into()), Some(Secret::new(PASSWORD)));
    let pasted = Source::parse(url.replace("//", "//viewer:p%40ss#w%2541%2Fo:rd%20ü+?@")).unwrap();
    assert_eq!(typed, pasted);
    assert!(Capture::open(&typed, &patient(), &Stop::default()).unwrap().read().unwrap().is_some());
    for url in [url.replace("//", "//viewer:wrong@"), url] {
        assert!(matches!(open(&url, &patient()), Err(CaptureError::LoginRefused)));
    }
}

#[test]
fn each_fault_of_a_server_has_its_own_error() {
    let (mut server, _, _folder) = camera(Codec::H264, None);
    let url = server.url("porch");
    assert!(matches!(open(&server.url("garden"), &patient()), Err(CaptureError::NoSuchStream)));

    let hasty = Options { read_timeout: Duration::from_millis(300), ..patient() };
    let mut capture = open(&url, &hasty).unwrap();
    capture.read().ok();
    server.freeze();
    assert!(matches!(failure(&mut capture), CaptureError::TimedOut));
    let hasty = Options { open_timeout: Duration::from_millis(300), ..patient() };
    assert!(matches!(open(&url, &hasty), Err(CaptureError::TimedOut)));

    server.thaw();
    let mut capture = open(&url, &patient()).unwrap();
    server.kill();
    assert!(matches!(failure(&mut capture), CaptureError::Disconnected));
    assert!(matches!(open(&url, &patient()), Err(CaptureError::Refused)));

    server.restart();
    assert!(open(&url, &patient()).unwrap().read().unwrap().is_some());
}

#[test]
fn stop_interrupts_a_read_from_a_frozen_server() {
    let (server, ..) = &camera(Codec::H264, None);
    let stop = Stop::default();
    let mut capture = Capture::open(&Source::parse(server.url("porch")).unwrap(), &patient(), &stop).unwrap();
    server.freeze();
    let started = Instant::now();
    std::thread::spawn(move || {
        stop.wait(Duration::from_millis(300));
        stop.stop();
    });
    assert!(matches!(failure(&mut capture), CaptureError::Stopped));
    drop(capture);
    assert!(started.elapsed() < PATIENCE / 2);
}

#[test]
fn http_mjpeg_is_timed_by_arrival() {
    // viewer:a/b#c
    let server = MjpegServer::start(jpegs(&fixture(), "-frames:v 3 -vf scale=320:-1"), 5, Some("dmlld2VyOmEvYiNj"));
    assert!(matches!(open(&server.url(), &patient()), Err(CaptureError::LoginRefused)));

    let mut capture = open(&server.url().replace("//", "//viewer:a/b#c@"), &patient()).unwrap();
    let got: Vec<_> = frames(&mut capture).take(5).collect();
    assert_eq!((got[0].picture().size(), got[0].picture().range()), (Size::new(320, 180), Range::Full));
    let waited = (got[4].decoded_at - got[0].decoded_at).as_secs_f64();
    assert!((got[4].stamp.time - waited).abs() < 0.3, "{} after {waited} s", got[4].stamp.time);
    drop(server);
    assert!(matches!(failure(&mut capture), CaptureError::Disconnected));
}

#[test]
fn a_file_loops_at_its_own_speed_under_the_caps() {
    let folder = TempDir::new().unwrap();
    let options = "-frames:v 10 -vf scale=640:360,setpts=N/50/TB -r 50";
    let clip = transcode(&fixture(), options, folder.path().join("short.mp4"));
    let capped =
        Options { looping: true, max_fps: Some(25.0), max_height: Some(130), hardware_decoding: true, ..patient() };
    let started = Instant::now();
    let mut capture = open(clip.to_str().unwrap(), &capped).unwrap();
    for (count, frame) in frames(&mut capture).take(12).enumerate() {
        assert_eq!((frame.stamp.index, frame.picture().size()), (2 * count as u64, Size::new(213, 120)));
        assert!((frame.stamp.time - count as f64 / 25.0).abs() < 1e-4);
        assert!(started.elapsed().as_secs_f64() >= frame.stamp.time);
    }
}
