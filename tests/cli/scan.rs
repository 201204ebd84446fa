//! `bgsubd scan`, from the outside.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{bgsubd, crossings, damage, duration, frame_hashes, transcode};

/// A folder to work in, with `card/two.mp4`, which somebody crosses from 6 and from 18 s.
struct Card(TempDir);

impl Card {
    fn new() -> Self {
        let card = Self(TempDir::new().unwrap());
        fs::create_dir_all(card.path("card/old")).unwrap();
        crossings(26, "", card.path("card/two.mp4"));
        card
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn variant(&self, name: &str, options: &str) -> PathBuf {
        transcode(&self.path("card/two.mp4"), options, self.path(name))
    }

    #[track_caller]
    fn scan(&self, options: &str, status: i32) -> (String, String) {
        let mut command = bgsubd();
        command.current_dir(&self.0).args(["scan", "--visit-gap", "2"]).args(options.split(' '));
        let Output { status: found, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "{options}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn json(&self, options: &str, status: i32) -> Vec<Value> {
        serde_json::from_str(&self.scan(&format!("--json - {options}"), status).0).unwrap()
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn a_folder_gives_a_table_and_a_row_for_each_visit_whatever_the_threads() {
    let card = Card::new();
    card.variant("card/old/EMPTY.MKV", "-t 5");
    for other in ["card/two.thm", "card/._two.mp4"] {
        fs::write(card.path(other), "no video").unwrap();
    }
    let (table, log) = card.scan("card card/two.mp4 --csv out.csv", 0);
    assert!(table.contains("quiet  card/old/EMPTY.MKV") && table.contains("0:00:06."), "{table}");
    assert!(table.ends_with("Visits: 2. Files: 1 visited, 1 quiet.\n") && log.contains("1 passed over (.thm)"));

    let written = fs::read_to_string(card.path("out.csv")).unwrap();
    assert_eq!(card.scan("card --threads 1 --csv -", 0).0, written);
    let rows: Vec<Vec<_>> = written.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!((&rows[0][..3], rows.len()), (&["file", "start", "end"][..], 3));
    for (row, entry) in rows[1..].iter().zip([6.0, 18.0]) {
        let [start, end] = [row[1], row[2]].map(|seconds| seconds.parse::<f64>().unwrap() - entry);
        assert!(row[0] == "card/two.mp4" && (0.0..0.6).contains(&start) && (3.0..4.0).contains(&end), "{row:?}");
    }
}

#[test]
fn a_file_that_is_decoded_on_several_threads_gives_the_same_findings_also_when_damaged() {
    let card = Card::new();
    let input = card.variant("a.mp4", "-t 12 -g 50 -bf 2 -preset veryfast");
    for status in [0, 1] {
        let [alone, together] = [1, 4].map(|threads| card.json(&format!("a.mp4 --threads {threads}"), status));
        assert!(alone == together && alone[0]["visits"][0].is_object(), "{alone:?} {together:?}");
        damage(&input, 77);
    }
}

#[test]
fn zones_and_lines_come_from_options_or_a_camera_without_a_source() {
    let card = Card::new();
    let config = "[[camera]]\nname = 'a'\nline = [{ name = 'gate', from = [0.5, 0], to = [0.5, 1] }]\n";
    fs::write(card.path("a.toml"), config).unwrap();
    let found = card.json("card --config a.toml --zone path=0,0.5,0.5,1 --zone sky=0,0,1,0.2", 0);
    let visit = &found[0]["visits"][1];
    assert_eq!(visit["crossings"], json!({ "gate": { "right": 1 } }));
    assert_eq!((&visit["zones"][0]["name"], &visit["zones"][1]), (&json!("path"), &Value::Null));
    assert_eq!(card.json("card --ignore 0,0.4,1,1", 0)[0]["status"], "quiet");
    assert!(card.scan("card --zone path=0,0,2,1", 2).1.contains("from 0 to 1"));
}

#[test]
fn names_stay_text_in_the_csv_and_on_one_line_in_the_table() {
    let (card, name) = (Card::new(), "=SUM(1,\"2\")\n\u{1b}.mp4");
    fs::rename(card.path("card/two.mp4"), card.path(name)).unwrap();
    let (table, _) = card.scan(&format!("{name} --csv out.csv"), 0);
    assert!(table.lines().count() == 5 && !table.contains('\u{1b}'), "{table}");
    let row = csv::Reader::from_path(card.path("out.csv")).unwrap().records().next().unwrap().unwrap();
    assert_eq!(row[0], format!("./{name}"));
}

#[test]
fn broken_files_are_named_and_none_is_called_quiet() {
    let card = Card::new();
    fs::write(card.path("card/a-empty.mp4"), "").unwrap();
    fs::write(card.path("card/b-text.avi"), "no video").unwrap();
    let whole = fs::read(card.variant("card/c-cut.mkv", "-t 5 -g 5")).unwrap();
    fs::write(card.path("card/c-cut.mkv"), &whole[..whole.len() / 2]).unwrap();
    damage(&card.variant("card/d-damaged.mp4", "-t 5 -g 10 -sc_threshold 0 -bf 0"), 20);
    card.variant("card/e-short.mp4", "-frames:v 2");

    let found = card.json("card gone.mp4", 1);
    let expected = ["is empty", "not a video", "cut off", "not analysed", "learning", "", "no such file"];
    assert_eq!(found.len(), expected.len());
    for (file, words) in found.iter().zip(expected) {
        let status = if words.is_empty() { "visited" } else { "incomplete" };
        assert!(file["status"] == status && file["problems"].to_string().contains(words), "{file}");
    }
    let (table, log) = card.scan("card", 1);
    assert!(!table.contains("quiet") && log.contains("b-text.avi: not a video"), "{table}{log}");
    assert!(card.scan("card/old", 1).1.contains("found no recordings"));
}

#[test]
fn clips_hold_the_very_pictures_of_each_visit_and_its_padding() {
    for (name, options) in [
        ("b-frames.mp4", "-g 50 -bf 3"),
        ("stream.ts", "-g 50"),
        ("h265.mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=50"),
    ] {
        let card = Card::new();
        let input = card.variant(name, options);
        let (found, all) = (card.json(&format!("{name} --clips out --padding 1.5"), 0), frame_hashes(&input));
        assert_eq!(card.names("out").len(), 4, "{name}");
        for visit in found[0]["visits"].as_array().unwrap() {
            let [start, end] = ["start", "end"].map(|key| visit[key].as_f64().unwrap());
            let [clip, picture] = ["clip", "picture"].map(|key| card.path(visit[key].as_str().unwrap()));
            assert!((duration(&clip) - (end - start + 3.0)).abs() < 0.6, "{name}: {}", duration(&clip));
            let (shown, first) = (frame_hashes(&clip), ((start - 1.5) * 10.0).round() as usize);
            assert!((first - 1..=first + 1).any(|first| all[first..].starts_with(&shown)), "{name}");
            assert_eq!(image::image_dimensions(picture).unwrap(), (320, 180));
        }
    }
}

#[test]
fn what_cannot_be_copied_is_encoded_and_private_areas_are_black() {
    let card = Card::new();
    card.variant("raw.y4m", "-t 12");
    card.variant("shuffled.avi", "-t 12 -c:v libx264 -bf 3");
    let config = "[[camera]]\nname = 'a'\nprivacy = [{ polygon = [[0, 0], [0.5, 0], [0.5, 0.4], [0, 0.4]] }]\n";
    fs::write(card.path("a.toml"), config).unwrap();
    card.scan("raw.y4m shuffled.avi --clips out", 0);
    card.scan("card --config a.toml --clips out", 0);
    for name in ["raw", "shuffled", "two"] {
        assert!((6.5..8.0).contains(&duration(&card.path(&format!("out/{name}_visit001.mp4")))), "{name}");
    }
    for name in ["out/two_visit002.mp4", "out/two_visit002.jpg"] {
        let corner = transcode(&card.path(name), "-vf crop=150:64:0:0 -pix_fmt gray -f rawvideo", card.path("corner"));
        assert!(fs::read(corner).unwrap().iter().max().unwrap() < &12, "{name}");
    }
}

#[test]
fn no_input_is_overwritten_and_an_earlier_result_only_when_asked() {
    let card = Card::new();
    let input = fs::read(card.path("card/two.mp4")).unwrap();
    fs::hard_link(card.path("card/two.mp4"), card.path("link.csv")).unwrap();
    for clash in ["--csv link.csv", "--csv a --json ./a", "--csv - --json -"] {
        card.scan(&format!("card --overwrite {clash}"), 2);
    }
    card.scan("card --csv out.csv --clips card/out", 0);
    for again in ["--csv out.csv", "--clips card/out"] {
        assert!(card.scan(&format!("card {again}"), 2).1.contains("--overwrite"));
    }
    assert!(card.scan("card card/out --clips card/out --overwrite", 2).1.contains("an input"));

    fs::write(card.path("card/out/two_visit003.jpg"), "of an earlier scan").unwrap();
    assert_eq!(card.json("card --csv out.csv --clips card/out --overwrite", 0).len(), 1);
    assert_eq!(
        card.names("card/out"),
        ["001.jpg", "001.mp4", "002.jpg", "002.mp4"].map(|end| format!("two_visit{end}"))
    );
    assert!(fs::read(card.path("card/two.mp4")).unwrap() == input);
    assert!(card.scan("card --csv missing/out.csv", 1).1.contains("cannot write missing/out.csv"));
}
