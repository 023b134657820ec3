//! Events that the caller has prepared on the thread that made them. Their type is hidden from the readers.

use std::any::Any;

use ebbtide_events::{Event, Time};

pub(crate) type Prepared = Box<dyn Any + Send>;
pub(crate) type Prepare<'a> = dyn Fn(Vec<Event>) -> Prepared + Sync + 'a;

#[derive(Debug)]
pub(crate) struct Parcel {
    pub prepared: Prepared,
    /// The type and length of each run of events.
    pub runs: Vec<(&'static str, usize)>,
    pub latest: Time,
}

impl Parcel {
    /// `None` if there are no events.
    pub fn of(events: Vec<Event>, prepare: &Prepare) -> Option<Self> {
        let latest = events.iter().map(Event::known_at).max()?;
        let runs = events.chunk_by(|one, next| one.type_name() == next.type_name());
        Some(Self {
            runs: runs.map(|run| (run[0].type_name(), run.len())).collect(),
            latest,
            prepared: prepare(events),
        })
    }
}
