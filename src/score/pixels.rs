//! Masks against ground truth, by the rules of CDnet 2014 (Wang et al., CVPRW 2014).

use serde::Serialize;

use super::truth::Truth;
use crate::frame::BitMask;

/// Pixel counts, summed over frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub true_positives: u64,
    pub false_positives: u64,
    pub false_negatives: u64,
    pub true_negatives: u64,
}

/// Each from 0 to 1, but `percent_wrong`. A measure is `None` when it would divide by zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Measures {
    pub recall: Option<f64>,
    pub precision: Option<f64>,
    pub f: Option<f64>,
    pub percent_wrong: Option<f64>,
}

impl Counts {
    /// Adds a frame. The mask and the truth have one size.
    pub fn add(&mut self, found: &BitMask, truth: &Truth) {
        for ((found, object), background) in
            found.words().iter().zip(truth.object.words()).zip(truth.background.words())
        {
            self.true_positives += u64::from((found & object).count_ones());
            self.false_positives += u64::from((found & background).count_ones());
            self.false_negatives += u64::from((!found & object).count_ones());
            self.true_negatives += u64::from((!found & background).count_ones());
        }
    }

    pub fn measures(&self) -> Measures {
        let ratio = |part: u64, rest: u64| (part + rest > 0).then(|| part as f64 / (part + rest) as f64);
        let (hits, errors) = (self.true_positives, self.false_positives + self.false_negatives);
        Measures {
            recall: ratio(hits, self.false_negatives),
            precision: ratio(hits, self.false_positives),
            f: ratio(2 * hits, errors),
            percent_wrong: ratio(errors, hits + self.true_negatives).map(|share| 100.0 * share),
        }
    }
}

impl Measures {
    /// The mean of each measure over those that have it.
    pub fn mean(clips: &[Self]) -> Self {
        let mean = |measure: fn(&Self) -> Option<f64>| {
            let count = clips.iter().filter_map(measure).count();
            (count > 0).then(|| clips.iter().filter_map(measure).sum::<f64>() / count as f64)
        };
        Self {
            recall: mean(|clip| clip.recall),
            precision: mean(|clip| clip.precision),
            f: mean(|clip| clip.f),
            percent_wrong: mean(|clip| clip.percent_wrong),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Plane, Size};

    #[test]
    fn shadow_is_background_and_unknown_labels_are_not_scored() {
        let size = Size::new(10, 1);
        let labels = [255, 255, 255, 255, 50, 0, 50, 0, 85, 170];
        let found = BitMask::from_fn(size, |x, _| [0, 4, 8, 9].contains(&x));
        let mut counts = Counts::default();
        counts.add(&found, &Truth::from_labels(Plane::new(&labels, size, 10).unwrap()));
        let expected =
            Measures { recall: Some(0.25), precision: Some(0.5), f: Some(1.0 / 3.0), percent_wrong: Some(50.0) };
        assert_eq!(counts.measures(), expected);
        assert_eq!(Measures::mean(&[expected, Counts::default().measures()]), expected);
    }
}
