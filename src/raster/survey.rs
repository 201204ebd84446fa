//! Statistics of a whole picture from about a thousand of its pixels.

use crate::frame::{Picture, Size};

/// Places along each side.
const PLACES: usize = 31;
/// The span of grey levels from which a picture has full contrast.
const FULL_SPAN: f32 = 150.0;
const LEAST_CONTRAST: f32 = 0.2;
/// A dimmed picture's black is lifted. This share of its darkest level is taken for that.
const LIFTED_BLACK: f32 = 0.7;

/// How many of the sampled places have each value.
pub struct Survey {
    counts: [u16; 256],
    total: u16,
}

impl Survey {
    /// Leaves out the places for which `value_at` has nothing.
    #[inline(always)]
    pub fn of(size: Size, value_at: impl Fn(usize, usize) -> Option<u8>) -> Self {
        let places = |side: usize| -> [usize; PLACES] { std::array::from_fn(|at| (2 * at + 1) * side / (2 * PLACES)) };
        let (mut survey, columns) = (Self { counts: [0; 256], total: 0 }, places(size.width));
        for y in places(size.height) {
            for value in columns.iter().filter_map(|&x| value_at(x, y)) {
                survey.counts[usize::from(value)] += 1;
                survey.total += 1;
            }
        }
        survey
    }

    /// The value that `share` of the values lie below, interpolated within its whole level. 0 if there are none.
    pub fn quantile(&self, share: f32) -> f32 {
        let mut left = share * f32::from(self.total);
        for (level, count) in self.counts.into_iter().map(f32::from).enumerate() {
            if left < count {
                return (level as f32 - 0.5 + left / count).max(0.0);
            }
            left -= count;
        }
        0.0
    }

    /// The standard deviation of the noise in a survey of absolute differences. It comes from the lower quartile, so
    /// that an object that fills most of the picture does not pass for noise.
    pub fn noise(&self) -> f32 {
        /// Of a Gaussian's magnitude.
        const QUARTILE: f32 = 0.319;
        self.quantile(0.25) / QUARTILE
    }
}

/// How much of the scale of greys a picture uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tones {
    /// The luma that no light would give.
    pub black: f32,
    /// The grey levels between the darkest and the brightest twentieth.
    pub span: f32,
    /// Up to 1. Thresholds in grey levels shrink with it.
    pub contrast: f32,
}

impl Tones {
    pub fn of(picture: &Picture) -> Self {
        let (luma, nominal) = (picture.luma(), f32::from(picture.range().black()));
        let survey = Survey::of(luma.size(), |x, y| Some(luma.row(y)[x]));
        let [darkest, dark, bright] = [0.01, 0.05, 0.95].map(|share| survey.quantile(share));
        let black = nominal + (darkest - nominal) * LIFTED_BLACK;
        Self { black, span: bright - dark, contrast: ((bright - black) / FULL_SPAN).clamp(LEAST_CONTRAST, 1.0) }
    }
}
