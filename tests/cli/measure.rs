//! `bgsubd eval` and `bgsubd bench`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{bgsubd, fixture, transcode};

fn report(command: &str, input: &Path, options: &str) -> Value {
    let output = bgsubd().arg(command).arg(input).args(options.split_whitespace()).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn grey_bytes(video: &Path, folder: &TempDir) -> Vec<u8> {
    fs::read(transcode(video, "-vsync 0 -f rawvideo -pix_fmt gray", folder.path().join("grey"))).unwrap()
}

#[test]
fn eval_counts_what_segment_writes() {
    let (folder, truth) = (TempDir::new().unwrap(), fixture().with_file_name("truth.mkv"));
    let masks = folder.path().join("masks.mkv");
    assert!(bgsubd().arg("segment").arg(fixture()).arg("--masks").arg(&masks).status().unwrap().success());
    let [found, labels] = [&masks, &truth].map(|video| grey_bytes(video, &folder));
    let count = |pair: (u8, u8)| found.iter().copied().zip(labels.iter().copied()).filter(|each| *each == pair).count();

    let scores = report("eval", truth.parent().unwrap(), "");
    let ours = &scores[0]["clips"][0];
    assert_eq!(ours["true_positives"], count((255, 255)));
    assert_eq!(ours["false_positives"], count((255, 0)) + count((255, 50)));
    assert_eq!(ours["false_negatives"], count((0, 255)));
    assert!(ours["f"].as_f64() > Some(0.85), "{ours}");
}

#[test]
fn eval_reads_a_cdnet_folder_and_names_a_truth_that_is_too_short() {
    let folder = TempDir::new().unwrap();
    for (name, source) in [("input/in%06d.jpg", "input.mp4"), ("groundtruth/gt%06d.png", "truth.mkv")] {
        let pattern = folder.path().join(name);
        fs::create_dir(pattern.parent().unwrap()).unwrap();
        transcode(&fixture().with_file_name(source), "-frames:v 80 -vf scale=160:90:flags=neighbor", pattern);
    }
    fs::write(folder.path().join("temporalROI.txt"), "\u{feff}61 80\r\n").unwrap();
    let clip = &report("eval", folder.path(), "--fps 15")[0]["clips"][0];
    let counts = ["true_positives", "false_positives", "false_negatives", "true_negatives"];
    assert_eq!(counts.map(|key| clip[key].as_u64().unwrap()).iter().sum::<u64>(), 20 * 160 * 90);

    fs::remove_file(folder.path().join("groundtruth/gt000080.png")).unwrap();
    let output = bgsubd().arg("eval").arg(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("the truth ends after 79 frames"));
}

#[test]
fn bench_times_every_model_and_charges_the_peers_for_apply_alone() {
    let report = report("bench", &fixture(), "--size 160x90 --frames 5");
    assert_eq!((&report["frames"], report["models"].as_array().unwrap().len()), (&5.into(), 6));
    for model in report["models"].as_array().unwrap() {
        let is_peer = model["model"].as_str().unwrap().starts_with("opencv");
        for stage in model["stages"].as_array().unwrap() {
            assert_eq!(stage["charged"], !is_peer || stage["stage"] == "apply", "{model}");
        }
    }
}
