//! The one path from every reader to the caller.

use std::io::{self, Read};

use ebbtide_events::{Counts, Event, Time, User};
use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::error::{BadRecord, Stop};
use crate::json::CUT_OFF;
use crate::options::{Format, Options};
use crate::parallel::map_in_order;
use crate::parcel::{Parcel, Prepare, Prepared};
use crate::source::{Archive, Block, Meter, Text};
use crate::tally::Tally;

/// The size of the batches that are sent when a file ends.
const CLOSING_BATCH: usize = 4096;

/// What a reader hands to its caller, in the order of the input.
#[derive(Debug)]
pub enum Piece<T = Vec<Event>> {
    /// Valid events, or what they were prepared into; never empty.
    Events(T),
    /// A bad record. Return an error to stop at it, or `Ok` to skip it.
    Invalid(BadRecord),
    /// How far reading has come, in the bytes of the input as stored.
    Progress {
        /// Bytes read so far.
        read: u64,
        /// The size, unless the input is a pipe or a folder.
        total: Option<u64>,
    },
}

/// What a run of records came to.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// Events that come before `events`.
    pub packed: Option<Parcel>,
    pub events: Vec<Event>,
    /// Profiles that come with every post. Only the latest of each user is sent.
    pub profiles: Vec<User>,
    /// Totals that do not say when they were observed.
    pub undated_counts: Vec<Counts>,
    /// A reason for each sound record that has no use.
    pub unused: Vec<&'static str>,
    /// Lines and causes.
    pub invalid: Vec<(u64, String)>,
}

impl Batch {
    /// Adds all that one record gives or, if any of it is invalid, only the cause.
    pub fn record(&mut self, line: u64, translate: impl FnOnce(&mut Self) -> Result<(), String>) {
        let (events, profiles, counts) = (self.events.len(), self.profiles.len(), self.undated_counts.len());
        let valid = |batch: &Self| batch.events[events..].iter().try_for_each(Event::validate);
        if let Err(cause) = translate(self).and_then(|()| valid(self).map_err(|error| error.to_string())) {
            self.events.truncate(events);
            self.profiles.truncate(profiles);
            self.undated_counts.truncate(counts);
            self.invalid.push((line, cause));
        }
    }

    /// Prepares the events so far, while other threads may work too.
    pub fn pack(mut self, prepare: &Prepare) -> Self {
        Self { packed: Parcel::of(std::mem::take(&mut self.events), prepare), ..self }
    }

    pub fn push(&mut self, event: impl Into<Event>) {
        self.events.push(event.into());
    }

    /// Adds a post's likes, reposts and replies, if any is known.
    pub fn counts(&mut self, post: &str, [likes, reposts, replies]: [Option<u64>; 3], observed_at: Option<Time>) {
        let counts =
            || Counts { post: post.to_owned(), time: observed_at.unwrap_or(Time::UNDATED), likes, reposts, replies };
        match (likes.or(reposts).or(replies), observed_at) {
            (None, _) => {}
            (Some(_), Some(_)) => self.events.push(Event::Counts(counts())),
            (Some(_), None) => self.undated_counts.push(counts()),
        }
    }
}

type Deliver<'a> = dyn FnMut(Piece<Prepared>) -> Result<(), Stop> + Send + 'a;

/// Passes batches to the caller, holds back what must wait for the file's end, and keeps the tally.
pub(crate) struct Output<'a> {
    /// The file being read, for messages.
    pub file: String,
    pub options: &'a Options,
    pub tally: Tally,
    pub meter: Meter,
    pub prepare: &'a Prepare<'a>,
    deliver: &'a mut Deliver<'a>,
    profiles: IndexMap<String, User>,
    undated_counts: IndexMap<String, Counts>,
    latest: Time,
}

impl<'a> Output<'a> {
    pub fn new(file: &str, options: &'a Options, prepare: &'a Prepare<'a>, deliver: &'a mut Deliver<'a>) -> Self {
        Self {
            file: file.to_owned(),
            options,
            tally: Tally::default(),
            meter: Meter::default(),
            prepare,
            deliver,
            profiles: IndexMap::new(),
            undated_counts: IndexMap::new(),
            latest: Time::UNDATED,
        }
    }

    pub fn text<'s>(&self, source: impl Read + 's) -> io::Result<Text<'s>> {
        Text::open(source, self.options.encoding.map(|encoding| encoding.0))
    }

    /// Reads a member of an archive. Errors name the member.
    pub fn member<T>(
        &mut self,
        archive: &mut Archive,
        member: &str,
        reader: impl FnOnce(Text, &mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let outer = std::mem::replace(&mut self.file, archive.path().join(member).display().to_string());
        let result = archive.read(member, |source| reader(self.text(source)?, self))?;
        self.file = outer;
        Ok(result)
    }

    /// Translates records in parallel and sends what they give.
    pub fn translate(
        &mut self,
        blocks: impl Iterator<Item = io::Result<Block>>,
        translate: impl Fn(&str, &mut Batch) -> Result<(), String> + Sync,
    ) -> Result<(), Stop> {
        self.translate_then(blocks, |text, batch, _| translate(text, batch), |(), _| {})
    }

    /// As [`Self::translate`], but a record may leave items that `in_order` then sees in the order of the file.
    pub fn translate_then<T>(
        &mut self,
        blocks: impl Iterator<Item = io::Result<Block>>,
        translate: impl Fn(&str, &mut Batch, &mut Vec<T>) -> Result<(), String> + Sync,
        mut in_order: impl FnMut(T, &mut Batch) + Send,
    ) -> Result<(), Stop> {
        let is_capture = [Format::Twitter, Format::Jetstream].map(Format::name).contains(&self.tally.format);
        let prepare = self.prepare;
        let work = |block: Block| {
            let (mut batch, mut items) = (Batch::default(), Vec::new());
            for (line, text) in block.records() {
                batch.record(line, |batch| translate(text?, batch, &mut items));
            }
            if batch
                .invalid
                .pop_if(|(line, cause)| is_capture && cause == CUT_OFF && block.ends_capture_at(*line))
                .is_some()
            {
                batch.unused.push("a last line that was cut off");
            }
            (batch.pack(prepare), items)
        };
        map_in_order(blocks, work, |(mut batch, items)| {
            items.into_iter().for_each(|item| in_order(item, &mut batch));
            self.send(batch)
        })
    }

    pub fn send(&mut self, batch: Batch) -> Result<(), Stop> {
        for (line, cause) in batch.invalid {
            self.tally.invalid += 1;
            (self.deliver)(Piece::Invalid(BadRecord { file: self.file.clone(), line, cause }))?;
        }
        for reason in batch.unused {
            *self.tally.unused.entry(reason).or_default() += 1;
        }
        for profile in batch.profiles {
            if self.profiles.get(&profile.id).is_none_or(|kept| (kept.time, &kept.bio) < (profile.time, &profile.bio)) {
                self.profiles.insert(profile.id.clone(), profile);
            }
        }
        for counts in batch.undated_counts {
            let size = |counts: &Counts| (counts.reposts, counts.likes, counts.replies);
            match self.undated_counts.entry(counts.post.clone()) {
                Entry::Occupied(kept) if size(kept.get()) >= size(&counts) => {}
                entry => drop(entry.insert_entry(counts)),
            }
        }
        self.hand_over(batch.packed)?;
        self.hand_over(Parcel::of(batch.events, self.prepare))?;
        (self.deliver)(Piece::Progress { read: self.meter.read(), total: self.meter.total })
    }

    /// Sends what was held back.
    pub fn finish(&mut self) -> Result<(), Stop> {
        // Totals were fetched after the newest record was made, so no ranking within the file's span may see them.
        let time = self.options.observed_at.unwrap_or(self.latest.next());
        let counts = std::mem::take(&mut self.undated_counts).into_values().map(|counts| Counts { time, ..counts });
        let profiles = std::mem::take(&mut self.profiles).into_values().map(Event::from);
        let mut events = profiles.chain(counts.map(Event::Counts)).filter(|it| it.validate().is_ok()).peekable();
        while events.peek().is_some() {
            self.hand_over(Parcel::of(events.by_ref().take(CLOSING_BATCH).collect(), self.prepare))?;
        }
        Ok(())
    }

    fn hand_over(&mut self, parcel: Option<Parcel>) -> Result<(), Stop> {
        let Some(Parcel { prepared, runs, latest }) = parcel else { return Ok(()) };
        for (kind, count) in runs {
            *self.tally.loaded.entry(kind).or_default() += count as u64;
        }
        self.latest = self.latest.max(latest);
        (self.deliver)(Piece::Events(prepared))
    }
}
