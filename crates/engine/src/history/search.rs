//! Finds a moment in time-ordered lists.

use std::hint::select_unpredictable;

use ebbtide_events::{Span, Time};

use super::Act;

const TOGETHER: usize = 32;
/// Moments are mostly recent, so a search first strides back from the end, this many times further each step.
const STRIDE_GROWTH: usize = 8;
const PACE_SETTERS: usize = 160;

/// The acts of each list that come strictly before its cutoff.
///
/// One search waits for memory at every step. These advance together, so the processor waits for them all at once.
pub(crate) fn each_before<'a>(lists: impl Iterator<Item = (&'a [Act], Time)>) -> Vec<&'a [Act]> {
    // All acts before `low` are earlier, and none from `high` on.
    let mut searches: Vec<_> = lists.map(|(acts, cutoff)| (acts, cutoff, 0, acts.len())).collect();
    for searches in searches.chunks_mut(TOGETHER) {
        let (mut stride, mut open) = (1_usize, true);
        while std::mem::take(&mut open) {
            for (acts, cutoff, low, high) in searches.iter_mut().filter(|search| !search.0.is_empty()) {
                // A search that has ended looks at its last earlier act again, or at its first act, and stays put.
                let probe = high.saturating_sub(stride.min((*high - *low).div_ceil(2)).max(1));
                let earlier = acts[probe].time < *cutoff;
                (*low, *high) = select_unpredictable(earlier, (probe + 1, *high), (*low, probe));
                open |= low < high;
            }
            stride = stride.saturating_mul(STRIDE_GROWTH);
        }
    }
    searches.into_iter().map(|(acts, _, low, _)| &acts[..low]).collect()
}

/// The same for one list, when the cutoff is likely to be near its end.
#[inline]
pub(crate) fn recently_before(acts: &[Act], cutoff: Time) -> &[Act] {
    let mut reach = 4;
    while reach < acts.len() && acts[acts.len() - reach].time >= cutoff {
        reach *= 4;
    }
    let far = acts.len().saturating_sub(reach);
    &acts[..far + acts[far..].partition_point(|act| act.time < cutoff)]
}

/// About how many of the acts, which are all before `cutoff`, the last `span` holds. It is judged from the pace of the
/// latest, so it needs no search, and leaves out the oldest few so that one wrong time cannot move it.
#[inline]
pub(crate) fn count_about(acts: &[Act], span: Span, cutoff: Time) -> f32 {
    let counted = ((3 * acts.len() + 1) / 4).min(PACE_SETTERS);
    acts.get(acts.len() - counted).map_or(0.0, |oldest| {
        let spans = (cutoff - oldest.time).micros() as f32 / span.micros() as f32;
        (counted as f32 / spans).min(acts.len() as f32)
    })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::history::{ActKind, PostIx, UserIx};

    #[test]
    fn it_agrees_with_a_search_of_each_list() {
        let mut random = StdRng::seed_from_u64(1);
        let list = |_| {
            let length = random.random_range(0..40_usize).pow(2);
            let mut times = Vec::from_iter((0..length).map(|_| random.random_range(0..300)));
            times.sort_unstable();
            let act = |time| Act::new(ActKind::Write, UserIx(0), PostIx(0), Time::from_micros(time), 0);
            (Vec::from_iter(times.into_iter().map(act)), Time::from_micros(random.random_range(-20..320)))
        };
        let lists = Vec::from_iter((0..500).map(list));
        let found = each_before(lists.iter().map(|(acts, cutoff)| (&acts[..], *cutoff)));
        for ((acts, cutoff), earlier) in lists.iter().zip(found) {
            let expected = acts.partition_point(|act| act.time < *cutoff);
            assert_eq!((earlier.len(), recently_before(acts, *cutoff).len()), (expected, expected));
        }
    }
}
