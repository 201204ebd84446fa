//! The tables `[history]` and `[clips]`: how much is kept.

use std::time::Duration;

use super::error::Result;
use super::table::Table;

const HISTORY_KEYS: &[&str] = &["enabled", "max_days", "max_megabytes"];
const CLIPS_KEYS: &[&str] = &["max_days", "max_megabytes", "max_seconds", "pre_roll_megabytes"];
pub(super) const KEYS: [&[&str]; 2] = [HISTORY_KEYS, CLIPS_KEYS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HistorySettings {
    pub enabled: bool,
    pub max_days: usize,
    pub max_megabytes: usize,
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self { enabled: true, max_days: 30, max_megabytes: 500 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClipLimits {
    pub max_days: usize,
    /// Of all cameras' clips together.
    pub max_megabytes: usize,
    /// Of one clip.
    pub max_length: Duration,
    /// How much video each camera may hold in memory for the start of its next clip.
    pub pre_roll_bytes: usize,
}

impl Default for ClipLimits {
    fn default() -> Self {
        Self { max_days: 14, max_megabytes: 5000, max_length: Duration::from_secs(300), pre_roll_bytes: 32_000_000 }
    }
}

pub(super) fn history(root: &Table) -> Result<HistorySettings> {
    let (table, usual) = (root.table("history", HISTORY_KEYS)?, HistorySettings::default());
    Ok(HistorySettings {
        enabled: table.flag("enabled")?.unwrap_or(usual.enabled),
        max_days: table.whole("max_days", 1..=3650)?.unwrap_or(usual.max_days),
        max_megabytes: table.whole("max_megabytes", 1..=1_000_000)?.unwrap_or(usual.max_megabytes),
    })
}

pub(super) fn clips(root: &Table) -> Result<ClipLimits> {
    let (table, usual) = (root.table("clips", CLIPS_KEYS)?, ClipLimits::default());
    let pre_roll = table.whole("pre_roll_megabytes", 1..=1000)?;
    Ok(ClipLimits {
        max_days: table.whole("max_days", 1..=3650)?.unwrap_or(usual.max_days),
        max_megabytes: table.whole("max_megabytes", 1..=100_000_000)?.unwrap_or(usual.max_megabytes),
        max_length: table.seconds("max_seconds", 1.0..=86_400.0)?.unwrap_or(usual.max_length),
        pre_roll_bytes: pre_roll.map_or(usual.pre_roll_bytes, |megabytes| megabytes * 1_000_000),
    })
}
