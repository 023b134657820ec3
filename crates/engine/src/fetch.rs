//! A request reads thousands of scattered records, and would spend most of its time waiting for each in turn.

/// Reads something of many records in one tight loop. The processor then waits for them all at once, and the loop with
/// branches that follows finds them in its cache.
#[inline]
pub(crate) fn fetch(reads: impl Iterator<Item = bool>) {
    std::hint::black_box(reads.fold(false, |any, read| any ^ read));
}
