//! Removes old posts and the actions on them.
//!
//! Each post is judged alone against the caller's clock, so a wrong time costs at most the event that carries it.

use ebbtide_events::{Action, Counts, Event, Span, Time};
use rustc_hash::FxHashMap;

use crate::block::Entry;
use crate::codec::{Fingerprint, fingerprint};
use crate::database::Durable;
use crate::error::{Result, StoreError};
use crate::log::Store;
use crate::records;

impl Store {
    /// Removes the posts that became known more than `keep` before `now`, with their actions, counts and dated
    /// records. Profiles, follows, mutes, blocks and settings stay. This reads the whole log twice.
    pub fn expire(&self, keep: Span, now: Time) -> Result<(), StoreError> {
        let _alone = self.upkeep.exclusive()?;
        let horizon = now - keep;
        // An event dated in the future would stay for ever, so it ages from its arrival.
        let is_recent = |entry: &Entry, event: &Event| match event.known_at() {
            time if time > now + Span::DAY => entry.stored_at >= horizon,
            time => time >= horizon,
        };
        let recent_posts = self.judge_posts(is_recent)?;
        self.sweep(|entry, event| match post_of(event) {
            Some(post) => recent_posts.get(&post).copied().unwrap_or_else(|| is_recent(entry, event)),
            None => true,
        })?;
        self.database.write(Durable::Now, |connection| records::expire(connection, horizon))?;
        self.finish_removal()
    }

    /// For each post, whether any version of it is recent.
    fn judge_posts(&self, is_recent: impl Fn(&Entry, &Event) -> bool) -> Result<FxHashMap<Fingerprint, bool>> {
        let mut posts = FxHashMap::default();
        for entry in self.database.read(Entry::all)? {
            for event in self.database.read(|view| entry.events(view))? {
                if let Event::Post(post) = &event {
                    *posts.entry(fingerprint(post.id.as_bytes())).or_default() |= is_recent(&entry, &event);
                }
            }
        }
        Ok(posts)
    }
}

/// The post whose fate `event` shares. A delete shares none: it must live until a scrub has recorded it.
fn post_of(event: &Event) -> Option<Fingerprint> {
    match event {
        Event::Post(post) => Some(fingerprint(post.id.as_bytes())),
        Event::Action(Action { post, .. }) | Event::Counts(Counts { post, .. }) => Some(fingerprint(post.as_bytes())),
        _ => None,
    }
}
