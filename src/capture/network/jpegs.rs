//! JPEG pictures over HTTP: a stream of them, or one for each request.
//!
//! Small cameras get the framing of the parts wrong in many ways, so it is ignored, and each picture is found by its
//! own markers.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::{HttpBody, Route};
use crate::capture::patience::Patience;
use crate::capture::{CaptureError, Options, Stop};

/// A marker always follows the one that starts a picture.
const START: [u8; 3] = [0xFF, 0xD8, 0xFF];
const MAX_PICTURE_BYTES: usize = 32 << 20;

pub(in crate::capture) struct JpegStream {
    response: Option<HttpBody>,
    route: Route,
    splitter: Splitter,
    patience: Patience,
    stop: Stop,
    poll_interval: Duration,
    requested: Instant,
    pictures_in_response: u64,
}

impl JpegStream {
    /// `response` came through `route`, and is interrupted by `patience`.
    pub fn new(response: HttpBody, route: Route, patience: Patience, options: &Options, stop: &Stop) -> Self {
        Self {
            response: Some(response),
            route,
            splitter: Splitter::default(),
            patience,
            stop: stop.clone(),
            poll_interval: options.poll_interval(),
            requested: Instant::now(),
            pictures_in_response: 0,
        }
    }

    pub fn read(&mut self, timeout: Duration) -> Result<Vec<u8>, CaptureError> {
        self.patience.allow(timeout);
        loop {
            if let Some(picture) = self.splitter.next_picture(self.response.is_none()) {
                self.pictures_in_response += 1;
                return Ok(picture);
            }
            self.patience.check()?;
            match (&mut self.response, self.pictures_in_response) {
                _ if self.splitter.bytes.len() > MAX_PICTURE_BYTES => return Err(CaptureError::NotVideo),
                (Some(response), _) => {
                    if !response.read(&mut self.splitter.bytes) {
                        self.patience.check()?;
                        self.response = None;
                    }
                }
                (None, 0) => return Err(CaptureError::unusable("the camera's answer holds no JPEG picture")),
                (None, 1) => self.poll(timeout)?,
                (None, _) => return Err(CaptureError::Disconnected),
            }
        }
    }

    fn poll(&mut self, timeout: Duration) -> Result<(), CaptureError> {
        self.stop.wait(self.poll_interval.saturating_sub(self.requested.elapsed()));
        (self.requested, self.pictures_in_response, self.splitter) = (Instant::now(), 0, Splitter::default());
        self.patience.allow(timeout);
        self.response = Some(self.route.get(&self.patience)?);
        Ok(())
    }
}

/// Finds the pictures in bytes that come in pieces.
#[derive(Default)]
struct Splitter {
    bytes: Vec<u8>,
    /// How far the picture at the start of the bytes has been walked, or 0 if none starts there.
    walked: usize,
}

impl Splitter {
    /// A picture without its end marker ends where the next starts, or with the last bytes.
    fn next_picture(&mut self, is_last: bool) -> Option<Vec<u8>> {
        if self.walked == 0 {
            let start = self.bytes.windows(START.len()).position(|bytes| bytes == START);
            self.bytes.drain(..start.unwrap_or(self.bytes.len().saturating_sub(START.len())));
            self.walked = start.map(|_| 2)?;
        }
        let end = self.walk().or(is_last.then_some(self.bytes.len()))?;
        self.walked = 0;
        Some(self.bytes.drain(..end).collect())
    }

    /// Segments are stepped over, since one may hold a thumbnail with markers of its own.
    fn walk(&mut self) -> Option<usize> {
        const WITH_LENGTH: [Range<u8>; 2] = [0xC0..0xD0, 0xDA..0xFF];
        loop {
            let rest = self.bytes.get(self.walked..)?;
            self.walked += rest.iter().position(|&byte| byte == 0xFF).unwrap_or(rest.len());
            self.walked += match self.bytes[self.walked..] {
                [_, 0xD8, ..] => return Some(self.walked),
                [_, 0xD9, ..] => return Some(self.walked + 2),
                [_, marker, ..] if !WITH_LENGTH.iter().any(|markers| markers.contains(&marker)) => 1,
                [_, _, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
                _ => return None,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With a thumbnail in a segment, and an escaped 0xFF and a restart marker in its data.
    const WHOLE: &[u8] = b"\xFF\xD8\xFF\xE1\x00\x07\xFF\xD8\xFF\xFF\xD9\xFF\xDA\x00\x02a\xFF\x00b\xFF\xD0c\xFF\xFF\xD9";
    const ENDLESS: &[u8] = b"\xFF\xD8\xFF\xDA\x00\x02abc";

    fn split(bytes: &[u8], piece: usize) -> Vec<Vec<u8>> {
        let (mut splitter, mut pictures) = (Splitter::default(), Vec::new());
        for piece in bytes.chunks(piece) {
            splitter.bytes.extend(piece);
            pictures.extend(std::iter::from_fn(|| splitter.next_picture(false)));
        }
        pictures.extend(splitter.next_picture(true));
        pictures
    }

    #[test]
    fn pictures_are_found_whatever_is_between_them_and_however_they_arrive() {
        let stream = [b"Content-Length: 1\r\n\r\n", WHOLE, b"\r\n--\xFF\r\n", ENDLESS, WHOLE, WHOLE, ENDLESS].concat();
        for piece in 1..40 {
            assert_eq!(split(&stream, piece), [WHOLE, ENDLESS, WHOLE, WHOLE, ENDLESS], "{piece}");
        }
    }

    #[test]
    fn any_bytes_give_only_what_starts_like_a_picture() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<_> = (0..60).map(|_| [0xFF, 0xFF, 0xD8, 0xD9, 0xDA, 0, 3][random.usize(..7)]).collect();
            assert!(split(&bytes, random.usize(1..9)).iter().all(|picture| picture.starts_with(&START[..2])));
        }
    }
}
