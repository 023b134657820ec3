//! Turns one row into events.

use ebbtide_events::{Action, Delete, Event, Forget, Lifespan, Media, Post, Relation, Time, User, WordChoice};

use super::cells::{self, Fault, Row, excerpt, expected};
use super::clock::Clock;
use super::layout::Columns;
use super::schema::{Field, Kind};
use crate::json::filled;
use crate::output::Batch;

pub(super) struct Record<'a> {
    pub row: &'a Row<'a>,
    pub columns: &'a Columns,
    pub header: &'a [String],
    pub clock: &'a Clock,
}

impl Record<'_> {
    pub fn translate(&self, kind: Kind, undone: bool, batch: &mut Batch) -> Result<(), Fault> {
        let time = match self.columns[Field::Time as usize] {
            Some(_) => self.time(Field::Time)?.ok_or_else(|| self.lacks(Field::Time))?,
            None => Time::UNDATED,
        };
        let undo = undone || self.flag(Field::Undo)?;
        // Apps often mark a row as deleted and keep it.
        match (kind, self.time(Field::DeletedAt)?) {
            (_, None) => self.add(kind, time, undo, batch),
            (Kind::Post, Some(time)) => {
                batch.push(Event::Delete(Delete { post: self.id(Field::Id)?, time }));
                Ok(())
            }
            (_, Some(deleted_at)) => {
                self.add(kind, time, undo, batch)?;
                self.add(kind, deleted_at.max(time.next()), true, batch)
            }
        }
    }

    fn add(&self, kind: Kind, time: Time, undo: bool, batch: &mut Batch) -> Result<(), Fault> {
        let word = || self.need(Field::Word, |cell| Ok::<_, String>(cell.to_owned()));
        let event = match kind {
            Kind::User => self.user(time)?.into(),
            Kind::Post => return self.post(time, batch),
            Kind::Action(verb) => {
                let time_estimated = verb.is_engagement() && self.flag(Field::TimeEstimated)?;
                Event::Action(Action {
                    verb,
                    user: self.id(Field::User)?,
                    post: self.id(Field::Post)?,
                    time,
                    undo,
                    time_estimated,
                })
            }
            Kind::Relation(tie) => Event::Relation(Relation {
                tie,
                user: self.id(Field::User)?,
                target: self.id(Field::Target)?,
                time,
                undo,
            }),
            Kind::Word(usage) => {
                Event::Word(WordChoice { usage, user: self.id(Field::User)?, word: word()?, time, undo })
            }
            Kind::Lifespan => {
                let number = |cell: &str| cell.parse().map_err(|_| expected("a number like 1.5", cell));
                let hours = if undo { 0.0 } else { self.need(Field::Hours, number)? };
                Event::Lifespan(Lifespan { user: self.id(Field::User)?, word: word()?, hours, time, undo })
            }
            Kind::Counts => return self.counts(&self.id(Field::Post)?, Some(time), batch),
            Kind::Delete => Event::Delete(Delete { post: self.id(Field::Post)?, time }),
            Kind::Forget => Event::Forget(Forget { user: self.id(Field::User)?, time }),
        };
        batch.push(event);
        Ok(())
    }

    fn user(&self, time: Time) -> Result<User, Fault> {
        Ok(User {
            id: self.id(Field::Id)?,
            time,
            handle: self.value(Field::Handle).map(|handle| handle.trim_start_matches('@').to_owned()),
            name: self.text(Field::Name),
            bio: self.text(Field::Bio),
            tags: self.list(Field::Tags).map(str::to_owned).collect(),
            ..User::default()
        })
    }

    fn post(&self, time: Time, batch: &mut Batch) -> Result<(), Fault> {
        let audience = self.value(Field::Audience).map(str::to_lowercase).filter(|audience| audience != "public");
        if audience.as_deref() == Some("direct") {
            batch.unused.push("direct messages");
            return Ok(());
        }
        let mentions = self.list(Field::Mentions).flat_map(str::split_whitespace).map(cells::id);
        let post = Post {
            id: self.id(Field::Id)?,
            author: self.id(Field::Author)?,
            time,
            text: self.text(Field::Text).unwrap_or_default(),
            seen_at: self.time(Field::SeenAt)?,
            mentions: mentions.map(|id| id.map(str::to_owned)).collect::<Result<_, _>>()?,
            reply_to: self.may(Field::ReplyTo, cells::id)?.map(str::to_owned),
            quote_of: self.may(Field::QuoteOf, cells::id)?.map(str::to_owned),
            warning: self.value(Field::Warning).map(str::to_owned),
            lang: self.value(Field::Lang).map(str::to_owned),
            url: self.value(Field::Url).map(str::to_owned),
            edited_at: self.time(Field::EditedAt)?,
            media: self.list(Field::Media).map(|url| Media { url: Some(url.to_owned()), ..Media::default() }).collect(),
            audience,
            labels: Vec::new(),
        };
        self.counts(&post.id, None, batch)?;
        batch.push(post);
        Ok(())
    }

    fn counts(&self, post: &str, observed_at: Option<Time>, batch: &mut Batch) -> Result<(), Fault> {
        let [likes, reposts, replies] =
            [Field::Likes, Field::Reposts, Field::Replies].map(|it| self.may(it, cells::count));
        batch.counts(post, [likes?, reposts?, replies?], observed_at);
        Ok(())
    }

    #[inline(always)]
    fn value(&self, field: Field) -> Option<&str> {
        self.row.value(self.columns[field as usize])
    }

    /// Prose, in which `NA` or `null` may be what the author wrote.
    fn text(&self, field: Field) -> Option<String> {
        let text = self.row.text(self.columns[field as usize]).trim();
        filled(text.replace("\r\n", "\n")).filter(|text| text != "\\N" && text != "NULL")
    }

    fn list(&self, field: Field) -> impl Iterator<Item = &str> {
        cells::list(self.value(field).unwrap_or_default())
    }

    #[inline(always)]
    fn flag(&self, field: Field) -> Result<bool, Fault> {
        Ok(self.may(field, cells::flag)?.unwrap_or(false))
    }

    #[inline(always)]
    fn id(&self, field: Field) -> Result<String, Fault> {
        Ok(match self.row.whole(self.columns[field as usize]) {
            Some(number) => number.to_string(),
            None => self.need(field, cells::id)?.to_owned(),
        })
    }

    #[inline(always)]
    fn time(&self, field: Field) -> Result<Option<Time>, Fault> {
        let column = self.columns[field as usize];
        let stamped = self.row.time(column).and_then(|time| self.clock.place(time));
        match stamped.or_else(|| Clock::unix(self.row.whole(column)?)) {
            Some(time) => Ok(Some(time)),
            None => self.may(field, |cell| self.clock.read(cell)),
        }
    }

    #[inline(always)]
    fn may<'r, T, E: Into<Fault>>(
        &'r self,
        field: Field,
        read: impl FnOnce(&'r str) -> Result<T, E>,
    ) -> Result<Option<T>, Fault> {
        let Some(cell) = self.value(field) else { return Ok(None) };
        read(cell).map(Some).map_err(|fault| self.in_column(field, fault.into()))
    }

    #[inline(always)]
    fn need<'r, T, E: Into<Fault>>(
        &'r self,
        field: Field,
        read: impl FnOnce(&'r str) -> Result<T, E>,
    ) -> Result<T, Fault> {
        self.may(field, read)?.ok_or_else(|| self.lacks(field))
    }

    #[cold]
    fn lacks(&self, field: Field) -> Fault {
        self.in_column(field, "the cell has no value".to_owned().into())
    }

    #[cold]
    fn in_column(&self, field: Field, fault: Fault) -> Fault {
        let name = self.columns[field as usize].map_or(field.name(), |column| &self.header[column]);
        Fault { cause: format!("`{}`: {}", excerpt(name, 80), fault.cause), ..fault }
    }
}
