//! Lossless masks: a Y4M stream, a Matroska file, or a folder of PNG files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Packet, codec, packet};

use super::container::{Container, Muxing};
use super::destinations::MaskFormat;
use super::{Format, create_file};
use crate::frame::Stamp;
use crate::model::Segmentation;
use crate::publish::picture::{GreyMask, grey_png, io_error};

pub(super) struct MaskWriter {
    sink: Sink,
    grey: GreyMask,
    shadows: bool,
}

enum Sink {
    Y4m(File),
    /// Holds PNG pictures, which are several times faster to make than FFV1.
    Matroska(Container),
    Folder {
        path: PathBuf,
        last_number: u64,
    },
}

impl MaskWriter {
    pub fn create(path: &Path, format: Format, shadows: bool) -> io::Result<Self> {
        let sink = match MaskFormat::of(path).map_err(io::Error::other)? {
            MaskFormat::Y4m => {
                let Format { size, rate: (frames, seconds), pixel_aspect: (wide, high) } = format;
                let (width, height) = (size.width, size.height);
                let header = format!(
                    "YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A{wide}:{high} Cmono XCOLORRANGE=FULL\n"
                );
                let mut file = create_file(path)?;
                // A pipe's usual 64 KiB would wake its reader dozens of times a frame. Anything else refuses this.
                let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
                file.write_all(header.as_bytes())?;
                Sink::Y4m(file)
            }
            MaskFormat::Matroska => {
                let mut container = Container::create(File::create(path)?, Muxing("matroska", &[]), format)?;
                let encoder = container.encoder(codec::Id::PNG, Pixel::GRAY8).map_err(io_error)?;
                container.start((&encoder).into()).map_err(io_error)?;
                Sink::Matroska(container)
            }
            MaskFormat::Folder => {
                fs::create_dir_all(path)?;
                Sink::Folder { path: path.into(), last_number: 0 }
            }
        };
        Ok(Self { sink, grey: GreyMask::new(format.size), shadows })
    }

    pub fn write(&mut self, masks: &Segmentation, stamp: Stamp) -> io::Result<()> {
        if matches!(self.sink, Sink::Folder { .. }) && self.grey.size() != masks.foreground.size() {
            self.grey = GreyMask::new(masks.foreground.size());
        }
        let size = self.grey.size();
        let pixels = self.grey.draw(&masks.foreground, self.shadows.then_some(&masks.shadow));
        match &mut self.sink {
            Sink::Y4m(file) => file.write_all(b"FRAME\n").and_then(|()| file.write_all(pixels)),
            Sink::Matroska(container) => {
                let mut packet = Packet::copy(&grey_png(pixels, size)?);
                let tick = Some(container.tick(stamp.time));
                packet.set_pts(tick);
                packet.set_dts(tick);
                packet.set_flags(packet::Flags::KEY);
                container.write(&mut packet).map_err(io_error)
            }
            Sink::Folder { path, last_number } => {
                *last_number = stamp.index + 1;
                fs::write(numbered(path, *last_number), grey_png(pixels, size)?)
            }
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Matroska(container) => return container.finish().map_err(io_error),
            Sink::Folder { path, last_number } if numbered(path, *last_number + 1).exists() => {
                tracing::warn!(
                    "the masks after number {last_number} in {} are left from an earlier run",
                    path.display()
                );
            }
            _ => {}
        }
        Ok(())
    }
}

fn numbered(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("bin{number:06}.png"))
}
