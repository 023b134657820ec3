//! Finds the events that an import has met before.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use ebbtide_events::{Event, Span, Time};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::codec::Fingerprint;

/// How far out of order a file may be and still need no memory of what lies behind it.
const SLACK: Span = Span::DAY;
const UNDATED_SETS: u64 = 1024;

/// Only events of one group can be equal, which keeps the set that is in use small.
#[derive(Clone, Copy)]
pub(crate) enum Group {
    Hour(Time),
    /// Follow lists give one time to all, but run follower by follower.
    Undated(u64),
}

/// Fingerprints by the group of their events.
///
/// A file in order of time never comes back to an hour. So one small set serves each hour in turn, and what it held is
/// put by as a plain list, which becomes a set of its own only if the file does come back.
#[derive(Default)]
pub(crate) struct Repeats {
    /// The last hour that the file entered for the first time.
    hour: Time,
    current: FxHashSet<Fingerprint>,
    past: FxHashMap<Time, Past>,
    forgotten: Forgotten,
    undated: FxHashMap<u64, FxHashSet<Fingerprint>>,
}

#[derive(Default)]
enum Forgotten {
    #[default]
    Nothing,
    /// Some of the hours from the first to the second.
    Within(Time, Time),
    /// The file is in no order, so all is kept from now on.
    Recalled,
}

enum Past {
    Left(Box<[Fingerprint]>),
    Revisited(FxHashSet<Fingerprint>),
}

impl Group {
    pub fn of(event: &Event) -> Self {
        match event {
            Event::Relation(relation) if relation.time == Time::UNDATED => {
                Self::Undated(FxBuildHasher.hash_one(&relation.user) % UNDATED_SETS)
            }
            _ => Self::Hour(event.time().floor(Span::HOUR)),
        }
    }
}

impl Repeats {
    /// Notes an event, and tells whether it is the first of its kind.
    #[inline]
    pub fn is_first(&mut self, group: Group, fingerprint: Fingerprint) -> bool {
        let hour = match group {
            Group::Hour(hour) => hour,
            Group::Undated(set) => return self.undated.entry(set).or_default().insert(fingerprint),
        };
        if hour != self.hour {
            match self.past.get_mut(&hour) {
                Some(past) => return past.insert(fingerprint),
                None => self.enter(hour),
            }
        }
        self.current.insert(fingerprint)
    }

    /// Moves on to events of these `times`, and forgets hours far from them. Returns true, once at most, if the file has
    /// come back to what was forgotten: the caller must from then on check all earlier events by other means.
    pub fn move_to(&mut self, times: &RangeInclusive<Time>) -> bool {
        let (first, last) = (times.start().floor(Span::HOUR), *times.end());
        match self.forgotten {
            Forgotten::Recalled => return false,
            Forgotten::Within(from, to) if from <= last && first <= to => {
                self.forgotten = Forgotten::Recalled;
                return true;
            }
            _ => {}
        }
        for (hour, _) in self.past.extract_if(|hour, _| !(first - SLACK..=last + SLACK).contains(hour)) {
            self.forgotten = match self.forgotten {
                Forgotten::Within(from, to) => Forgotten::Within(from.min(hour), to.max(hour)),
                _ => Forgotten::Within(hour, hour),
            };
        }
        false
    }

    fn enter(&mut self, hour: Time) {
        let left: Box<[Fingerprint]> = self.current.drain().collect();
        // Emptying a set costs its capacity, which one crowded hour must not impose on all that follow.
        self.current.shrink_to(2 * left.len());
        let hour_left = std::mem::replace(&mut self.hour, hour);
        if !left.is_empty() {
            self.past.insert(hour_left, Past::Left(left));
        }
    }
}

impl Past {
    fn insert(&mut self, fingerprint: Fingerprint) -> bool {
        match self {
            Self::Revisited(set) => set.insert(fingerprint),
            Self::Left(list) => {
                *self = Self::Revisited(list.iter().copied().collect());
                self.insert(fingerprint)
            }
        }
    }
}
