//! Ordinary recordings give the masks of the clean clip.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use ndarray::s;

use super::*;

#[test]
fn pixel_formats_and_odd_sizes() {
    let desk = Desk::new();
    let clean = desk.masks(&desk.clean);
    assert_eq!(clean.dim(), (FRAMES, 180, 320));
    for (options, size, least) in [
        ("-c:v libx264 -preset ultrafast -qp 0 -pix_fmt yuvj420p", (180, 320), 0.9),
        ("-c:v libx264 -preset ultrafast -qp 0 -pix_fmt yuv420p10le", (180, 320), 0.999),
        ("-c:v ffvhuff -pix_fmt yuv444p", (180, 320), 0.9),
        ("-c:v rawvideo -pix_fmt nv12", (180, 320), 0.999),
        ("-c:v rawvideo -pix_fmt yuyv422", (180, 320), 0.9),
        ("-c:v ffvhuff -pix_fmt rgb24", (180, 320), 0.9),
        ("-c:v ffv1 -vf scale=631:475", (475, 631), 0.8),
    ] {
        let masks = desk.masks(desk.variant("variant.mkv", options));
        assert_eq!(masks.dim(), (FRAMES, size.0, size.1), "{options}");
        let agreement = agreement(clean.view(), masks.view());
        assert!(agreement > least, "{options}: {agreement}");
    }
}

#[test]
fn grey_video_is_like_video_without_colour() {
    let desk = Desk::new();
    let colourless = desk.masks(desk.variant("colourless.y4m", "-vf lutyuv=u=128:v=128"));
    let grey = desk.masks(desk.variant("grey.mkv", "-c:v ffvhuff -pix_fmt gray"));
    assert!(agreement(colourless.view(), grey.view()) > 0.9);
}

#[test]
fn containers_and_codecs() {
    let desk = Desk::new();
    let clean = desk.masks(&desk.clean);
    for (name, options) in [
        ("sound.mp4", "-f lavfi -i sine=d=6 -map 1 -map 0 -preset veryfast -crf 15"),
        ("a.ts", "-c:v libx264 -preset veryfast -crf 15"),
        ("a.h264", "-preset veryfast -crf 15"),
        ("a.mov", "-c:v libx265 -preset ultrafast -crf 15 -x265-params log-level=none"),
        ("a.webm", "-c:v libvpx -deadline realtime -b:v 2M"),
        ("a.avi", "-c:v mpeg4 -bf 2 -q:v 2"),
        ("jpeg.avi", "-c:v mjpeg -pix_fmt yuvj422p -q:v 2"),
        ("a.flv", "-q:v 2"),
        ("a.wmv", "-q:v 2"),
    ] {
        let agreement = agreement(clean.view(), desk.masks(desk.variant(name, options)).view());
        assert!(agreement > 0.8, "{name}: {agreement}");
    }
}

#[test]
fn a_picture_of_one_pixel() {
    let desk = Desk::new();
    let tiny = desk.variant("tiny.mkv", "-c:v ffv1 -vf scale=1:1");
    assert_eq!(parse_y4m(&quietly(&mut desk.segment(tiny, "--masks - --overlay tiny.mp4"))).dim(), (FRAMES, 1, 1));
}

#[test]
fn any_file_name() {
    let desk = Desk::new();
    let clean = desk.masks(&desk.clean);
    for name in ["12:30:00 caméra %d.y4m".as_bytes(), b"pipe:0", b"a:b@c.y4m", b"caf\xe9", b"./-x?#.mp4"] {
        let name = OsStr::from_bytes(name);
        fs::hard_link(&desk.clean, desk.path(name)).unwrap();
        assert!(desk.masks(name) == clean, "{name:?}");
    }
    let output = OsStr::from_bytes(b"pipe:caf\xe9 %d.mkv");
    quietly(desk.segment(&desk.clean, "--masks").arg(output));
    assert!(decode(&desk.path(output)) == clean);
}

#[test]
fn standard_input_from_a_pipe_or_a_file() {
    let desk = Desk::new();
    let mut cat = Command::new("cat").arg(&desk.clean).stdout(Stdio::piped()).spawn().unwrap();
    let piped = quietly(desk.segment("-", "--masks -").stdin(cat.stdout.take().unwrap()));
    cat.wait().unwrap();
    // A file has its opening seconds learned first, and a pipe catches up.
    let late = s![FRAMES / 2.., .., ..];
    assert!(agreement(desk.masks(&desk.clean).slice(late), parse_y4m(&piped).slice(late)) > 0.85);

    // Its index is at the end, so it has to be sought.
    let mp4 = desk.variant("a.mp4", "-preset ultrafast -qp 0");
    assert!(quietly(desk.segment("-", "--masks -").stdin(File::open(mp4).unwrap())) == piped);
}

#[test]
fn a_folder_is_read_in_the_order_of_its_numbers() {
    let desk = Desk::new();
    fs::create_dir(desk.path("shots")).unwrap();
    desk.variant("shots/in%d.png", "-start_number 7 -compression_level 0");
    transcode(&desk.path("shots/in20.png"), "", desk.path("shots/in20.BMP"));
    fs::remove_file(desk.path("shots/in20.png")).unwrap();
    fs::rename(desk.path("shots/in30.png"), desk.path("shots/in30.jpg")).unwrap();
    for stray in ["._in9.png", "ROI.png", "notes1.txt"] {
        fs::write(desk.path("shots").join(stray), "no picture").unwrap();
    }
    let masks = parse_y4m(&quietly(&mut desk.segment("shots", "--masks - --fps 15")));
    assert!(agreement(desk.masks(&desk.clean).view(), masks.view()) > 0.9);
}

#[test]
fn half_a_jpeg_is_damage_and_not_foreground() {
    let desk = Desk::new();
    fs::create_dir(desk.path("shots")).unwrap();
    desk.variant("shots/%d.jpg", "-q:v 3");
    let image = File::options().write(true).open(desk.path("shots/60.jpg")).unwrap();
    image.set_len(image.metadata().unwrap().len() / 2).unwrap();
    let output = desk.segment("shots", "--masks -").output().unwrap();
    assert!(output.status.success() && stderr(&output).contains("1 damaged frame"), "{}", stderr(&output));
    let masks = parse_y4m(&output.stdout);
    assert!(masks.dim().0 == FRAMES && masks.slice(s![59, .., ..]) == masks.slice(s![58, .., ..]));
}

#[test]
fn rotated_video_is_turned_as_a_player_turns_it() {
    let desk = Desk::new();
    let stored = desk.variant("stored.mp4", "-preset ultrafast");
    for degrees in [90, 180, 270] {
        let tagged = transcode(&stored, &format!("-c copy -metadata:s:v rotate={degrees}"), desk.path("tagged.mp4"));
        let masks = desk.masks(&tagged);
        assert_eq!(masks.dim(), if degrees == 180 { (FRAMES, 180, 320) } else { (FRAMES, 320, 180) });
        assert!(masks == desk.masks(transcode(&tagged, "", desk.path("played.y4m"))), "{degrees}");
    }
}

#[test]
fn masks_keep_the_shape_of_anamorphic_pixels() {
    let desk = Desk::new();
    let input = desk.variant("wide.mp4", "-preset ultrafast -vf setsar=4/3");
    assert!(y4m_header(&quietly(&mut desk.segment(&input, "--masks -"))).contains("W320 H180 F15:1 Ip A4:3"));
    quietly(&mut desk.segment(&input, "--masks m.mkv --overlay o.mp4"));
    for name in ["m.mkv", "o.mp4"] {
        assert!(y4m_header(&fs::read(transcode(&desk.path(name), "", desk.path("x.y4m"))).unwrap()).contains("A4:3"));
    }
}

#[test]
fn a_variable_rate_gives_one_mask_a_frame_at_its_true_time() {
    let desk = Desk::new();
    let input = desk.variant("vfr.mp4", "-vf select=lt(mod(n\\,10)\\,3)+gt(n\\,70) -fps_mode vfr -preset veryfast");
    quietly(&mut desk.segment(&input, "--masks m.mkv --overlay o.mp4"));
    let expected = times(&input);
    assert_eq!((expected.len(), desk.masks(&input).dim().0), (41, 41));
    for name in ["m.mkv", "o.mp4"] {
        let found = times(&desk.path(name));
        assert!(found.len() == 41 && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.001), "{found:?}");
    }
}

#[test]
fn a_change_of_size_is_relearned_and_a_single_file_keeps_its_first_size() {
    let desk = Desk::new();
    let parts = [desk.variant("a.h264", "-preset ultrafast"), desk.variant("b.h264", "-preset ultrafast -s 480x360")];
    fs::write(desk.path("joined.h264"), parts.map(|part| fs::read(part).unwrap()).concat()).unwrap();
    let masks = desk.masks("joined.h264");
    assert_eq!(masks.dim(), (2 * FRAMES, 180, 320));
    assert!(agreement(masks.slice(s![..FRAMES, .., ..]), masks.slice(s![FRAMES.., .., ..])) > 0.75);

    quietly(&mut desk.segment("joined.h264", "--masks png/ --overlay o.mp4"));
    assert_eq!(decode(&desk.path("o.mp4")).dim(), masks.dim());
    assert_eq!(decode(&desk.path("png/bin000180.png")).dim(), (1, 360, 480));
}

#[test]
fn a_recording_that_is_cut_off_gives_what_it_has_and_says_so() {
    let desk = Desk::new();
    for (name, options) in [
        ("a.mp4", "-preset ultrafast -g 10 -movflags faststart"),
        ("fragments.mp4", "-preset ultrafast -g 10 -movflags frag_keyframe+empty_moov"),
        ("a.mkv", "-preset ultrafast -g 10"),
        ("a.avi", "-q:v 3"),
        ("a.ts", "-c:v libx264 -preset ultrafast -qp 5"),
        ("a.h264", "-preset ultrafast -qp 5"),
        ("a.y4m", ""),
    ] {
        let path = desk.variant(name, options);
        // At this rate, the opening that is learned from ends before the cut.
        let options = "--masks - --fps 8";
        let whole = parse_y4m(&quietly(&mut desk.segment(name, options)));
        File::options().write(true).open(&path).unwrap().set_len(path.metadata().unwrap().len() * 71 / 100).unwrap();
        let output = desk.segment(name, options).output().unwrap();
        assert!(output.status.success() && stderr(&output).contains("cut off"), "{name}: {}", stderr(&output));
        let masks = parse_y4m(&output.stdout);
        assert!((FRAMES / 2..FRAMES).contains(&masks.dim().0), "{name}");
        let sound = s![..masks.dim().0 - 1, .., ..];
        assert!(masks.slice(sound) == whole.slice(sound), "{name}");
    }
}

#[test]
fn damage_in_the_middle_is_counted_in_one_line() {
    let desk = Desk::new();
    let path = desk.variant("a.ts", "-c:v libx264 -preset ultrafast -qp 5 -g 15");
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 188 / 2 * 188;
    bytes.drain(middle..middle + 3 * 188);
    fs::write(&path, bytes).unwrap();
    let output = desk.segment(&path, "--masks -").output().unwrap();
    let log = stderr(&output);
    assert!(output.status.success() && log.lines().count() == 1 && log.contains("damaged frames"), "{log}");
    assert!(parse_y4m(&output.stdout).dim().0 >= FRAMES - 2);
}
