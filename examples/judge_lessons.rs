//! The Rust side of `scripts/train`, which talks to it on standard input and output in little-endian numbers.
//!
//! - `judge_lessons play WEIGHTS` reads frames: width, height, index and whether a lesson is wanted in 32 bits, the
//!   time in 64, then Y, U and V. It answers with the shake in two bytes, the judged tiles, the mask and the inputs.
//! - `judge_lessons film SEED WIDTH HEIGHT FPS FRAMES` writes a generated street: Y, U, V and the truth of each frame.

use std::io::{BufRead, BufWriter, Read, Write, stdin, stdout};

use anyhow::{Result, bail};
use bgsubd::frame::{PictureBuf, Range, Size, Stamp};
use bgsubd::internal::Classroom;
use bgsubd::scene::{Actor, Effect, Scene};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &*arguments.iter().map(String::as_str).collect::<Vec<_>>() {
        ["play", weights] => play(Classroom::new(&std::fs::read(weights)?)?),
        ["film", seed, width, height, fps, frames] => {
            film(street(seed.parse()?, Size::new(width.parse()?, height.parse()?), fps.parse()?), frames.parse()?)
        }
        _ => bail!("expected play WEIGHTS, or film SEED WIDTH HEIGHT FPS FRAMES"),
    }
}

fn play(mut classroom: Classroom) -> Result<()> {
    let (mut input, mut output) = (stdin().lock(), BufWriter::with_capacity(1 << 21, stdout().lock()));
    while !input.fill_buf()?.is_empty() {
        let (mut numbers, mut time) = ([[0; 4]; 4], [0; 8]);
        input.read_exact(numbers.as_flattened_mut())?;
        input.read_exact(&mut time)?;
        let [width, height, index, wanted] = numbers.map(u32::from_le_bytes);
        let mut picture = PictureBuf::new(Size::new(width as usize, height as usize), Range::Limited);
        picture.planes_mut().into_iter().try_for_each(|plane| input.read_exact(plane))?;
        let stamp = Stamp { time: f64::from_le_bytes(time), ..Stamp::at_rate(index.into(), 1.0) };
        if let Some(lesson) = classroom.play(&picture.view(), stamp, wanted != 0)? {
            output.write_all(&lesson.shake.map(|cells| cells as u8))?;
            output.write_all(&[lesson.judged, lesson.found].map(|map| map.into_raw_vec_and_offset().0).concat())?;
            output.write_all(&lesson.inputs.mapv(i8::cast_unsigned).into_raw_vec_and_offset().0)?;
            output.flush()?;
        }
    }
    Ok(())
}

fn film(scene: Scene, frames: u64) -> Result<()> {
    let (mut film, mut output) = (scene.film(), BufWriter::with_capacity(1 << 20, stdout().lock()));
    for index in 0..frames {
        let shot = film.shot(index);
        shot.picture.planes().into_iter().flat_map(|plane| plane.rows()).try_for_each(|row| output.write_all(row))?;
        output.write_all(shot.truth)?;
    }
    Ok(output.flush()?)
}

/// A few passers-by, and up to two troubles.
fn street(seed: u32, size: Size, fps: f64) -> Scene {
    use Effect::*;
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut scene = Scene::new(size, fps).seed(seed).noise(0.7 + 8.0 * random.f32().powi(4));
    for _ in 0..random.u8(2..7) {
        let height = 0.07 * 7.0_f32.powf(random.f32());
        let actor = match random.u8(..10) {
            0..4 => Actor::person(height),
            4..7 => Actor::dim_person(height.min(0.2)),
            7..9 => Actor::car(height),
            _ => Actor::lorry(2.5 * height),
        };
        let (start, seconds) = (2.0 + 5.0 * random.f32(), 2.0 + 6.0 * random.f32());
        let [from, to] = [(); 2].map(|()| [1.2 * random.f32() - 0.1, 0.6 + 0.4 * random.f32()]);
        scene = scene.actor(actor.at(start, from).at(start + seconds, to));
    }
    let (gain, period, milliseconds) = (0.3 + 1.4 * random.f32(), 1.0 + 5.0 * random.f32(), random.bool());
    let lasting = [Foliage, Foliage, Clock { milliseconds }, KeyframePulse { period }, Infrared];
    let passing = [
        Light { gain },
        Infrared,
        Lamp,
        Glare,
        Glare,
        Rain,
        Moth,
        Web,
        Shake { reach: 0.01 },
        ExposureDrift { period: 6.0 },
    ];
    if random.bool() {
        scene = scene.effect(lasting[random.usize(..lasting.len())], ..);
    }
    scene.effect(passing[random.usize(..passing.len())], 3.0 + 5.0 * random.f32()..)
}
