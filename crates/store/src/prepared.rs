//! The part of an import's work that any number of threads can do at once.

use std::ops::RangeInclusive;

use ebbtide_events::{Event, Time};

use crate::block::Mark;
use crate::codec::{self, Fingerprint};
use crate::error::StoreError;
use crate::log::Store;
use crate::repeats::Group;

const USUAL_EVENT_BYTES: usize = 48;

/// Events that are ready for [`Import::add_prepared`](crate::Import::add_prepared).
pub struct Prepared {
    /// Their records, end to end.
    pub(crate) bytes: Vec<u8>,
    pub(crate) items: Vec<Item>,
    /// The span of their times, unless there are none.
    pub(crate) times: Option<RangeInclusive<Time>>,
    /// How many were turned away, since they were deleted or forgotten before.
    pub(crate) erased: u64,
    /// The last erasure that they were checked against.
    pub(crate) checked: i64,
}

pub(crate) struct Item {
    /// Where its record ends.
    pub end: usize,
    pub mark: Mark,
    pub group: Group,
    pub fingerprint: Fingerprint,
}

impl Store {
    /// Makes `events` ready for an import into this store.
    pub fn prepare(&self, mut events: Vec<Event>) -> Result<Prepared, StoreError> {
        let offered = events.len();
        let checked = self.database.read(|view| {
            let erased = self.erased(view)?;
            erased.clean(&mut events);
            Ok(erased.last)
        })?;
        let mut bytes = Vec::with_capacity(events.len() * USUAL_EVENT_BYTES);
        let encode = |event| {
            codec::encode(event, &mut bytes);
            Item { end: bytes.len(), mark: Mark::of(event), group: Group::of(event), fingerprint: 0 }
        };
        let mut items: Vec<Item> = events.iter().map(encode).collect();
        // In a loop of their own, the hashes wait for no write.
        for (item, record) in items.iter_mut().zip(codec::records(&bytes)) {
            item.fingerprint = codec::fingerprint(record);
        }
        let times = || items.iter().map(|item| item.mark.time);
        let times = times().min().zip(times().max()).map(|(first, last)| first..=last);
        Ok(Prepared { bytes, items, times, erased: (offered - events.len()) as u64, checked })
    }
}
