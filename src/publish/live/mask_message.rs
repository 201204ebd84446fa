//! The one message in which masks travel, on the WebSocket and on the Unix socket. docs/masks.md describes it.

use serde::{Deserialize, Serialize};

use crate::events::CameraState;
use crate::frame::{BitMask, MAX_SIDE, Size};
use crate::mask::Blob;

const MAGIC: &[u8; 4] = b"BGSM";
const VERSION: u32 = 1;
/// The magic and four numbers: the version, the masks skipped, and the lengths of the header and of the runs.
pub const PREFIX_BYTES: usize = 20;

/// What is known about a mask.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaskHeader {
    pub camera: String,
    /// Counts the camera's masks from 0.
    pub sequence: u64,
    /// Counts its frames, dropped ones included, as events do.
    pub frame: u64,
    /// Stream seconds.
    pub time: f64,
    /// When the frame left the decoder, in Unix seconds.
    pub capture_time: f64,
    pub state: CameraState,
    /// The frame had decoding errors, so its mask is not to be trusted.
    pub damaged: bool,
    pub width: usize,
    pub height: usize,
    pub boxes: Vec<Blob>,
}

/// Why some bytes are not a mask message.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum MessageError {
    #[error("not a version {VERSION} mask message")]
    Format,
    #[error("the daemon refused: {0}")]
    Refused(String),
}

#[derive(Serialize, Deserialize)]
struct Refusal {
    error: String,
}

/// A message, encoded once for all clients.
#[derive(Debug)]
pub struct EncodedMask(Vec<u8>);

impl EncodedMask {
    pub fn new(header: &MaskHeader, mask: &BitMask) -> Self {
        let size = mask.size();
        let mut edges = vec![0];
        for y in 0..size.height {
            for run in mask.runs(y) {
                let start = y * size.width + run.start;
                // A run that goes on from the row before stays one run.
                if edges.len() > 1 && edges.last() == Some(&start) {
                    edges.pop();
                } else {
                    edges.push(start);
                }
                edges.push(start + run.len());
            }
        }
        if edges.last() != Some(&size.area()) {
            edges.push(size.area());
        }
        Self::assemble(header, &edges)
    }

    /// The message that takes the place of a mask when the Unix socket cannot give one.
    pub fn refusal(error: String) -> Self {
        Self::assemble(&Refusal { error }, &[0])
    }

    fn assemble(header: &impl Serialize, edges: &[usize]) -> Self {
        let mut header = serde_json::to_vec(header).expect("a header is plain data");
        // Aligned runs can be read in place, as JavaScript's typed arrays and C need.
        header.resize(header.len().next_multiple_of(4), b' ');
        let numbers = [VERSION, 0, header.len() as u32, 4 * (edges.len() as u32 - 1)];
        let mut bytes = [MAGIC, numbers.map(u32::to_le_bytes).as_flattened(), &header].concat();
        bytes.extend(edges.windows(2).flat_map(|pair| ((pair[1] - pair[0]) as u32).to_le_bytes()));
        Self(bytes)
    }

    /// The bytes for a client that has missed `skipped` masks since its last one.
    pub fn for_client(&self, skipped: u64) -> Vec<u8> {
        let mut bytes = self.0.clone();
        bytes[8..12].copy_from_slice(&u32::try_from(skipped).unwrap_or(u32::MAX).to_le_bytes());
        bytes
    }
}

/// A message as a client reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct MaskMessage {
    pub header: MaskHeader,
    /// The masks that this client missed since its last one.
    pub skipped: u32,
    pub mask: BitMask,
}

impl MaskMessage {
    /// How many bytes follow `prefix`.
    pub fn body_bytes(prefix: &[u8; PREFIX_BYTES]) -> Result<usize, MessageError> {
        numbers(prefix).map(|[_, header, runs]| header + runs)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, MessageError> {
        let (prefix, body) = bytes.split_first_chunk().ok_or(MessageError::Format)?;
        let [skipped, header_bytes, run_bytes] = numbers(prefix)?;
        let parts = body.split_at_checked(header_bytes).filter(|(_, runs)| runs.len() == run_bytes);
        let (header, runs) = parts.ok_or(MessageError::Format)?;
        let header: MaskHeader = serde_json::from_slice(header).map_err(|_| {
            serde_json::from_slice(header)
                .map_or(MessageError::Format, |Refusal { error }| MessageError::Refused(error))
        })?;
        let mask = expand(Size::new(header.width, header.height), runs).ok_or(MessageError::Format)?;
        Ok(Self { header, skipped: skipped as u32, mask })
    }
}

fn numbers(prefix: &[u8; PREFIX_BYTES]) -> Result<[usize; 3], MessageError> {
    match prefix.as_chunks().0 {
        [magic, version, skipped, header, runs] if magic == MAGIC && u32::from_le_bytes(*version) == VERSION => {
            Ok([skipped, header, runs].map(|number| u32::from_le_bytes(*number) as usize))
        }
        _ => Err(MessageError::Format),
    }
}

fn expand(size: Size, runs: &[u8]) -> Option<BitMask> {
    let (runs, []) = runs.as_chunks() else { return None };
    let mut mask = (size.width.max(size.height) <= MAX_SIDE).then(|| BitMask::new(size))?;
    let mut at = 0_usize;
    for (index, run) in runs.iter().enumerate() {
        let end = at.checked_add(u32::from_le_bytes(*run) as usize).filter(|&end| end <= size.area())?;
        while index % 2 == 1 && at < end {
            let (y, x) = (at / size.width, at % size.width);
            let length = (end - at).min(size.width - x);
            mask.fill(y, x..x + length, true);
            at += length;
        }
        at = end;
    }
    (at == size.area()).then_some(mask)
}
