//! The threads and the SIMD level that kernels run on. Neither changes a result.

use std::sync::Arc;

use fearless_simd::{Level, Simd};
use rayon::iter::{ParallelBridge, ParallelIterator};

/// Rows in the band of a picture that one worker takes at a time. Even, so that no two bands share a chroma row.
pub const BAND_ROWS: usize = 32;

/// A handle on a pool of threads; clones share it.
#[derive(Clone, Debug)]
pub struct Workers {
    pool: Option<Arc<rayon::ThreadPool>>,
    level: Level,
}

impl Default for Workers {
    /// The calling thread alone, at the best level of this CPU.
    fn default() -> Self {
        Self { pool: None, level: best_level() }
    }
}

impl Workers {
    /// A pool of `threads` threads. With one, work stays on the calling thread.
    pub fn new(threads: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("band-{index}"));
        let pool = (threads > 1).then(|| builder.build()).transpose()?;
        Ok(Self { pool: pool.map(Arc::new), ..Self::default() })
    }

    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    /// Runs `work` on each band, in any order.
    pub fn for_each<T: Send>(&self, bands: impl Iterator<Item = T> + Send, work: impl Fn(T) + Send + Sync) {
        match &self.pool {
            Some(pool) => pool.install(|| bands.par_bridge().for_each(work)),
            None => bands.for_each(work),
        }
    }

    /// Runs `work` on each row, handing them out in bands.
    pub fn for_each_row<T: Send>(&self, mut rows: impl Iterator<Item = T> + Send, work: impl Fn(T) + Send + Sync) {
        if self.pool.is_none() {
            return rows.for_each(work);
        }
        let bands = std::iter::from_fn(|| {
            let band: [Option<T>; BAND_ROWS] = std::array::from_fn(|_| rows.next());
            band[0].is_some().then_some(band)
        });
        self.for_each(bands, |band| band.into_iter().flatten().for_each(&work));
    }
}

#[expect(clippy::disallowed_methods, reason = "the one place that asks the CPU")]
fn best_level() -> Level {
    Level::new()
}

/// Every SIMD level of this CPU with its name, lowest first.
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    let best = best_level();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("sse2", best.as_sse2().map(Simd::level)),
        ("sse4.2", best.as_sse4_2().map(Simd::level)),
        ("avx2", best.as_avx2().map(Simd::level)),
        ("avx512", best.as_avx512().map(Simd::level)),
    ];
    #[cfg(target_arch = "aarch64")]
    let levels = [("neon", best.as_neon().map(Simd::level))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let levels = [("scalar", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}
