//! Every output holds the same result.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;

use super::*;
use crate::support::{crossings, send_signal, wait_for};

#[test]
fn all_mask_formats_and_thread_counts_agree() {
    let desk = Desk::new();
    let masks = desk.masks(&desk.clean);
    assert!(masks.iter().all(|value| [0, 255].contains(value)));
    for (options, written) in [
        ("--masks m.mkv --threads 1", "m.mkv"),
        ("--masks m.y4m --threads 2", "m.y4m"),
        ("--masks new/png/ --threads 5", "new/png/bin%06d.png"),
    ] {
        assert!(quietly(&mut desk.segment(&desk.clean, options)).is_empty());
        assert!(decode(&desk.path(written)) == masks, "{options}");
    }
    assert!(desk.path("new/png/bin000001.png").exists() && !desk.path("new/png/bin000000.png").exists());
}

#[test]
fn the_masks_are_those_of_the_objects() {
    let desk = Desk::new();
    let truth = decode(&fixture().with_file_name("truth.mkv"));
    assert!(agreement(truth.view(), desk.masks(fixture()).view()) > 0.75);
}

#[test]
fn shadows_are_grey_only_on_request() {
    let desk = Desk::new();
    let shaded = parse_y4m(&quietly(&mut desk.segment(&desk.clean, "--masks - --shadows")));
    assert!(shaded.iter().any(|&value| value == 127));
    assert!(shaded.mapv(|value| if value == 127 { 0 } else { value }) == desk.masks(&desk.clean));
}

#[test]
fn a_higher_sensitivity_finds_more() {
    let desk = Desk::new();
    let [low, high] = [0, 100].map(|sensitivity| {
        let masks = quietly(&mut desk.segment(&desk.clean, &format!("--masks - --sensitivity {sensitivity}")));
        parse_y4m(&masks).iter().filter(|&&value| value == 255).count()
    });
    assert!(low < high, "{low}, {high}");
}

#[test]
fn the_overlay_marks_the_foreground_and_leaves_the_rest() {
    let desk = Desk::new();
    let masks = parse_y4m(&quietly(&mut desk.segment(&desk.clean, "--masks - --overlay o.mp4")));
    let redness = |video: &Path| decode(&transcode(video, "-vf format=yuv444p,extractplanes=v", desk.path("v.y4m")));
    let (before, after) = (redness(&desk.clean), redness(&desk.path("o.mp4")));
    let tinted = Zip::from(&before).and(&after).map_collect(|&old, &new| 255 * u8::from(new > old.saturating_add(28)));
    assert!(agreement(masks.view(), tinted.view()) > 0.7);
}

#[test]
fn with_no_output_it_prints_a_summary() {
    let desk = Desk::new();
    let summary = String::from_utf8(quietly(&mut desk.segment(&desk.clean, "--model gmm"))).unwrap();
    assert!(summary.contains("90 frames of 320x180") && summary.contains("gmm"), "{summary}");
}

#[test]
fn visits_and_lines_are_in_the_events_and_the_summary() {
    let desk = Desk::new();
    let (input, options) = (crossings(24, "", desk.path("two.mp4")), "--visit-gap 2 --line gate=0.5,0,0.5,1");
    assert_eq!(["visit_end", "line_crossed"].map(|kind| desk.events(&input, options, kind).len()), [2, 2]);
    let summary = String::from_utf8(quietly(&mut desk.segment(&input, options))).unwrap();
    assert!(summary.contains("visits      2: 6.") && summary.contains("2 right"), "{summary}");
}

#[test]
fn the_background_is_the_street_without_whoever_crossed_it() {
    let desk = Desk::new();
    let whole = crossings(10, "", desk.path("whole.mp4"));
    // The walker is in every frame.
    let busy = transcode(&whole, "-ss 6.5 -t 2.5", desk.path("busy.y4m"));
    quietly(&mut desk.segment(busy, "--background b.png"));
    let empty = decode(&transcode(&whole, "-frames:v 1", desk.path("empty.png")));
    let found = decode(&desk.path("b.png"));
    assert!(Zip::from(&empty).and(&found).all(|a, b| a.abs_diff(*b) < 30));
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_other_outputs_play() {
    let desk = Desk::new();
    let mut command = desk.segment(&desk.clean, "--masks - --overlay o.mp4");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut vec![0; 5 * 320 * 180]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", stderr(&output));
    assert!((4..FRAMES).contains(&decode(&desk.path("o.mp4")).dim().0));
}

#[test]
fn an_interrupt_leaves_a_video_that_plays() {
    let desk = Desk::new();
    let mut command = desk.segment("-", "--masks png/ --overlay o.mp4");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&fs::read(&desk.clean).unwrap()).unwrap();
    wait_for("the last mask", || desk.path("png/bin000090.png").exists().then_some(()));
    send_signal(child.id(), "INT");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), stderr(&output).trim()), (Some(1), "bgsubd: interrupted after 90 frames"));
    assert_eq!(decode(&desk.path("o.mp4")).dim().0, FRAMES);
}
