//! `demix` and `denoise` on generated pictures.

use std::path::Path;
use std::process::Command;

use bgsubd::internal::Separation;
use bgsubd::internal::{correlation, fitted_psnr, gaussian, psnr};
use bgsubd::internal::{denoise, estimate_sigma};
use bgsubd::model::Estimator;
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use ndarray::{Array2, Zip};
use tempfile::{TempDir, tempdir};

const METHODS: [&str; 5] = ["derivative", "wavelet", "cluster", "density", "nonlinear"];

/// Shaded discs of all sizes that hide each other, which has the statistics of a photograph.
fn discs(seed: u64, shape: (usize, usize)) -> Array2<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut picture = Array2::from_elem(shape, 128.0);
    for index in 0..60 {
        let centre = (random.f32() * shape.0 as f32, random.f32() * shape.1 as f32);
        let (radius, level, slope) = (600.0 / (index + 8) as f32, 50.0 + 160.0 * random.f32(), random.f32() - 0.5);
        for ((y, x), pixel) in picture.indexed_iter_mut() {
            let (down, right) = (y as f32 - centre.0, x as f32 - centre.1);
            let cover = (radius - down.hypot(right)).clamp(0.0, 1.0);
            *pixel += cover * (level + 30.0 * slope * right / radius - *pixel);
        }
    }
    picture
}

fn noisy(picture: &Array2<f32>, sigma: f32, seed: u64) -> Array2<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    picture.mapv(|level| level + sigma * gaussian(&mut random))
}

fn mixed([a, b]: &[Array2<f32>; 2], mixing: fn(f32, f32) -> f32) -> [Array2<f32>; 2] {
    [(a, b), (b, a)].map(|(own, other)| Zip::from(own).and(other).map_collect(|&a, &b| mixing(a, b).round()))
}

/// A folder in which commands run.
struct Desk(TempDir);

impl Desk {
    /// Holds the pictures as `a.png` and `b.png`.
    fn with(pictures: &[Array2<f32>]) -> Self {
        let desk = Self(tempdir().unwrap());
        for (picture, name) in pictures.iter().zip(["a.png", "b.png"]) {
            let pixel = |x, y| Luma([picture[(y as usize, x as usize)].round() as u8]);
            GrayImage::from_fn(picture.ncols() as u32, picture.nrows() as u32, pixel).save(desk.path(name)).unwrap();
        }
        desk
    }

    fn path(&self, name: impl AsRef<Path>) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// Checks the exit status and returns standard error.
    fn run(&self, arguments: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bgsubd"));
        let output = command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        errors
    }

    fn channel(&self, name: &str, channel: usize) -> Array2<f32> {
        let image = image::open(self.path(name)).unwrap().into_rgba8();
        let shape = (image.height() as usize, image.width() as usize);
        Array2::from_shape_fn(shape, |(y, x)| image[(x as u32, y as u32)][channel].into())
    }

    fn save_colour(&self, name: &str, channels: [&Array2<f32>; 3]) {
        let pixel = |x, y| Rgb(channels.map(|channel| channel[(y as usize, x as usize)].round() as u8));
        RgbImage::from_fn(channels[0].ncols() as u32, channels[0].nrows() as u32, pixel).save(self.path(name)).unwrap();
    }

    /// The worse of the two sources by some measure.
    fn demix(&self, method: &str, sources: &[Array2<f32>; 2], measure: Measure) -> f64 {
        self.run(&format!("demix a.png b.png --out out --method {method}"), 0);
        let found = ["out/source1.png", "out/source2.png"].map(|name| self.channel(name, 0));
        measure(found[0].view(), sources[0].view()).min(measure(found[1].view(), sources[1].view()))
    }
}

type Measure = fn(ndarray::ArrayView2<f32>, ndarray::ArrayView2<f32>) -> f64;

#[test]
fn every_method_undoes_a_linear_mixture_and_derivatives_beat_pixels() {
    let sources = [1, 2].map(|seed| discs(seed, (150, 200)));
    let mixtures = mixed(&sources, |own, other| 0.65 * own + 0.35 * other);
    let desk = Desk::with(&mixtures);
    for method in METHODS {
        let likeness = desk.demix(method, &sources, correlation);
        assert!(likeness >= 0.995, "{method}: {likeness}");
    }
    let views = mixtures.each_ref().map(|grey| grey.view());
    let [pixels, derivatives] = [Estimator::Pixels, Estimator::Derivative].map(|estimator| {
        let found = Separation::linear(&views, estimator).unwrap().apply(&views);
        correlation(found[0].view(), sources[0].view()) + correlation(found[1].view(), sources[1].view())
    });
    assert!(derivatives > pixels, "{derivatives} against {pixels}");
}

#[test]
fn nonlinear_beats_every_linear_method_on_show_through() {
    let sources = [3, 4].map(|seed| discs(seed, (150, 200)));
    let desk = Desk::with(&mixed(&sources, |own, other| own * (0.45 + 0.55 * other / 255.0)));
    let [linear @ .., nonlinear] = METHODS.map(|method| desk.demix(method, &sources, fitted_psnr));
    assert!(linear.iter().all(|linear| nonlinear > linear + 2.0), "{nonlinear} against {linear:?}");
}

#[test]
fn colour_mixtures_come_back_in_colour() {
    let sources = [[1, 2], [3, 4], [5, 6]].map(|seeds| seeds.map(|seed| discs(seed, (100, 120))));
    let mixtures = sources.each_ref().map(|sources| mixed(sources, |own, other| 0.7 * own + 0.3 * other));
    let desk = Desk::with(&[]);
    desk.save_colour("a.png", mixtures.each_ref().map(|channel| &channel[0]));
    desk.save_colour("b.png", mixtures.each_ref().map(|channel| &channel[1]));
    desk.run("demix a.png b.png --out out", 0);
    for (channel, sources) in sources.iter().enumerate() {
        assert!(correlation(desk.channel("out/source2.png", channel).view(), sources[1].view()) > 0.995);
    }
}

#[test]
fn pictures_that_hold_no_two_sources_are_refused_with_the_reason() {
    let picture = discs(1, (60, 80));
    let cases = [
        (picture.clone(), "one source"),
        (picture.mapv(|level| 0.6 * level + 20.0), "one source"),
        (Array2::from_elem((60, 80), 90.0), "second picture is flat"),
        (Array2::zeros((60, 80)), "second picture is flat"),
        (discs(2, (60, 81)), "80x60 and 81x60"),
    ];
    for (other, reason) in cases {
        let desk = Desk::with(&[picture.clone(), other]);
        for method in METHODS {
            let error = desk.run(&format!("demix a.png b.png --out out --method {method}"), 1);
            assert!(error.contains(reason) && !desk.path("out").exists(), "{method}: {error}");
        }
    }
}

#[test]
fn inputs_are_never_overwritten() {
    let desk = Desk::with(&[discs(1, (40, 40)), discs(2, (40, 40))]);
    let before = std::fs::read(desk.path("a.png")).unwrap();
    std::os::unix::fs::symlink("a.png", desk.path("source2.png")).unwrap();
    for command in ["denoise a.png ./a.png", "denoise a.png source2.png", "demix a.png b.png --out ."] {
        assert!(desk.run(command, 1).contains("overwrit"));
    }
    assert_eq!(std::fs::read(desk.path("a.png")).unwrap(), before);
}

#[test]
fn bad_files_and_options_are_named() {
    let desk = Desk::with(&[Array2::zeros((1, 8193)), discs(1, (4, 4))]);
    std::fs::write(desk.path("text.png"), "not a picture").unwrap();
    assert!(desk.run("denoise a.png out.png", 1).contains("8193x1, expected 1 to 8192"));
    assert!(desk.run("denoise b.png out.png", 1).contains("give --sigma"));
    assert!(desk.run("denoise text.png out.png", 1).contains("text.png"));
    assert!(desk.run("denoise missing.png out.png", 1).contains("missing.png"));
    assert!(desk.run("denoise b.png out.txt", 2).contains(".png"));
    assert!(desk.run("denoise b.png out.png --sigma NaN", 2).contains("0 to 255"));
    assert!(desk.run("demix b.png b.png --out out", 1).contains("at least 8"));
}

#[test]
fn denoising_gains_eight_decibels_with_sigma_given_or_estimated() {
    let clean = discs(5, (130, 171));
    let desk = Desk::with(&[noisy(&clean, 20.0, 1)]);
    for command in ["denoise a.png out.png --sigma 20", "denoise a.png out.png"] {
        desk.run(command, 0);
        let quality = psnr(desk.channel("out.png", 0).view(), clean.view());
        assert!(quality > psnr(desk.channel("a.png", 0).view(), clean.view()) + 8.0, "{command}: {quality}");
    }
}

#[test]
fn colour_is_denoised_and_grey_saved_as_colour_is_still_grey() {
    let clean = [5, 6, 7].map(|seed| discs(seed, (80, 80)));
    let dirty = [0, 1, 2].map(|channel| noisy(&clean[channel], 15.0, channel as u64));
    let desk = Desk::with(&dirty[..1]);
    desk.save_colour("colour.png", dirty.each_ref());
    desk.save_colour("grey.bmp", [&dirty[0]; 3]);
    for files in ["colour.png 1.png", "grey.bmp 2.pgm", "a.png 3.png"] {
        desk.run(&format!("denoise {files}"), 0);
    }
    for (channel, clean) in clean.iter().enumerate() {
        assert!(
            psnr(desk.channel("1.png", channel).view(), clean.view()) > psnr(dirty[channel].view(), clean.view()) + 4.0
        );
    }
    assert_eq!(desk.channel("2.pgm", 0), desk.channel("3.png", 0));
}

#[test]
fn flat_pictures_transparency_and_depth_survive_denoising() {
    let desk = Desk::with(&[]);
    let clear = RgbaImage::from_fn(40, 30, |x, _| Rgba([0, 90, 255, x as u8]));
    let deep = ImageBuffer::from_pixel(1, 1, Luma([12_345_u16]));
    clear.save(desk.path("clear.png")).unwrap();
    deep.save(desk.path("deep.png")).unwrap();
    for options in ["", " --sigma 30"] {
        desk.run(&format!("denoise clear.png out.png{options}"), 0);
        assert_eq!(image::open(desk.path("out.png")).unwrap().into_rgba8(), clear);
    }
    desk.run("denoise deep.png out.png --sigma 5", 0);
    assert_eq!(image::open(desk.path("out.png")).unwrap().into_luma16(), deep);
}

#[test]
fn tiles_meet_without_a_seam() {
    let clean = Array2::from_shape_fn((80, 800), |(_, x)| 20.0 + x as f32 / 4.0);
    let error = denoise(noisy(&clean, 10.0, 1).view(), 10.0) - &clean;
    let worst = error.columns().into_iter().map(|column| column.pow2().mean().unwrap().sqrt()).fold(0.0, f32::max);
    assert!(worst < 2.5, "{worst}");
}

#[test]
fn sigma_is_estimated_through_texture() {
    let textured =
        discs(1, (150, 150)) + Array2::from_shape_fn((150, 150), |(y, x)| 20.0 * ((2 * x + 3 * y) as f32).sin());
    for sigma in [5.0, 20.0] {
        let estimate = estimate_sigma(noisy(&textured, sigma, 1).view()).unwrap();
        assert!((estimate / sigma - 1.0).abs() < 0.1, "{estimate} for {sigma}");
    }
}
