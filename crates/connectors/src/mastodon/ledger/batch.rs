//! Compares statuses with the ledger's records, and gathers the differences for one commit.

use std::collections::HashMap;

use ebbtide_events::{Event, Post, Time, User, Verb};
use ebbtide_formats::mastodon_status::{Account, Observer, Status, estimated};
use xxhash_rust::xxh3::xxh3_64;

use super::{Boost, Entry, HORIZON, Profile, Route, Uri, Watched};
use crate::mastodon::error::Result;
use crate::mastodon::records::Records;
use crate::{Change, mastodon};

/// Events and changes that are not committed yet. Its maps lie over the stored records.
pub(super) struct Batch<'a> {
    records: &'a Records,
    owner: &'a mastodon::Account,
    asked: Time,
    now: Time,
    events: Vec<Event>,
    changes: Vec<Change>,
    entries: HashMap<String, Entry>,
    uris: HashMap<String, String>,
    profiles: HashMap<String, u64>,
    watched: HashMap<String, Watched>,
}

impl<'a> Batch<'a> {
    pub fn new(records: &'a Records, owner: &'a mastodon::Account, asked: Time) -> Self {
        let (events, changes, entries, uris, profiles, watched) = Default::default();
        Self { records, owner, asked, now: Time::now(), events, changes, entries, uris, profiles, watched }
    }

    /// Takes in a status, and says whether it brought a delivery or an engagement.
    pub fn status(&mut self, status: &Status, route: Route) -> Result<bool> {
        let original = status.original();
        if self.owner.may_be_direct(status) {
            return Ok(false);
        }
        // A ranked page has no place for a folded post, so a filter that warns hides too. An edit of a stored post
        // still goes in, for the muted words to catch.
        let filtered = status.filter_actions(self.now).any(|action| action != "blur");
        if filtered && self.entry(&original.uri)?.is_none() {
            return Ok(false);
        }
        let route = if filtered { Route::Elsewhere } else { route };
        if let Some(quoted) = original.quoted().filter(|quoted| !self.owner.may_be_direct(quoted)) {
            let entry = self.post(quoted)?;
            self.keep(quoted, entry)?;
        }
        let mut entry = self.post(original)?;
        let is_first_sight = self.entry(&original.uri)?.is_none();
        let delivered = match status.reblog {
            Some(_) => self.boost(status, route, &mut entry)?,
            None => self.deliver(status, route, &mut entry.delivered),
        };
        let engaged = self.engagements(original, is_first_sight, &mut entry);
        self.keep(original, entry)?;
        Ok(delivered || engaged)
    }

    /// Takes in a profile. The first version holds from `since`, and a changed one from now.
    pub fn profile(&mut self, account: &Account, since: Time) -> Result<()> {
        let undated = account.profile(Some(&self.owner.domain), Time::UNDATED);
        let (id, digest) = (undated.id.clone(), digest(undated.clone().into()));
        let known = match self.profiles.insert(id.clone(), digest) {
            // Within a page, the first sight of a profile is as fresh as any.
            Some(_) => return Ok(()),
            None => self.records.get::<Profile>(&id)?,
        };
        if known.as_ref().is_none_or(|known| known.0 != digest) {
            self.events.push(User { time: if known.is_some() { self.now } else { since }, ..undated }.into());
            self.changes.push(self.records.put(&id, &Profile(digest)).about_user(id));
        }
        Ok(())
    }

    /// Records an engagement whose event the caller writes.
    pub fn action(&mut self, post: &str, verb: Verb, undo: bool, settles: Time) -> Result<()> {
        let mut entry = self.entry(post)?.unwrap_or_default();
        entry.set_engaged(verb, !undo);
        entry.settles = settles;
        if verb == Verb::Repost {
            entry.boosted_here = !undo;
        }
        self.changes.push(self.records.put(post, &entry).about_post(post));
        Ok(())
    }

    /// Commits, and gives the recent posts that were looked at.
    pub async fn commit(mut self, changes: Vec<Change>) -> Result<HashMap<String, Watched>> {
        self.changes.extend(changes);
        self.records.commit(self.events, self.changes).await?;
        Ok(self.watched)
    }

    /// Takes in a post's author, content and counts, and gives its entry for the caller to [keep](Self::keep).
    fn post(&mut self, status: &Status) -> Result<Entry> {
        let written = status.created_at.min(self.now);
        self.profile(&status.account, written)?;
        let mut entry = self.entry(&status.uri)?.unwrap_or_default();
        if entry.id.is_empty() {
            (entry.written, entry.surfaced) = (written, written);
        }
        let uri_of = |id: &str| self.uris.get(id).cloned().or_else(|| Some(self.records.get::<Uri>(id).ok()??.0));
        let observer = Observer { domain: Some(&self.owner.domain), uri_of: Some(&uri_of), ..Observer::default() };
        let post = Post { time: entry.written, ..status.post(&observer) };
        // Addresses of media change as the server caches them, and a parent may turn up late. Neither is an edit.
        let version = digest(Post { media: Vec::new(), reply_to: None, ..post.clone() }.into());
        if std::mem::replace(&mut entry.version, version) != version {
            self.events.push(post.into());
        }
        if entry.id != status.id.0 {
            entry.id.clone_from(&status.id.0);
            self.uris.insert(entry.id.clone(), status.uri.clone());
            let uri = self.records.put(&entry.id, &Uri(status.uri.clone()));
            self.changes.push(uri.about_post(&status.uri).dated(written));
        }
        if let Some(counts) = status.counts(self.now) {
            let totals = [counts.likes, counts.reposts, counts.replies];
            if std::mem::replace(&mut entry.counts, totals) != totals {
                self.events.push(Event::Counts(counts));
            }
        }
        Ok(entry)
    }

    fn boost(&mut self, status: &Status, route: Route, entry: &mut Entry) -> Result<bool> {
        let (by, post) = (status.account.user_id(Some(&self.owner.domain)), &status.original().uri);
        // On snac, boosts of one post share an id.
        let known = self.records.get::<Boost>(&status.id.0)?.filter(|known| known.by == by);
        let time = status.created_at.min(self.now);
        let mut boost = known.clone().unwrap_or(Boost { post: post.clone(), time, by, delivered: false });
        if known.is_none() {
            self.profile(&status.account, time)?;
            entry.surfaced = entry.surfaced.max(time);
            let own = boost.by == self.records.reader;
            if !(own && entry.boosted_here) {
                self.events.push(Event::action(Verb::Repost, &boost.by, post, time));
                entry.engaged.extend(own.then_some(Verb::Repost));
            }
        }
        let delivered = self.deliver(status, route, &mut boost.delivered);
        if known.as_ref() != Some(&boost) {
            self.changes.push(self.records.put(&status.id.0, &boost).about_user(&boost.by).dated(time));
        }
        Ok(delivered)
    }

    fn deliver(&mut self, status: &Status, route: Route, delivered: &mut bool) -> bool {
        if route != Route::Home || std::mem::replace(delivered, true) {
            return false;
        }
        let (reader, time) = (&self.records.reader, status.created_at.min(self.now));
        if status.account.user_id(Some(&self.owner.domain)) != *reader {
            self.events.push(Event::action(Verb::Deliver, reader, &status.original().uri, time));
        }
        true
    }

    /// Follows the reader's favourites, boosts and bookmarks, whose times Mastodon does not give.
    fn engagements(&mut self, status: &Status, is_first_sight: bool, entry: &mut Entry) -> bool {
        if self.asked < entry.settles {
            return false;
        }
        let time = if is_first_sight { entry.written } else { self.now };
        let changes: Vec<_> = status.viewer_flags().filter(|&(verb, done)| entry.set_engaged(verb, done)).collect();
        for &(verb, done) in &changes {
            let action = estimated(verb, &self.records.reader, &status.uri, if done { time } else { self.now });
            self.events.push(if done { action } else { action.undone() });
            entry.settles = self.now;
        }
        changes.iter().any(|&(_, done)| done)
    }

    fn entry(&self, uri: &str) -> Result<Option<Entry>> {
        self.entries.get(uri).map_or_else(|| self.records.get(uri), |entry| Ok(Some(entry.clone())))
    }

    fn keep(&mut self, status: &Status, entry: Entry) -> Result<()> {
        let (uri, earlier) = (&status.uri, self.entry(&status.uri)?);
        if entry.surfaced > self.now - HORIZON {
            let author = status.account.user_id(Some(&self.owner.domain));
            let watched = Watched { id: entry.id.clone(), author, surfaced: entry.surfaced, checked: self.asked };
            if earlier.as_ref().is_none_or(|earlier| (&earlier.id, earlier.surfaced) != (&entry.id, entry.surfaced)) {
                self.changes.push(self.records.put(uri, &watched).about_post(uri));
            }
            self.watched.insert(uri.clone(), watched);
        }
        if earlier.as_ref() != Some(&entry) {
            self.changes.push(self.records.put(uri, &entry).about_post(uri).dated(entry.written));
            self.entries.insert(uri.clone(), entry);
        }
        Ok(())
    }
}

impl Entry {
    /// Says whether this is a change.
    fn set_engaged(&mut self, verb: Verb, done: bool) -> bool {
        if done { self.engaged.insert(verb) } else { self.engaged.remove(&verb) }
    }
}

fn digest(event: Event) -> u64 {
    xxh3_64(event.to_json().as_bytes())
}
