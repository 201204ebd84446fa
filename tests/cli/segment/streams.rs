//! Streams that could lose events without a word.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use super::*;
use crate::support::{crossings, damage};

/// Whether motion starts once for each of the three crossings of a clip of 36 s, and at no other time.
#[track_caller]
fn assert_three_crossings(desk: &Desk, input: &Path) {
    let starts = desk.events(input, "", "motion_start");
    let times: Vec<_> = starts.iter().map(|event| event["time"].as_f64().unwrap()).collect();
    let is_timely = times.iter().zip([6.0, 18.0, 30.0]).all(|(time, entry)| (entry..entry + 2.0).contains(time));
    assert!(times.len() == 3 && is_timely, "{}: {times:?}", input.display());
}

#[test]
fn frames_stamped_in_clumps_give_the_events_of_the_even_stream_and_keep_their_times() {
    let desk = Desk::new();
    let even = crossings(36, "", desk.path("even.mp4"));
    for clump in [2, 3, 5] {
        let options = format!("-c copy -bsf:v setts=ts=(floor(N/{clump})*{clump}/10+mod(N\\,{clump})/500)/TB");
        assert_three_crossings(&desk, &transcode(&even, &options, desk.path("clumped.mp4")));
    }
    quietly(&mut desk.segment("clumped.mp4", "--masks m.mkv"));
    assert_eq!(times(&desk.path("m.mkv"))[..7], [0.0, 0.002, 0.004, 0.006, 0.008, 0.5, 0.502]);
}

#[test]
fn a_damaged_frame_hides_no_later_visitor_and_its_smear_is_none() {
    let desk = Desk::new();
    for (name, options) in [("long.mp4", "-g 600"), ("healing.mp4", "-g 40 -x264-params intra-refresh=1")] {
        let input = crossings(36, options, desk.path(name));
        // In the middle of the first crossing, so that a piece of the walker stays behind.
        damage(&input, 77);
        assert_three_crossings(&desk, &input);
        let summary = String::from_utf8(desk.segment(&input, "").output().unwrap().stdout).unwrap();
        assert!(summary.contains("not analysed, from 7.6 to 7.8 s"), "{summary}");
    }
}

#[test]
fn a_damaged_h265_keyframe_raises_no_motion() {
    let desk = Desk::new();
    let input = crossings(36, "-c:v libx265 -x265-params log-level=none:keyint=20:scenecut=0", desk.path("a.mp4"));
    [120, 240].into_iter().for_each(|keyframe| damage(&input, keyframe));
    assert_three_crossings(&desk, &input);
}

#[test]
fn a_short_recording_with_its_subject_in_view_from_the_start_has_motion() {
    let desk = Desk::new();
    let whole = crossings(10, "", desk.path("whole.mp4"));
    for (cut, motions) in [("-ss 6.5 -t 2", 1), ("-ss 7.5", 1), ("-t 3", 0)] {
        let short = transcode(&whole, cut, desk.path("short.y4m"));
        assert_eq!(desk.events(&short, "", "motion_start").len(), motions, "{cut}");
    }
}

#[test]
fn a_pipe_gives_each_mask_before_it_needs_the_next_frame() {
    let desk = Desk::new();
    let video = fs::read(&desk.clean).unwrap();
    let (header, frames) = video.split_at(y4m_header(&video).len() + 1);
    let mut child = desk.segment("-", "--masks -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    input.write_all(header).unwrap();
    for frame in frames.chunks(frames.len() / FRAMES).take(10) {
        input.write_all(frame).unwrap();
        output.read_exact(&mut [0; 320 * 180]).unwrap();
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_missing_or_absurd_rate_gets_a_warning_and_any_rate_can_be_corrected() {
    let desk = Desk::new();
    for (name, options, warning) in [
        ("a.mjpeg", "-q:v 5", "does not say its frame rate"),
        ("a.mp4", "-vf setpts=N/900/TB -r 900 -preset ultrafast", "claims 900.00 frames a second"),
    ] {
        let input = desk.variant(name, options);
        let log = stderr(&desk.segment(&input, "").output().unwrap());
        assert!(log.contains(warning) && log.contains("--fps"), "{log}");
        quietly(&mut desk.segment(&input, "--fps 5 --masks m.mkv"));
        assert_eq!(times(&desk.path("m.mkv"))[10], 2.0);
    }
    assert!(y4m_header(&quietly(&mut desk.segment(&desk.clean, "--fps 7.5 --masks -"))).contains("F15:2"));
}
