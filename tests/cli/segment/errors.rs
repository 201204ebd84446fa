//! Each failure is one clear line and the right status, and loses nothing.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::*;

#[track_caller]
pub fn assert_fails(command: &mut Command, status: i32, words: &str) {
    let output = command.output().unwrap();
    let log = stderr(&output);
    assert_eq!(output.status.code(), Some(status), "{command:?}: {log}");
    assert!(log.lines().count() == 1 && log.contains(words) && !log.contains("hunter2"), "{command:?}: {log}");
}

#[test]
fn an_input_that_is_no_use_leaves_the_outputs_alone() {
    let desk = Desk::new();
    let mut noise = vec![0; 100_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let text = "Nothing to see here.\n".repeat(500);
    let mp4 = fs::read(desk.variant("whole.mp4", "-preset ultrafast")).unwrap();
    for folder in ["bare", "twice", "broken"] {
        fs::create_dir(desk.path(folder)).unwrap();
    }
    for (name, bytes) in [
        ("empty.mp4", &[][..]),
        ("notes.txt", text.as_bytes()),
        ("text.mp4", text.as_bytes()),
        ("text.jpg", text.as_bytes()),
        ("noise.h264", &noise),
        ("noise", &noise),
        ("no-index.mp4", &mp4[..mp4.len() / 2]),
        ("header.y4m", b"YUV4MPEG2 W32 H32 F25:1 C420jpeg\n"),
        ("vast.y4m", b"YUV4MPEG2 W60000 H60000 F25:1 C420jpeg\nFRAME\n"),
        ("twice/in1.png", b"x"),
        ("twice/gt01.png", b"x"),
        ("broken/1.png", b"x"),
        ("kept.mkv", b"earlier masks"),
    ] {
        fs::write(desk.path(name), bytes).unwrap();
    }
    desk.variant("sound.wav", "-f lavfi -i sine=d=1 -map 1");
    desk.variant("wide.mkv", "-frames:v 2 -s 8194x16 -c:v ffv1");
    desk.variant("tall.h264", "-frames:v 2 -s 16x8208");

    for (input, words) in [
        ("missing.mp4", "cannot read missing.mp4: no such file"),
        ("empty.mp4", "it is empty"),
        ("notes.txt", "not a video"),
        ("text.mp4", "not a video"),
        ("text.jpg", "not a video"),
        ("noise.h264", "not a video"),
        ("noise", "not a video"),
        ("-", "not a video"),
        ("header.y4m", "none of its frames"),
        ("no-index.mp4", "cut off"),
        ("sound.wav", "no pictures"),
        ("wide.mkv", "8194x16, over the limit of 8192"),
        ("tall.h264", "16x8208, over the limit of 8192"),
        ("vast.y4m", "over the limit of 8192"),
        ("bare", "no numbered images"),
        ("twice", "gt01.png and in1.png have the same number"),
        ("broken", "1.png: the image cannot be decoded"),
    ] {
        assert_fails(&mut desk.segment(input, "--masks kept.mkv"), 1, words);
        assert_eq!(fs::read(desk.path("kept.mkv")).unwrap(), b"earlier masks");
    }
}

#[test]
fn the_longest_side_that_is_allowed_works() {
    let desk = Desk::new();
    assert_eq!(desk.masks(desk.variant("wide.mkv", "-frames:v 3 -s 8192x16 -c:v ffv1")).dim(), (3, 16, 8192));
}

#[test]
fn an_mp4_that_cannot_be_piped_says_why() {
    let desk = Desk::new();
    let mp4 = desk.variant("a.mp4", "-preset ultrafast -qp 0");
    let mut cat = Command::new("cat").arg(mp4).stdout(Stdio::piped()).spawn().unwrap();
    assert_fails(desk.segment("-", "").stdin(cat.stdout.take().unwrap()), 1, "needs its index first");
    cat.wait().unwrap();
}

#[test]
fn a_full_disk_is_named_for_every_output() {
    let desk = Desk::new();
    fs::create_dir(desk.path("png")).unwrap();
    for name in ["full.mkv", "full.mp4", "full.y4m", "png/bin000005.png"] {
        symlink("/dev/full", desk.path(name)).unwrap();
    }
    for options in ["--masks full.mkv", "--masks full.y4m", "--masks png/", "--overlay full.mp4", "--masks -"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_fails(desk.segment(&desk.clean, options).stdout(full), 1, "No space left on device");
    }
    assert_fails(&mut desk.segment(&desk.clean, "--masks no/m.mkv"), 1, "cannot write no/m.mkv: No such file");
}

#[test]
fn an_output_that_cannot_be_created_leaves_the_others_alone() {
    let desk = Desk::new();
    fs::write(desk.path("kept.mkv"), "earlier").unwrap();
    for options in ["--masks kept.mkv --overlay no/o.mp4", "--overlay kept.mkv --events no/e.jsonl"] {
        assert_fails(&mut desk.segment(&desk.clean, options), 1, "cannot write no/");
        assert_eq!(fs::read(desk.path("kept.mkv")).unwrap(), b"earlier");
    }
}

#[test]
fn no_output_overwrites_the_input_or_another_output() {
    let desk = Desk::new();
    let input = desk.variant("in.mkv", "-preset ultrafast");
    symlink("in.mkv", desk.path("soft.mkv")).unwrap();
    fs::hard_link(&input, desk.path("hard.mkv")).unwrap();
    fs::create_dir(desk.path("shots")).unwrap();
    let image = desk.variant("shots/bin000001.png", "-frames:v 1");
    let before = [&input, &image].map(|path| fs::read(path).unwrap());

    for (input, options) in [
        ("in.mkv", "--masks in.mkv"),
        ("in.mkv", "--overlay shots/../soft.mkv"),
        ("in.mkv", "--events hard.mkv"),
        ("in.mkv", "--masks out.mkv --overlay ./out.mkv"),
        ("in.mkv", "--masks - --events -"),
        ("shots", "--masks shots/"),
        ("shots", "--events shots/bin000001.png"),
        ("shots/bin000001.png", "--masks shots"),
    ] {
        assert_fails(&mut desk.segment(input, options), 2, "overwrite");
    }
    assert_fails(desk.segment("-", "--masks in.mkv").stdin(File::open(&input).unwrap()), 2, "overwrite");
    let appended = File::options().append(true).open(&input).unwrap();
    assert_fails(desk.segment("in.mkv", "--masks -").stdout(appended), 2, "overwrite");
    assert!([&input, &image].map(|path| fs::read(path).unwrap()) == before);
}

#[test]
fn wrong_usage_has_status_2() {
    let desk = Desk::new();
    for (input, options, words) in [
        ("clean.y4m", "--masks lossy.mp4", "expected -, a .y4m or .mkv file"),
        ("clean.y4m", "--overlay o.gif", "expected a .mp4"),
        ("clean.y4m", "--background b.gif", "expected a .png or .jpg"),
        ("clean.y4m", "--line a=0,0,1,1 --line a=0,1,1,0", "is taken"),
        ("192.0.2.7/stream1", "", "put rtsp:// in front"),
        ("rtsp://viewer:hunter2@127.0.0.1:9/porch", "", "use `bgsubd run`"),
        ("rstp://viewer:hunter2@127.0.0.1:9/porch", "", "unknown kind of URL"),
    ] {
        assert_fails(&mut desk.segment(input, options), 2, words);
    }
    for options in ["--threads 0", "--sensitivity 101", "--sensitivity NaN", "--model best", "--shadows"] {
        assert_eq!(desk.segment("clean.y4m", options).output().unwrap().status.code(), Some(2), "{options}");
    }
}
