//! Ground truth, and the labels that it is read from.

use std::ops::RangeInclusive;

use crate::frame::{BitMask, Plane, Size};

/// CDnet's labels, in full range and then in video range.
const KNOWN_LABELS: [u8; 10] = [0, 50, 85, 170, 255, 16, 59, 89, 162, 235];
/// Each value counts as the nearest label, so labels that were stored in video range read the same.
const OBJECT: RangeInclusive<u8> = 213..=255;
const BACKGROUND: RangeInclusive<u8> = 0..=67;

/// One frame's ground truth. Pixels in neither mask are not scored.
#[derive(Clone, Debug)]
pub struct Truth {
    pub object: BitMask,
    pub background: BitMask,
}

impl Truth {
    /// Reads CDnet's labels: 255 is an object, 0 and 50 (shadow) are background, and 85 and 170 are not scored. In a
    /// picture of nothing but 0 and 1, the 1 is an object.
    pub fn from_labels(labels: Plane) -> Self {
        LabelCensus::default().read(labels)
    }

    /// Scores every pixel.
    pub fn exact(object: BitMask) -> Self {
        let mut background = object.clone();
        background.invert();
        Self { object, background }
    }

    pub fn size(&self) -> Size {
        self.object.size()
    }

    /// Leaves everything outside `region` unscored.
    pub fn confine(&mut self, region: &BitMask) {
        self.object.intersect(region);
        self.background.intersect(region);
    }
}

/// A clip's labels follow some other scheme, and would score nothing.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("found the label {0} and never 255, expected 255 or 1 for objects and 0 for background")]
pub struct UnknownLabel(u8);

/// Reads the frames of one clip, and keeps what is needed to tell whether their labels were understood.
#[derive(Default)]
pub struct LabelCensus {
    /// Whether an object was ever marked as 255, and as 1.
    has_cdnet_objects: bool,
    has_ones: bool,
    unknown: Option<u8>,
}

impl LabelCensus {
    pub fn read(&mut self, labels: Plane) -> Truth {
        let mut is_used = [false; 256];
        labels.rows().flatten().for_each(|&label| is_used[usize::from(label)] = true);
        let used = || (0..=255).filter(|&label: &u8| is_used[usize::from(label)]);
        let binary_zero = [0, 16].into_iter().find(|&zero| used().all(|label| label == zero || label == zero + 1));
        let (object, background) = match binary_zero {
            Some(zero) => {
                self.has_ones |= is_used[usize::from(zero + 1)];
                (zero + 1..=zero + 1, zero..=zero)
            }
            None => {
                self.has_cdnet_objects |= used().any(|label| OBJECT.contains(&label));
                self.unknown = self.unknown.or(used().rfind(|label| !KNOWN_LABELS.contains(label)));
                (OBJECT, BACKGROUND)
            }
        };
        let select = |accepted: RangeInclusive<u8>| {
            let mut mask = BitMask::new(labels.size());
            labels.rows().enumerate().for_each(|(y, row)| mask.pack_row(y, row, |label| accepted.contains(&label)));
            mask
        };
        Truth { object: select(object), background: select(background) }
    }

    /// Fails if the labels were not understood, and gives a warning if they may not have been.
    pub fn check(&self) -> Result<Option<&'static str>, UnknownLabel> {
        match (self.has_cdnet_objects, self.has_ones, self.unknown) {
            (false, _, Some(label)) => Err(UnknownLabel(label)),
            (false, false, None) => Ok(Some("the truth has no object in any frame")),
            (true, true, _) => {
                Ok(Some("objects are 255 in some frames and 1 in others; beside a 255, a 1 is background"))
            }
            _ => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The object pixels in each frame, and whether there is a warning.
    fn read(frames: &[[u8; 3]]) -> Result<(Vec<usize>, bool), UnknownLabel> {
        let mut census = LabelCensus::default();
        let count = |labels: &[u8; 3]| census.read(Plane::new(labels, Size::new(3, 1), 3).unwrap()).object.count();
        let counts = frames.iter().map(count).collect();
        Ok((counts, census.check()?.is_some()))
    }

    #[test]
    fn ones_are_objects_in_either_range() {
        assert_eq!(read(&[[0, 1, 1], [0; 3]]), Ok((vec![2, 0], false)));
        assert_eq!(read(&[[16, 17, 16], [16; 3]]), Ok((vec![1, 0], false)));
    }

    #[test]
    fn labels_blurred_by_compression_count_as_the_nearest() {
        assert_eq!(read(&[[3, 52, 0], [2, 249, 255]]), Ok((vec![0, 2], false)));
    }

    #[test]
    fn other_schemes_are_refused_or_doubted() {
        assert_eq!(read(&[[0, 1, 1], [0, 1, 2]]), Err(UnknownLabel(2)));
        assert_eq!(read(&[[0, 128, 0]]), Err(UnknownLabel(128)));
        assert_eq!(read(&[[0, 1, 1], [0, 1, 255]]), Ok((vec![2, 1], true)));
        assert_eq!(read(&[[0, 50, 85]]), Ok((vec![0], true)));
    }
}
