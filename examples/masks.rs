//! Frames in, masks out. It needs neither FFmpeg nor OpenCV.
//!
//!     cargo run --release --no-default-features --example masks

use bgsubd::frame::{Picture, Plane, Range, Size, Stamp};
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::Scene;
use bgsubd::workers::Workers;
use ndarray::Array2;

const FPS: f64 = 10.0;

fn main() -> anyhow::Result<()> {
    let mut camera = Scene::demo(Size::new(640, 360), FPS).film();
    let mut pipeline = Pipeline::new(Settings::default(), Workers::default());
    for index in 0..160 {
        // Your own frames go here: Y, and U and V at half its size.
        let [y, u, v]: [Array2<u8>; 3] = camera.shot(index).picture.planes().map(|plane| plane.array().to_owned());

        let planes = [Plane::from_array(y.view())?, Plane::from_array(u.view())?, Plane::from_array(v.view())?];
        let detection = pipeline.process(&Picture::new(planes, Range::Limited)?, Stamp::at_rate(index, FPS))?;

        let mask: Array2<u8> = detection.masks.foreground.to_array();
        for event in &detection.events {
            let pixels = mask.iter().filter(|&&pixel| pixel == 255).count();
            println!("{:4.1} s, {pixels} pixels of foreground: {:?}", event.time, event.kind);
        }
    }
    Ok(())
}
