//! `bgsubd bench`.

use std::path::Path;

use serde_json::Value;

use crate::support::{bgsubd, fixture};

pub fn report(command: &str, input: &Path, options: &str) -> Value {
    let output = bgsubd().arg(command).arg(input).args(options.split_whitespace()).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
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
