//! Stretches of a recording, cut out in one pass over its packets.

use std::fs::File;
use std::io;
use std::ops::Range;

use super::clip::{ClipFile, Recipe};
use super::reel::Reel;
use crate::capture::Packets;

/// For the packets since the last keyframe: minutes of any camera.
const MAX_HELD_BYTES: usize = 512 << 20;

/// A stretch, in seconds since the first frame.
pub(crate) struct Cut<'a> {
    pub times: Range<f64>,
    /// Called once there is something to write.
    pub create: Box<dyn FnOnce() -> io::Result<File> + 'a>,
}

/// `cuts` are in the order of their starts, and may overlap.
pub(crate) fn cut<'a>(mut packets: Packets, cuts: impl IntoIterator<Item = Cut<'a>>, recipe: Recipe) -> io::Result<()> {
    let (mut cuts, mut reel) = (cuts.into_iter().peekable(), Reel::new(0.0, MAX_HELD_BYTES));
    let (mut open, mut first_shown) = (Vec::<(ClipFile, f64)>::new(), None);
    while cuts.peek().is_some() || !open.is_empty() {
        let Some(parcel) = packets.read().map_err(io::Error::other)? else { break };
        let Some(parcel) = reel.splice(parcel, false) else { continue };
        first_shown = first_shown.or(parcel.is_shown().then_some(parcel.time));
        let (time, origin) = (parcel.time, first_shown.unwrap_or(f64::INFINITY));
        open.extract_if(.., |(_, end)| time > *end).try_for_each(|(clip, _)| clip.finish())?;
        open.iter_mut().try_for_each(|(clip, _)| clip.write(&parcel))?;
        reel.keep(parcel);
        while let Some(first) = reel.since(time).next()
            && let Some(Cut { times, create }) = cuts.next_if(|cut| origin + cut.times.start <= time)
        {
            let mut clip = ClipFile::create(create()?, first, origin + times.start, recipe)?;
            reel.since(time).try_for_each(|parcel| clip.write(parcel))?;
            open.push((clip, origin + times.end));
        }
    }
    open.into_iter().try_for_each(|(clip, _)| clip.finish())?;
    cuts.next().map_or(Ok(()), |_| Err(io::Error::other("the video has no keyframe to start from")))
}
