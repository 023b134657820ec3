//! A running program's memory, as Linux's `/proc` tells it. The peak that `wait4` reports includes the parent's.

use std::time::Duration;
use std::{fs, thread};

/// The most that was ever resident, mapped files included.
pub const PEAK: &str = "VmHWM:";
/// What is resident now and backed by no file.
pub const HEAP: &str = "RssAnon:";

/// `None` once the program has ended.
pub fn megabytes(process: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?.trim_end_matches("kB").trim();
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Watches a program until it ends.
pub fn final_peak(process: u32) -> f64 {
    let readings = std::iter::from_fn(|| megabytes(process, PEAK));
    readings.inspect(|_| thread::sleep(Duration::from_millis(2))).last().unwrap_or(0.0)
}
