//! Users: their profiles, their ties to others and their settings.

use std::ops::Range;

use ebbtide_events::{Lifespan, Relation, Span, Tie, Time, User, WordChoice, WordUse};
use serde::{Deserialize, Serialize};

use super::{Acts, History, UserIx};

/// What is known of a user.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UserFacts {
    /// A hash of the id, the same in every history: use it to break ties, to seed draws and to name users in models.
    pub key: u64,
    /// Their posts.
    pub posts: Acts,
    /// Their engagements, replies and quotes; each act names the post responded to.
    pub responses: Acts,
    /// Others' responses to their posts.
    pub received: Acts,
    /// Others' posts that mention them.
    pub mentions: Acts,
    /// Whom they follow.
    pub follows: Ties,
    /// Their latest profile says that the account is deactivated or suspended.
    pub hidden: bool,
    pub(super) forgotten: bool,
    accounts: Vec<Account>,
    private: Option<Box<Private>>,
}

/// What only readers have, kept apart because most users are only authors.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Private {
    pub(super) seen: Acts,
    pub(super) given: Acts,
    pub(super) feedback: Acts,
    mutes: Ties,
    blocks: Ties,
    blocked_by: Ties,
    muted_words: Vec<Setting>,
    tags: Vec<Setting>,
    lifespans: Vec<Setting>,
}

static NOTHING_PRIVATE: Private = Private {
    seen: Acts::EMPTY,
    given: Acts::EMPTY,
    feedback: Acts::EMPTY,
    mutes: Ties(Vec::new()),
    blocks: Ties(Vec::new()),
    blocked_by: Ties(Vec::new()),
    muted_words: Vec::new(),
    tags: Vec::new(),
    lifespans: Vec::new(),
};

/// One version of a user's profile. The fields are those of its event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Account {
    pub time: Time,
    pub hidden: bool,
    pub handle: Option<String>,
    pub name: Option<String>,
    pub bio: Option<String>,
    pub avatar: Option<String>,
    pub tags: Vec<String>,
}

/// A reader's choice about a word.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setting {
    /// The word or phrase, trimmed and in lower case.
    pub word: String,
    /// When it was chosen.
    pub time: Time,
    /// The choice was to take the word back.
    pub undo: bool,
    /// For a lifespan, its length.
    pub span: Span,
}

/// The start or end of a tie. At one instant an end sorts last, and so wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct TieChange {
    short_key: u32,
    target: UserIx,
    time: Time,
    undo: bool,
}

/// One user's ties of one kind, with their history. Targets come in an order that does not depend on arrival.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ties(Vec<TieChange>);

impl Ties {
    /// Whether there has never been one.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each target with each span during which the tie held.
    pub fn spans(&self) -> impl Iterator<Item = (UserIx, Range<Time>)> {
        self.0.iter().enumerate().filter(|(_, change)| !change.undo).map(|(place, start)| {
            let next = self.0.get(place + 1).filter(|next| next.target == start.target);
            (start.target, start.time..next.map_or(Time::MAX, |next| next.time))
        })
    }

    /// The targets just before `cutoff`. Pass [`Time::MAX`] for the ties as they stand now.
    pub fn targets(&self, cutoff: Time) -> impl Iterator<Item = UserIx> {
        self.spans().filter(move |(_, span)| span.start < cutoff && cutoff <= span.end).map(|(target, _)| target)
    }

    fn put(&mut self, change: TieChange) {
        put_sorted(&mut self.0, change);
    }

    fn remove_target(&mut self, target: UserIx) {
        self.0.retain(|change| change.target != target);
    }
}

impl UserFacts {
    pub(super) fn named(key: u64) -> Self {
        Self { key, ..Self::default() }
    }

    /// Their profile just before `cutoff`.
    pub fn account(&self, cutoff: Time) -> Option<&Account> {
        self.accounts.iter().rfind(|account| account.time < cutoff)
    }

    /// The posts they had on screen. No feature may read this of a candidate.
    pub fn seen(&self) -> &Acts {
        &self.private().seen
    }

    /// The posts that `deliver` events gave them.
    pub fn given(&self) -> &Acts {
        &self.private().given
    }

    /// Their requests for more and less.
    pub fn feedback(&self) -> &Acts {
        &self.private().feedback
    }

    /// Whom they mute.
    pub fn mutes(&self) -> &Ties {
        &self.private().mutes
    }

    /// Whom they block.
    pub fn blocks(&self) -> &Ties {
        &self.private().blocks
    }

    /// Who blocks them.
    pub fn blocked_by(&self) -> &Ties {
        &self.private().blocked_by
    }

    /// The words they mute now.
    pub fn muted_words(&self) -> impl Iterator<Item = &str> {
        last_choices(&self.private().muted_words, Time::MAX).filter(|choice| !choice.undo).map(|choice| &*choice.word)
    }

    /// Their last `tag` event for each word before `cutoff`, removals included. Tags in a profile are not here.
    pub fn tag_choices(&self, cutoff: Time) -> impl Iterator<Item = &Setting> {
        last_choices(&self.private().tags, cutoff)
    }

    /// The lifespans they had set just before `cutoff`.
    pub fn lifespans(&self, cutoff: Time) -> impl Iterator<Item = &Setting> {
        last_choices(&self.private().lifespans, cutoff).filter(|choice| !choice.undo)
    }

    fn private(&self) -> &Private {
        self.private.as_deref().unwrap_or(&NOTHING_PRIVATE)
    }

    pub(super) fn private_mut(&mut self) -> &mut Private {
        self.private.get_or_insert_default()
    }

    pub(super) fn drop_ties_to(&mut self, target: UserIx) {
        self.follows.remove_target(target);
        if let Some(private) = &mut self.private {
            for ties in [&mut private.mutes, &mut private.blocks, &mut private.blocked_by] {
                ties.remove_target(target);
            }
        }
    }
}

fn last_choices(settings: &[Setting], cutoff: Time) -> impl Iterator<Item = &Setting> {
    settings
        .chunk_by(|a, b| a.word == b.word)
        .filter_map(move |choices| choices.iter().rfind(|last| last.time < cutoff))
}

pub(super) fn put_sorted<T: Ord>(list: &mut Vec<T>, item: T) {
    if let Err(place) = list.binary_search(&item) {
        list.insert(place, item);
    }
}

impl History {
    /// Whether `user` followed `target` just before `cutoff`.
    pub fn follows(&self, user: UserIx, target: UserIx, cutoff: Time) -> bool {
        let (changes, short_key) = (&self.user(user).follows.0, self.user(target).key as u32);
        let end = changes
            .partition_point(|change| (change.short_key, change.target, change.time) < (short_key, target, cutoff));
        changes[..end].last().is_some_and(|last| last.target == target && !last.undo)
    }

    /// The users whose latest handle is this one, in any letter case, with or without its `@`.
    pub fn users_with_handle(&self, handle: &str) -> Vec<UserIx> {
        let wanted = handle.trim_start_matches('@');
        let has_it = |user: &UserFacts| {
            let own = user.accounts.last().and_then(|account| account.handle.as_deref());
            own.is_some_and(|own| own.trim_start_matches('@').eq_ignore_ascii_case(wanted))
        };
        self.users.iter().zip(0..).filter(|(user, _)| has_it(user)).map(|(_, index)| UserIx(index)).collect()
    }

    pub(super) fn apply_account(&mut self, event: &User) {
        let User { id, time, handle, name, bio, avatar, tags, hidden } = event.clone();
        if let Some(user) = self.remembered_user(&id) {
            put_sorted(&mut user.accounts, Account { time, hidden, handle, name, bio, avatar, tags });
            user.hidden = user.accounts.last().is_some_and(|latest| latest.hidden);
        }
    }

    pub(super) fn apply_relation(&mut self, event: &Relation) {
        let (user, target) = (self.intern_user(&event.user), self.intern_user(&event.target));
        if self.user(user).forgotten || self.user(target).forgotten {
            return;
        }
        let toward =
            |target| TieChange { short_key: self.user(target).key as u32, target, time: event.time, undo: event.undo };
        let (outward, inward) = (toward(target), toward(user));
        match event.tie {
            Tie::Follow => self.user_mut(user).follows.put(outward),
            Tie::Mute => self.user_mut(user).private_mut().mutes.put(outward),
            Tie::Block => {
                self.user_mut(user).private_mut().blocks.put(outward);
                self.user_mut(target).private_mut().blocked_by.put(inward);
            }
        }
    }

    pub(super) fn apply_word(&mut self, event: &WordChoice) {
        if let Some(private) = self.remembered_user(&event.user).map(UserFacts::private_mut) {
            let settings = if event.usage == WordUse::Mute { &mut private.muted_words } else { &mut private.tags };
            put_sorted(settings, Setting::new(&event.word, event.time, event.undo, Span::ZERO));
        }
    }

    pub(super) fn apply_lifespan(&mut self, event: &Lifespan) {
        if let Some(private) = self.remembered_user(&event.user).map(UserFacts::private_mut) {
            put_sorted(
                &mut private.lifespans,
                Setting::new(&event.word, event.time, event.undo, Span::from_hours(event.hours)),
            );
        }
    }

    fn remembered_user(&mut self, id: &str) -> Option<&mut UserFacts> {
        let user = self.intern_user(id);
        Some(self.user_mut(user)).filter(|user| !user.forgotten)
    }
}

impl Setting {
    fn new(word: &str, time: Time, undo: bool, span: Span) -> Self {
        Self { word: word.trim().to_lowercase(), time, undo, span }
    }
}
