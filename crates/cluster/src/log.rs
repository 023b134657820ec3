//! The stream: publishing updates to it, and applying them to a store in its order.
//!
//! Messages are fetched by number from the stream's leader. There is no consumer whose state could be lost or stale.

use std::time::Duration;

use async_nats::jetstream::Context;
use async_nats::jetstream::stream::{self, RawMessageErrorKind, Stream};
use bytes::Bytes;
use ebbtide_store::{Replica, StoreError};
use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use crate::nats::{ANSWER_TIME, Nats, Result, failed, patiently, wait};

const STREAM: &str = "ebbtide-log";
const SUBJECT: &str = "ebbtide.log";
/// Half of the largest message that NATS takes by default.
const PART_BYTES: usize = 512 << 10;
/// How many messages are fetched together and applied in one transaction.
const AT_ONCE: u64 = 16;
/// Nobody answers during an election, and every page waits for the first question after it.
const PROBE_TIME: Duration = Duration::from_millis(500);
const PLACE: &str = "place";

#[derive(Serialize, Deserialize)]
enum Message {
    Update(Bytes),
    /// A piece of a large update, which means nothing by itself.
    Part(Bytes),
    /// The update that these parts make up, so that it takes effect all at once.
    Whole(Vec<u64>),
    /// All before this may be purged. It voids a later `Whole` that has parts before it.
    Cut,
    /// Only its number matters.
    Nothing,
}

/// How far a store has followed the stream.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    pub applied: u64,
    pub last_cut: u64,
}

impl Place {
    pub fn at(cut: u64) -> Self {
        Self { applied: cut, last_cut: cut }
    }

    pub fn of(replica: Replica<'_>) -> Result<Self> {
        Ok(replica.note(PLACE)?.and_then(|note| serde_json::from_str(&note).ok()).unwrap_or_default())
    }

    /// Moves a store here, with the updates on the way.
    pub fn reach(self, replica: Replica<'_>, updates: &[Bytes]) -> Result<()> {
        replica.apply(updates, PLACE, &serde_json::json!(self).to_string())
    }
}

/// Where an update landed.
pub(crate) struct Published {
    pub first: u64,
    pub last: u64,
}

pub(crate) struct Log {
    jetstream: Context,
    stream: Stream<()>,
    /// The server that is known to have applied all that earlier leaders acknowledged.
    proven_leader: Mutex<Option<String>>,
}

impl Log {
    pub fn open(nats: &Nats) -> Result<Self> {
        let jetstream = nats.jetstream(ANSWER_TIME);
        let (name, subjects) = (STREAM.into(), vec![SUBJECT.into()]);
        let config = stream::Config { name, subjects, num_replicas: nats.replicas, ..Default::default() };
        wait(jetstream.get_or_create_stream(config)).map_err(failed)?;
        let stream = wait(jetstream.get_stream_no_info(STREAM)).map_err(failed)?;
        Ok(Self { jetstream, stream, proven_leader: Mutex::default() })
    }

    /// An answer that is lost makes this publish twice, which changes nothing.
    pub fn publish(&self, update: &[u8]) -> Result<Published> {
        let send = |message: Message| patiently(|| self.send(&message));
        if update.len() <= PART_BYTES {
            return send(Message::Update(Bytes::copy_from_slice(update))).map(|last| Published { first: last, last });
        }
        let parts = update.chunks(PART_BYTES).map(|part| send(Message::Part(Bytes::copy_from_slice(part))));
        let parts: Vec<u64> = parts.collect::<Result<_>>()?;
        Ok(Published { first: parts[0], last: send(Message::Whole(parts))? })
    }

    pub fn cut(&self) -> Result<u64> {
        self.send(&Message::Cut)
    }

    pub fn purge_before(&self, cut: u64) -> Result<()> {
        wait(self.stream.purge().sequence(cut)).map(drop).map_err(failed)
    }

    pub fn state(&self) -> Result<stream::State> {
        Ok(wait(self.stream.get_info()).map_err(failed)?.state)
    }

    /// A number that no message acknowledged so far exceeds. `applied` is the last one that the caller has.
    pub fn end(&self, applied: u64) -> Result<u64> {
        let info =
            wait(async { timeout(PROBE_TIME, self.stream.get_info()).await }).map_err(failed)?.map_err(failed)?;
        let leader = info.cluster.map_or(Some(String::new()), |cluster| cluster.leader);
        if leader.is_some() && *self.proven_leader.lock() == leader && info.state.last_sequence >= applied {
            return Ok(info.state.last_sequence);
        }
        // A new leader answers before it has caught up, but it cannot number a message before then.
        let end = self.send(&Message::Nothing)?;
        *self.proven_leader.lock() = leader;
        Ok(end)
    }

    /// Applies the messages up to `end`. Returns false if one that it needs has been purged.
    pub fn follow(&self, replica: Replica<'_>, end: u64) -> Result<bool> {
        let mut place = Place::of(replica)?;
        while place.applied < end {
            let Some(messages) = self.fetch(place.applied + 1..=end.min(place.applied + AT_ONCE))? else {
                return Ok(false);
            };
            let mut updates = Vec::new();
            for message in messages {
                place.applied += 1;
                match message {
                    Message::Update(update) => updates.push(update),
                    Message::Whole(parts) if parts.iter().all(|&part| part > place.last_cut) => {
                        let Some(parts) = self.fetch(parts)? else { return Ok(false) };
                        updates.push(joined(parts));
                    }
                    Message::Cut => place.last_cut = place.applied,
                    Message::Whole(_) | Message::Part(_) | Message::Nothing => {}
                }
            }
            place.reach(replica, &updates)?;
        }
        Ok(true)
    }

    fn send(&self, message: &Message) -> Result<u64> {
        let payload = Bytes::from(postcard::to_stdvec(message).expect("a message is plain data"));
        let acknowledged = wait(async { self.jetstream.publish(SUBJECT, payload).await?.await });
        Ok(acknowledged.map_err(failed)?.sequence)
    }

    fn fetch(&self, numbers: impl IntoIterator<Item = u64>) -> Result<Option<Vec<Message>>> {
        let requests = futures_util::stream::iter(numbers).map(|number| self.stream.get_raw_message(number));
        let stored: Vec<_> = match wait(requests.buffered(AT_ONCE as usize).try_collect()) {
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => return Ok(None),
            outcome => outcome.map_err(failed)?,
        };
        let unreadable = |number| {
            StoreError::Cluster(format!("message {number} of the stream {STREAM} is not from this version of Ebbtide"))
        };
        stored
            .iter()
            .map(|raw| postcard::from_bytes(&raw.payload).map(Some).map_err(|_| unreadable(raw.sequence)))
            .collect()
    }
}

fn joined(parts: Vec<Message>) -> Bytes {
    let parts = parts.into_iter().filter_map(|part| if let Message::Part(bytes) = part { Some(bytes) } else { None });
    parts.collect::<Vec<_>>().concat().into()
}
