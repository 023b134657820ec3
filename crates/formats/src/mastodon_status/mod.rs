//! Translates statuses and accounts of Mastodon's API, which GoToSocial, Akkoma and snac also speak.
//!
//! A post's id is its `uri`. An account's is `acct:user@domain`, the one name that statuses, mentions and exported
//! lists all give. Direct messages give no events.

mod entities;

use ebbtide_events::{Action, Counts, Event, Media, Post, Time, User, Verb};

use self::entities::Quote;
pub use self::entities::{Account, Filter, Status};
use crate::html::html_to_text;
use crate::json::{Digits, filled, keyword};

/// Who looked at a status, where and when.
#[derive(Clone, Copy, Default)]
pub struct Observer<'a> {
    /// The id of the account whose token fetched it. Its favourites, boosts and bookmarks become actions.
    pub viewer: Option<&'a str>,
    /// The status was in the viewer's home timeline, so it is delivered to them.
    pub home: bool,
    /// When it was fetched. Counts need this.
    pub observed_at: Option<Time>,
    /// The domain in the addresses of the server's own accounts; by default the host of their profile page.
    pub domain: Option<&'a str>,
    /// Finds the `uri` for a status id of this server, since replies and some quotes give only that.
    pub uri_of: Option<&'a UriOf<'a>>,
}

/// See [`Observer::uri_of`].
pub type UriOf<'a> = dyn Fn(&str) -> Option<String> + Sync + 'a;

/// Why a status gives no events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// It is a direct message.
    Direct,
    /// One of the viewer's filters hides it from their home timeline.
    Filtered,
}

/// The id of the account with the address `user@domain`.
pub fn account_id(address: &str) -> String {
    format!("acct:{}", address.trim().trim_start_matches('@').to_lowercase())
}

/// The host, and any port, of a web address.
pub(crate) fn host(url: &str) -> Option<&str> {
    url.split_once("://")?.1.split('/').next()
}

impl Account {
    /// `user@domain`. See [`Observer::domain`].
    pub fn address(&self, domain: Option<&str>) -> String {
        let name = if self.acct.is_empty() { self.username.as_deref().unwrap_or(&self.id.0) } else { &self.acct };
        match domain.or_else(|| host(self.url.as_deref()?)) {
            Some(domain) if !name.contains('@') => format!("{name}@{domain}"),
            _ => name.to_owned(),
        }
    }

    /// The account's id in events.
    pub fn user_id(&self, domain: Option<&str>) -> String {
        account_id(&self.address(domain))
    }

    /// Its description, as plain text.
    pub fn bio(&self) -> Option<String> {
        self.note.as_deref().map(html_to_text).and_then(filled)
    }

    /// The profile as it stood at `time`.
    pub fn profile(&self, domain: Option<&str>, time: Time) -> User {
        User {
            id: self.user_id(domain),
            time,
            handle: Some(self.address(domain)),
            name: self.display_name.as_deref().and_then(filled),
            bio: self.bio(),
            avatar: self.avatar_static.as_deref().or(self.avatar.as_deref()).and_then(filled),
            tags: Vec::new(),
            hidden: self.suspended == Some(true),
        }
    }
}

impl Filter {
    /// What it does to the home timeline at `now`, if anything.
    pub fn home_action(&self, now: Time) -> Option<&str> {
        let applies =
            self.context.iter().any(|context| context == "home") && self.expires_at.is_none_or(|end| end > now);
        applies.then(|| self.filter_action.as_deref().unwrap_or("warn"))
    }

    /// The words and phrases it looks for.
    pub fn phrases(&self) -> impl Iterator<Item = &str> {
        self.keywords.iter().map(|entry| &entry.keyword).chain(&self.phrase).map(String::as_str)
    }
}

impl Status {
    /// The post itself: the boosted one, for a boost.
    pub fn original(&self) -> &Self {
        self.reblog.as_deref().unwrap_or(self)
    }

    /// The status's events, not yet validated. Apart from counts, they are the same whenever it is fetched.
    pub fn events(&self, observer: &Observer) -> Result<Vec<Event>, Withheld> {
        let original = self.original();
        if self.is_direct() {
            return Err(Withheld::Direct);
        }
        let now = observer.observed_at.unwrap_or(self.created_at);
        if self.filter_actions(now).any(|action| action == "hide") {
            return Err(Withheld::Filtered);
        }
        // A date in the future must not pin a profile or a delivery.
        let arrived = self.created_at.min(now);
        let mut events = Vec::new();
        if let Some(quoted) = original.quoted() {
            quoted.write_post(observer, arrived, &mut events);
        }
        original.write_post(observer, arrived, &mut events);
        let actor = self.account.user_id(observer.domain);
        if self.reblog.is_some() {
            events.push(self.account.profile(observer.domain, arrived).into());
            events.push(Event::action(Verb::Repost, &actor, &original.uri, arrived));
        }
        if let Some(viewer) = observer.viewer {
            if observer.home && viewer != actor {
                events.push(Event::action(Verb::Deliver, viewer, &original.uri, arrived));
            }
            let boost_is_dated = self.reblog.is_some() && viewer == actor;
            let undated =
                original.viewer_flags().filter(|&(verb, done)| done && !(verb == Verb::Repost && boost_is_dated));
            events
                .extend(undated.map(|(verb, _)| estimated(verb, viewer, &original.uri, original.created_at.min(now))));
        }
        Ok(events)
    }

    /// The post's totals as observed at `time`, if the server gives any.
    pub fn counts(&self, time: Time) -> Option<Counts> {
        let post = self.original();
        let [likes, reposts, replies] = [&post.favourites_count, &post.reblogs_count, &post.replies_count]
            .map(|count| count.as_ref().and_then(Digits::count));
        likes.or(reposts).or(replies).map(|_| Counts { post: post.uri.clone(), time, likes, reposts, replies })
    }

    /// Whether the viewer has favourited, boosted and bookmarked this very status, for each that the server says.
    pub fn viewer_flags(&self) -> impl Iterator<Item = (Verb, bool)> {
        [(Verb::Like, self.favourited), (Verb::Repost, self.reblogged), (Verb::Bookmark, self.bookmarked)]
            .into_iter()
            .filter_map(|(verb, done)| Some((verb, done?)))
    }

    /// Drops those flags at both levels, for a copy that was not made for the viewer.
    pub fn drop_viewer_flags(&mut self) {
        (self.favourited, self.reblogged, self.bookmarked) = (None, None, None);
        self.reblog.iter_mut().for_each(|original| original.drop_viewer_flags());
    }

    /// It may be a direct message, or a boost of one. snac calls those `private`, as it does posts for followers.
    pub fn is_direct(&self) -> bool {
        let mut visibilities = [self, self.original()].into_iter().filter_map(|status| status.visibility.as_deref());
        // Its ids are ten digits of time and an MD5 hash.
        let from_snac = self.id.0.len() == 42 && self.id.0.bytes().all(|byte| byte.is_ascii_hexdigit());
        visibilities.any(|visibility| keyword(visibility) == "direct" || from_snac && keyword(visibility) == "private")
    }

    /// What each of the viewer's home filters that matches asks for: `hide`, `warn` or `blur`.
    pub fn filter_actions(&self, now: Time) -> impl Iterator<Item = &str> {
        self.filtered.iter().chain(&self.original().filtered).filter_map(move |found| found.filter.home_action(now))
    }

    /// The status that this one quotes, if it may be shown.
    pub fn quoted(&self) -> Option<&Self> {
        let quoted = match self.quote.as_deref()? {
            Quote::Wrapped { state, quoted_status, .. } if state == "accepted" => quoted_status.as_deref(),
            Quote::Bare(status) => Some(&**status),
            Quote::Wrapped { .. } | Quote::Unknown(_) => None,
        };
        quoted.filter(|status| !status.is_direct())
    }

    fn quote_of(&self, observer: &Observer) -> Option<String> {
        match self.quote.as_deref()? {
            Quote::Wrapped { state, quoted_status_id: Some(id), .. } if state == "accepted" => Some(observer.uri(id)),
            _ => self.quoted().map(|status| status.uri.clone()),
        }
    }

    fn text(&self) -> String {
        let mut text = html_to_text(self.content.as_deref().unwrap_or_default());
        for title in self.poll.iter().flat_map(|poll| &poll.options).filter_map(|option| option.title.as_deref()) {
            text.push_str("\n○ ");
            text.push_str(title);
        }
        text
    }

    /// `None` for a public status.
    pub fn audience(&self) -> Option<String> {
        match self.visibility.as_deref().map(keyword).as_deref() {
            Some("public") => None,
            Some("unlisted") => Some("unlisted".into()),
            _ => Some("private".into()),
        }
    }

    /// This very status as a post, whoever may see it: check [`is_direct`](Self::is_direct) first.
    pub fn post(&self, observer: &Observer) -> Post {
        let media = self.media_attachments.iter().map(|attachment| Media {
            kind: attachment.kind.clone(),
            url: attachment.url.clone(),
            preview_url: attachment.preview_url.clone(),
            alt: attachment.description.as_deref().and_then(filled),
        });
        Post {
            id: self.uri.clone(),
            author: self.account.user_id(observer.domain),
            time: observer.observed_at.map_or(self.created_at, |now| self.created_at.min(now)),
            text: self.text(),
            seen_at: None,
            mentions: self.mentions.iter().map(|account| account.user_id(observer.domain)).collect(),
            reply_to: self.in_reply_to_id.as_ref().filter(|id| !id.0.is_empty()).map(|id| observer.uri(id)),
            quote_of: self.quote_of(observer),
            warning: self.spoiler_text.as_deref().and_then(filled),
            lang: self.language.as_deref().and_then(filled),
            url: self.url.as_deref().and_then(filled),
            edited_at: self.edited_at,
            media: media.collect(),
            audience: self.audience(),
            labels: sensitive_label(self.sensitive),
        }
    }

    fn write_post(&self, observer: &Observer, arrived: Time, events: &mut Vec<Event>) {
        events.extend([self.account.profile(observer.domain, arrived).into(), self.post(observer).into()]);
        events.extend(observer.observed_at.and_then(|time| self.counts(time)).map(Event::Counts));
    }
}

impl Observer<'_> {
    /// A status that is known only by its local id gets a name that no post has, so that a reply is still a reply.
    fn uri(&self, id: &Digits) -> String {
        let known = self.uri_of.and_then(|uri_of| uri_of(&id.0));
        known.unwrap_or_else(|| format!("urn:mastodon:{}:{}", self.domain.unwrap_or("status"), id.0))
    }
}

/// An action whose source does not say when it happened.
pub fn estimated(verb: Verb, user: &str, post: &str, time: Time) -> Event {
    Event::Action(Action { verb, user: user.into(), post: post.into(), time, undo: false, time_estimated: true })
}

/// The labels of a post that its source may flag as sensitive.
pub(crate) fn sensitive_label(flag: Option<bool>) -> Vec<String> {
    if flag == Some(true) { vec!["sensitive".into()] } else { Vec::new() }
}
