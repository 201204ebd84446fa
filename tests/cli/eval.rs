//! `bgsubd eval`.

use std::fs;
use std::path::{Path, PathBuf};

use image::GrayImage;
use serde_json::Value;
use tempfile::TempDir;

use crate::measure::report;
use crate::support::{bgsubd, fixture, transcode};

const PIXELS: u64 = 160 * 90;

/// The first 80 frames of the fixture at 160x90, laid out as CDnet does.
fn cdnet_clip(folder: &Path) -> PathBuf {
    for (name, source) in [("input/in%06d.jpg", "input.mp4"), ("groundtruth/gt%06d.png", "truth.mkv")] {
        let pattern = folder.join(name);
        fs::create_dir_all(pattern.parent().unwrap()).unwrap();
        transcode(&fixture().with_file_name(source), "-frames:v 80 -vf scale=160:90:flags=neighbor", pattern);
    }
    folder.into()
}

fn truth_path(clip: &Path, number: u32) -> PathBuf {
    clip.join(format!("groundtruth/gt{number:06}.png"))
}

fn keep_truth(clip: &Path, numbers: &[u32]) {
    (1..=80).filter(|each| !numbers.contains(each)).for_each(|each| fs::remove_file(truth_path(clip, each)).unwrap());
}

fn score(clip: &Path, options: &str) -> Value {
    report("eval", clip, &format!("--fps 15 {options}"))[0]["clips"][0].take()
}

fn sum(score: &Value, keys: &[&str]) -> u64 {
    keys.iter().map(|key| score[key].as_u64().unwrap()).sum()
}

fn scored_pixels(score: &Value) -> u64 {
    sum(score, &["true_positives", "false_positives", "false_negatives", "true_negatives"])
}

#[track_caller]
fn assert_refused(clip: &Path, words: &str) {
    let output = bgsubd().arg("eval").arg(clip).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains(words), "{message}");
}

fn grey_bytes(video: &Path, folder: &TempDir) -> Vec<u8> {
    fs::read(transcode(video, "-fps_mode passthrough -f rawvideo -pix_fmt gray", folder.path().join("grey"))).unwrap()
}

#[test]
fn eval_counts_what_segment_writes() {
    let (folder, truth) = (TempDir::new().unwrap(), fixture().with_file_name("truth.mkv"));
    let masks = folder.path().join("masks.mkv");
    // A file would be learned from its opening first, and a pipe is causal as `eval` is.
    let input = fs::File::open(transcode(&fixture(), "-vsync 0", folder.path().join("input.y4m"))).unwrap();
    assert!(bgsubd().args(["segment", "-", "--masks"]).arg(&masks).stdin(input).status().unwrap().success());
    let [found, labels] = [&masks, &truth].map(|video| grey_bytes(video, &folder));
    let count = |pair: (u8, u8)| found.iter().copied().zip(labels.iter().copied()).filter(|each| *each == pair).count();

    let scores = report("eval", truth.parent().unwrap(), "");
    let ours = &scores[0]["clips"][0];
    assert_eq!(ours["true_positives"], count((255, 255)));
    assert_eq!(ours["false_positives"], count((255, 0)) + count((255, 50)));
    assert_eq!(ours["false_negatives"], count((0, 255)));
    assert!(ours["f"].as_f64() > Some(0.85), "{ours}");
    let events = &ours["events"];
    assert_eq!([&events["visits"], &events["visits_found"], &events["false_alarms"]], [1, 1, 0], "{events}");
    assert!(events["median_delay"].as_f64().unwrap() < 1.0, "{events}");
}

#[test]
fn the_default_model_beats_mog2_on_the_generated_street() {
    let scores = report("eval", fixture().parent().unwrap(), "--model fused,opencv-mog2");
    let [ours, theirs] = [0, 1].map(|model| scores[model]["clips"][0]["f"].as_f64().unwrap());
    assert!(ours > theirs && theirs > 0.9, "F is {ours}, and {theirs} for MOG2");
}

#[test]
fn a_cdnet_folder_is_scored_within_its_temporal_roi() {
    let folder = TempDir::new().unwrap();
    let clip = cdnet_clip(folder.path());
    fs::write(clip.join("temporalROI.txt"), "\u{feff}61 80\r\n").unwrap();
    assert_eq!(scored_pixels(&score(&clip, "")), 20 * PIXELS);
    fs::write(clip.join("temporalROI.txt"), "81 90").unwrap();
    assert_refused(&clip, "scoring starts at frame 81");
}

#[test]
fn a_truth_video_that_is_too_short_is_named() {
    let folder = TempDir::new().unwrap();
    transcode(&fixture(), "-frames:v 10", folder.path().join("input.mp4"));
    transcode(&fixture().with_file_name("truth.mkv"), "-frames:v 9 -c:v ffv1", folder.path().join("truth.mkv"));
    assert_refused(folder.path(), "the truth ends after 9 frames");
}

#[test]
fn truth_for_some_frames_scores_those_frames_of_pictures_or_a_video() {
    let folder = TempDir::new().unwrap();
    let clip = cdnet_clip(folder.path());
    let alone = |number: u32| {
        fs::write(clip.join("temporalROI.txt"), format!("{number} {number}")).unwrap();
        sum(&score(&clip, ""), &["true_positives"])
    };
    let expected = alone(60) + alone(75);
    fs::remove_file(clip.join("temporalROI.txt")).unwrap();
    keep_truth(&clip, &[60, 75]);
    let sparse = score(&clip, "");
    assert!(expected > 0 && sparse["events"].is_null(), "{sparse}");
    assert_eq!((sum(&sparse, &["true_positives"]), scored_pixels(&sparse)), (expected, 2 * PIXELS));

    fs::copy(truth_path(&clip, 75), truth_path(&clip, 81)).unwrap();
    assert_refused(&clip, "gt000081.png: no input picture has the number 81");
    fs::remove_dir_all(clip.join("input")).unwrap();
    transcode(&fixture(), "-frames:v 80 -vf scale=160:90", clip.join("input.mp4"));
    assert_refused(&clip, "the input ends after 80 frames");
    fs::remove_file(truth_path(&clip, 81)).unwrap();
    let of_video = score(&clip, "");
    assert!(of_video["f"].as_f64() > Some(0.7) && scored_pixels(&of_video) == 2 * PIXELS, "{of_video}");
}

#[test]
fn labels_of_zero_and_one_score_the_same_and_others_are_refused() {
    let folder = TempDir::new().unwrap();
    let clip = cdnet_clip(folder.path());
    keep_truth(&clip, &[70]);
    let (expected, labels) = (score(&clip, ""), image::open(truth_path(&clip, 70)).unwrap().into_luma8());
    let relabel = |object: u8| {
        let label = |x, y| [object * u8::from(labels[(x, y)][0] == 255)].into();
        GrayImage::from_fn(160, 90, label).save(truth_path(&clip, 70)).unwrap();
    };
    relabel(1);
    assert!(expected["f"].as_f64() > Some(0.5), "{expected}");
    assert_eq!(score(&clip, ""), expected);
    relabel(2);
    assert_refused(&clip, "found the label 2");
}

#[test]
fn the_mean_is_over_categories() {
    let folder = TempDir::new().unwrap();
    for (name, frame) in [("day/a", 60), ("day/b", 70), ("night/c", 80)] {
        keep_truth(&cdnet_clip(&folder.path().join(name)), &[frame]);
    }
    let scores = &report("eval", folder.path(), "--fps 15")[0];
    let [a, b, c] = [0, 1, 2].map(|index| scores["clips"][index]["f"].as_f64().unwrap());
    let mean = scores["mean"]["f"].as_f64().unwrap();
    assert!((mean - ((a + b) / 2.0 + c) / 2.0).abs() < 1e-9 && (mean - (a + b + c) / 3.0).abs() > 1e-9, "{scores}");
    assert_eq!([0, 1].map(|index| scores["categories"][index]["category"].as_str().unwrap()), ["day", "night"]);
}

#[test]
fn a_higher_sensitivity_finds_more_pixels() {
    let folder = TempDir::new().unwrap();
    let clip = cdnet_clip(folder.path());
    let found = |value| sum(&score(&clip, &format!("--sensitivity {value}")), &["true_positives", "false_positives"]);
    assert!(found(0) < found(100));
    assert_eq!(bgsubd().arg("eval").arg(&clip).args(["--sensitivity", "101"]).output().unwrap().status.code(), Some(2));
}
