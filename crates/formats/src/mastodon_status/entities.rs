//! The parts of Mastodon's API entities that Ebbtide reads. Servers differ, so nearly every field is optional.

use ebbtide_events::Time;
use serde::Deserialize;

use crate::json::{Digits, or_default};

/// A post, or a boost of one.
#[derive(Clone, Debug, Deserialize)]
pub struct Status {
    /// The id on the server that answered.
    pub id: Digits,
    /// The id everywhere.
    pub uri: String,
    /// When it was written or boosted.
    pub created_at: Time,
    /// Who wrote or boosted it.
    pub account: Account,
    /// The boosted post.
    pub reblog: Option<Box<Status>>,
    /// `public`, `unlisted`, `private`, `direct` or a server's own word.
    pub visibility: Option<String>,
    /// The parent's id on the server that answered.
    pub in_reply_to_id: Option<Digits>,
    /// The id there of the parent's author.
    pub in_reply_to_account_id: Option<Digits>,
    pub(super) content: Option<String>,
    pub(super) spoiler_text: Option<String>,
    pub(super) sensitive: Option<bool>,
    pub(super) language: Option<String>,
    pub(super) url: Option<String>,
    pub(super) edited_at: Option<Time>,
    pub(super) quote: Option<Box<Quote>>,
    pub(super) poll: Option<Poll>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) mentions: Vec<Account>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) media_attachments: Vec<Attachment>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) filtered: Vec<FilterMatch>,
    pub(super) favourites_count: Option<Digits>,
    pub(super) reblogs_count: Option<Digits>,
    pub(super) replies_count: Option<Digits>,
    pub(super) favourited: Option<bool>,
    pub(super) reblogged: Option<bool>,
    pub(super) bookmarked: Option<bool>,
}

/// An account, or a mention of one.
#[derive(Clone, Debug, Deserialize)]
pub struct Account {
    /// The id on the server that answered.
    pub id: Digits,
    /// `user@domain`, or only `user` for an account of the server that answered.
    #[serde(default, deserialize_with = "or_default")]
    pub acct: String,
    /// The profile page.
    pub url: Option<String>,
    /// The day of the latest post; a full time on some servers.
    pub last_status_at: Option<String>,
    /// When a mute ends, in the list of mutes.
    pub mute_expires_at: Option<Time>,
    pub(super) username: Option<String>,
    pub(super) display_name: Option<String>,
    pub(super) note: Option<String>,
    pub(super) avatar: Option<String>,
    pub(super) avatar_static: Option<String>,
    /// Moderators have suspended it.
    pub suspended: Option<bool>,
    /// It approves its followers by hand.
    pub locked: Option<bool>,
    /// It says that it is automated.
    pub bot: Option<bool>,
    /// It has opted out of search engines.
    pub noindex: Option<bool>,
    /// It has opted in to full-text search.
    pub indexable: Option<bool>,
    /// It has opted in to directories and suggestions.
    pub discoverable: Option<bool>,
}

/// Mastodon wraps a quote with its state; Akkoma gives the bare status.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Quote {
    Wrapped { state: String, quoted_status: Option<Box<Status>>, quoted_status_id: Option<Digits> },
    Bare(Box<Status>),
    Unknown(serde::de::IgnoredAny),
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Poll {
    #[serde(default, deserialize_with = "or_default")]
    pub options: Vec<PollOption>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct PollOption {
    pub title: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Attachment {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub url: Option<String>,
    pub preview_url: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct FilterMatch {
    pub filter: Filter,
}

/// A keyword filter, in either version of the API.
#[derive(Clone, Debug, Deserialize)]
pub struct Filter {
    #[serde(default, deserialize_with = "or_default")]
    pub(super) context: Vec<String>,
    pub(super) expires_at: Option<Time>,
    pub(super) filter_action: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) keywords: Vec<Keyword>,
    pub(super) phrase: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Keyword {
    pub keyword: String,
}
