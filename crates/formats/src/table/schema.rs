//! The event types and fields that a table can hold, and the names that apps commonly give them.

use std::collections::HashMap;
use std::sync::LazyLock;

use ebbtide_events::{Tie, Verb, WordUse};

/// An event type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    User,
    Post,
    Action(Verb),
    Relation(Tie),
    Word(WordUse),
    Lifespan,
    Counts,
    Delete,
    Forget,
}

/// Each type with its name, and then other words for it.
pub(super) const KINDS: [(Kind, &[&str]); 18] = [
    (Kind::User, &["user", "account", "profile"]),
    (Kind::Post, &["post", "tweet", "status", "statuses", "toot"]),
    (Kind::Action(Verb::Repost), &["repost", "retweet", "boost", "reblog", "share"]),
    (Kind::Action(Verb::Like), &["like", "favourite", "favorite"]),
    (Kind::Action(Verb::Bookmark), &["bookmark"]),
    (Kind::Action(Verb::Seen), &["seen", "view", "impression"]),
    (Kind::Action(Verb::More), &["more"]),
    (Kind::Action(Verb::Less), &["less"]),
    (Kind::Action(Verb::Deliver), &["deliver", "deliveries"]),
    (Kind::Relation(Tie::Follow), &["follow", "following"]),
    (Kind::Relation(Tie::Mute), &["mute"]),
    (Kind::Relation(Tie::Block), &["block"]),
    (Kind::Word(WordUse::Mute), &["mute_word"]),
    (Kind::Word(WordUse::Tag), &["tag"]),
    (Kind::Lifespan, &["lifespan"]),
    (Kind::Counts, &["counts"]),
    (Kind::Delete, &["delete"]),
    (Kind::Forget, &["forget"]),
];

/// Declares each field with its name, and then the other names that are taken for it without `--map`.
macro_rules! fields {
    ($($field:ident: $($name:literal)+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Field { $($field),* }

        pub(super) const FIELDS: &[(Field, &[&str])] = &[$((Field::$field, &[$($name),+])),*];
    };
}

fields! {
    Type: "type" "event" "event_type" "action",
    Time: "time" "created_at" "timestamp" "ts" "datetime" "date" "created" "inserted_at" "published_at" "posted_at"
        "liked_at" "reposted_at" "bookmarked_at" "followed_at" "event_time",
    Id: "id",
    User: "user" "user_id" "uid" "account_id" "actor_id" "follower" "follower_id",
    Post: "post" "post_id" "tweet_id" "status_id" "item_id",
    Author: "author" "author_id",
    Target: "target" "target_id" "target_user_id" "target_account_id" "followee" "followee_id" "followed_id"
        "following_id" "muted_id" "blocked_id",
    Text: "text" "body" "content" "message",
    SeenAt: "seen_at",
    EditedAt: "edited_at",
    DeletedAt: "deleted_at",
    Mentions: "mentions",
    ReplyTo: "reply_to" "reply_to_id" "in_reply_to_id" "parent_id",
    QuoteOf: "quote_of" "quote_of_id" "quoted_id",
    Warning: "warning" "content_warning" "spoiler_text",
    Lang: "lang" "language",
    Url: "url",
    Media: "media",
    Audience: "audience" "visibility",
    Handle: "handle" "username" "screen_name",
    Name: "name" "display_name",
    Bio: "bio",
    Tags: "tags",
    Undo: "undo",
    TimeEstimated: "time_estimated",
    Word: "word" "keyword" "tag",
    Hours: "hours",
    Likes: "likes" "like_count" "likes_count",
    Reposts: "reposts" "repost_count" "reposts_count",
    Replies: "replies" "reply_count" "replies_count",
}

/// A name without its letter case, spaces and punctuation: `User ID`, `userId` and `user_id` are one.
pub(crate) fn normalise(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        FIELDS.iter().find(|(_, names)| normalise(names[0]) == normalise(name)).map(|&(field, _)| field)
    }

    /// By any of its names.
    pub fn called(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<String, Field>> = LazyLock::new(|| {
            FIELDS.iter().flat_map(|&(field, names)| names.iter().map(move |name| (normalise(name), field))).collect()
        });
        BY_NAME.get(&normalise(name)).copied()
    }

    pub fn is_called(self, name: &str) -> bool {
        Self::called(name) == Some(self)
    }

    /// Parts of a column's name that make it worth suggesting, though not taking unasked.
    pub fn hints(self) -> &'static [&'static str] {
        match self {
            Self::Time => &["time", "date", "when", "created"],
            Self::User => &["user", "member", "account", "person", "reader", "follower", "who"],
            Self::Author => &["author", "creator", "owner", "writer", "poster", "user", "member", "account"],
            Self::Post => &["post", "item", "tweet", "status", "article", "message", "note"],
            _ => &[],
        }
    }

    pub fn names(self) -> &'static [&'static str] {
        FIELDS[self as usize].1
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The field whose names also serve for this one: in a table of posts, `post_id` is the id.
    pub(super) fn borrows_from(self, kind: Kind) -> Option<Self> {
        match (kind, self) {
            (Kind::Post, Self::Id) => Some(Self::Post),
            (Kind::User, Self::Id) | (Kind::Post, Self::Author) => Some(Self::User),
            _ => None,
        }
    }
}

impl Kind {
    pub const LIKE: Self = Self::Action(Verb::Like);
    pub const FOLLOW: Self = Self::Relation(Tie::Follow);

    /// By any of its words, singular or plural.
    pub fn named(word: &str) -> Option<Self> {
        let matches = |word: &str| {
            let is = |name: &&str| name.bytes().filter(|&byte| byte != b'_').eq(word.bytes());
            KINDS.iter().find(|(_, names)| names.iter().any(is)).map(|&(kind, _)| kind)
        };
        let word = normalise(word);
        matches(&word).or_else(|| matches(word.strip_suffix('s')?))
    }

    /// The type in a row's cell, and whether it is taken back, as in `unlike`.
    pub fn done_or_undone(cell: &str) -> Option<(Self, bool)> {
        let undone =
            || Self::named(cell.to_lowercase().strip_prefix("un")?).filter(|it| it.optional().contains(&Field::Undo));
        Self::named(cell).map(|kind| (kind, false)).or_else(|| Some((undone()?, true)))
    }

    pub fn erases(self) -> bool {
        matches!(self, Self::Delete | Self::Forget)
    }

    pub fn name(self) -> &'static str {
        KINDS.iter().find(|(kind, _)| *kind == self).map_or("", |(_, names)| names[0])
    }

    /// The fields that it must have. A profile, follow or setting without a time has always held.
    pub fn required(self) -> &'static [Field] {
        use Field::*;
        match self {
            Self::User => &[Id],
            Self::Post => &[Id, Author, Time],
            Self::Action(_) => &[User, Post, Time],
            Self::Relation(_) => &[User, Target],
            Self::Word(_) => &[User, Word],
            Self::Lifespan => &[User, Word, Hours],
            Self::Counts | Self::Delete => &[Post, Time],
            Self::Forget => &[User, Time],
        }
    }

    pub fn optional(self) -> &'static [Field] {
        use Field::*;
        match self {
            Self::User => &[Time, Handle, Name, Bio, Tags],
            Self::Post => &[
                Text, SeenAt, EditedAt, DeletedAt, Mentions, ReplyTo, QuoteOf, Warning, Lang, Url, Media, Audience,
                Likes, Reposts, Replies,
            ],
            Self::Action(_) => &[Undo, DeletedAt, TimeEstimated],
            Self::Relation(_) | Self::Word(_) | Self::Lifespan => &[Time, Undo, DeletedAt],
            Self::Counts => &[Likes, Reposts, Replies],
            Self::Delete | Self::Forget => &[],
        }
    }
}
