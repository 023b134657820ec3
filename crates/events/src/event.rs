//! The event types.

use serde::{Deserialize, Serialize};

use crate::Time;

/// One thing that happened. Read and write it with [`Event::from_json`] and [`Event::to_json`].
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An account's profile.
    User(Box<User>),
    /// A post, or a later edit of it.
    Post(Box<Post>),
    /// Something between a user and a post.
    Action(Action),
    /// A follow, mute or block.
    Relation(Relation),
    /// A muted word or a tag.
    Word(WordChoice),
    /// A reader's own lifespan for a subject.
    Lifespan(Lifespan),
    /// The source's totals for a post.
    Counts(Counts),
    /// Erases a post.
    Delete(Delete),
    /// Erases a user and all they wrote or did.
    Forget(Forget),
}

/// An account's profile. The latest one for an id wins whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct User {
    /// The account.
    pub id: String,
    /// When the profile looked like this.
    pub time: Time,
    /// The name people mention it by, without the `@`.
    pub handle: Option<String>,
    /// The display name.
    pub name: Option<String>,
    /// The account's own description.
    pub bio: Option<String>,
    /// The address of its picture.
    pub avatar: Option<String>,
    /// Interests the account has declared.
    pub tags: Vec<String>,
    /// The account is deactivated or suspended, so no page shows its posts.
    pub hidden: bool,
}

/// A post, or a later edit of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Post {
    /// The post.
    pub id: String,
    /// Who wrote it.
    pub author: String,
    /// When it was written.
    pub time: Time,
    /// Plain text; may be empty.
    pub text: String,
    /// When it became known, if that is not when it was written.
    pub seen_at: Option<Time>,
    /// Ids of the users it mentions.
    pub mentions: Vec<String>,
    /// The post it answers.
    pub reply_to: Option<String>,
    /// The post it quotes.
    pub quote_of: Option<String>,
    /// A content warning.
    pub warning: Option<String>,
    /// A BCP 47 language tag.
    pub lang: Option<String>,
    /// Where a person can open it.
    pub url: Option<String>,
    /// When this version was made, for an edit.
    pub edited_at: Option<Time>,
    /// Attachments.
    pub media: Vec<Media>,
    /// `None` is public. Anything else keeps it to the author's followers and to readers given it by `deliver`.
    pub audience: Option<String>,
    /// Moderation labels, such as `sensitive` or `porn`.
    pub labels: Vec<String>,
}

/// A picture, video or other attachment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    /// `image`, `video`, `audio` or the source's own word.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The file's address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The address of a small still.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview_url: Option<String>,
    /// A description for those who cannot see it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alt: Option<String>,
}

/// Something between a user and a post.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// What happened.
    pub verb: Verb,
    /// Who did it; for a delivery, who received it.
    pub user: String,
    /// The post, which need not be known yet.
    pub post: String,
    /// When.
    pub time: Time,
    /// Takes back an earlier action.
    pub undo: bool,
    /// The time is a guess: the action shows interest but is no evaluation case or sample of delay.
    pub time_estimated: bool,
}

/// The kinds of [`Action`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// Passed the post on to followers.
    Repost,
    /// Liked it.
    Like,
    /// Saved it.
    Bookmark,
    /// Had it on screen.
    Seen,
    /// Asked for more like it.
    More,
    /// Asked for less like it.
    Less,
    /// The source put it in the user's timeline.
    Deliver,
}

/// A follow, mute or block.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// Which of the three.
    pub tie: Tie,
    /// Who chose it.
    pub user: String,
    /// Whom it is about.
    pub target: String,
    /// When.
    pub time: Time,
    /// Ends it.
    pub undo: bool,
}

/// The kinds of [`Relation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tie {
    /// Receives the target's posts and reposts.
    Follow,
    /// Hides the target.
    Mute,
    /// Hides each from the other.
    Block,
}

/// A muted word or a tag.
#[derive(Clone, Debug, PartialEq)]
pub struct WordChoice {
    /// Which of the two.
    pub usage: WordUse,
    /// Who chose it.
    pub user: String,
    /// A word or phrase.
    pub word: String,
    /// When.
    pub time: Time,
    /// Takes it back.
    pub undo: bool,
}

/// The kinds of [`WordChoice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WordUse {
    /// Hides posts that hold the word.
    Mute,
    /// Declares an interest.
    Tag,
}

/// A reader's own lifespan for a subject, tied to a word so that it outlives renumbered topics.
#[derive(Clone, Debug, PartialEq)]
pub struct Lifespan {
    /// Who set it.
    pub user: String,
    /// A word that names the subject.
    pub word: String,
    /// How long such posts stay worth reading; 0 in an undo.
    pub hours: f64,
    /// When.
    pub time: Time,
    /// Goes back to the learned lifespan.
    pub undo: bool,
}

/// The source's totals for a post as observed at `time`, and unknown before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// The post.
    pub post: String,
    /// When they were observed.
    pub time: Time,
    /// Likes so far.
    pub likes: Option<u64>,
    /// Reposts so far.
    pub reposts: Option<u64>,
    /// Replies so far.
    pub replies: Option<u64>,
}

/// Erases a post.
#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    /// The post.
    pub post: String,
    /// When.
    pub time: Time,
}

/// Erases a user and all they wrote or did.
#[derive(Clone, Debug, PartialEq)]
pub struct Forget {
    /// The user.
    pub user: String,
    /// When.
    pub time: Time,
}

impl Verb {
    /// Reposts, likes and bookmarks are engagements.
    pub fn is_engagement(self) -> bool {
        matches!(self, Self::Repost | Self::Like | Self::Bookmark)
    }

    /// The event's `type`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Repost => "repost",
            Self::Like => "like",
            Self::Bookmark => "bookmark",
            Self::Seen => "seen",
            Self::More => "more",
            Self::Less => "less",
            Self::Deliver => "deliver",
        }
    }
}

impl Post {
    /// When the post became known.
    pub fn known_at(&self) -> Time {
        self.seen_at.unwrap_or(self.time)
    }
}

impl Event {
    /// A public post with only its text.
    pub fn post(id: impl Into<String>, author: impl Into<String>, text: impl Into<String>, time: Time) -> Self {
        Post { id: id.into(), author: author.into(), text: text.into(), time, ..Post::default() }.into()
    }

    /// An action at a known time.
    pub fn action(verb: Verb, user: impl Into<String>, post: impl Into<String>, time: Time) -> Self {
        Self::Action(Action { verb, user: user.into(), post: post.into(), time, undo: false, time_estimated: false })
    }

    /// The start of a follow, mute or block.
    pub fn relation(tie: Tie, user: impl Into<String>, target: impl Into<String>, time: Time) -> Self {
        Self::Relation(Relation { tie, user: user.into(), target: target.into(), time, undo: false })
    }

    /// A new muted word or tag.
    pub fn word(usage: WordUse, user: impl Into<String>, word: impl Into<String>, time: Time) -> Self {
        Self::Word(WordChoice { usage, user: user.into(), word: word.into(), time, undo: false })
    }

    /// The same event with `undo` set, for the types that have it.
    pub fn undone(mut self) -> Self {
        match &mut self {
            Self::Action(Action { undo, .. })
            | Self::Relation(Relation { undo, .. })
            | Self::Word(WordChoice { undo, .. }) => *undo = true,
            Self::Lifespan(lifespan) => (lifespan.undo, lifespan.hours) = (true, 0.0),
            Self::User(_) | Self::Post(_) | Self::Counts(_) | Self::Delete(_) | Self::Forget(_) => {}
        }
        self
    }

    /// The event's `time`.
    pub fn time(&self) -> Time {
        match self {
            Self::User(user) => user.time,
            Self::Post(post) => post.time,
            Self::Action(Action { time, .. })
            | Self::Relation(Relation { time, .. })
            | Self::Word(WordChoice { time, .. })
            | Self::Lifespan(Lifespan { time, .. })
            | Self::Counts(Counts { time, .. })
            | Self::Delete(Delete { time, .. })
            | Self::Forget(Forget { time, .. }) => *time,
        }
    }

    /// When the event became known: a post's `seen_at` if it has one, else `time`.
    pub fn known_at(&self) -> Time {
        match self {
            Self::Post(post) => post.known_at(),
            other => other.time(),
        }
    }

    /// The event's `type`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::User(_) => "user",
            Self::Post(_) => "post",
            Self::Action(action) => action.verb.name(),
            Self::Relation(Relation { tie: Tie::Follow, .. }) => "follow",
            Self::Relation(Relation { tie: Tie::Mute, .. }) => "mute",
            Self::Relation(Relation { tie: Tie::Block, .. }) => "block",
            Self::Word(WordChoice { usage: WordUse::Mute, .. }) => "mute_word",
            Self::Word(WordChoice { usage: WordUse::Tag, .. }) => "tag",
            Self::Lifespan(_) => "lifespan",
            Self::Counts(_) => "counts",
            Self::Delete(_) => "delete",
            Self::Forget(_) => "forget",
        }
    }
}

impl From<Post> for Event {
    fn from(post: Post) -> Self {
        Self::Post(Box::new(post))
    }
}

impl From<User> for Event {
    fn from(user: User) -> Self {
        Self::User(Box::new(user))
    }
}
