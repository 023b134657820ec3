//! One tweet. Version 1.1, version 2 and the archive name their fields differently, so one shape reads all three.

use std::collections::HashMap;

use ebbtide_events::{Event, Media, Post, Span, Time, User, Verb};
use serde::Deserialize;
use serde_json::Value;

use crate::json::{Digits, filled, keyword, or_default};
use crate::mastodon_status::sensitive_label;
use crate::output::Batch;
use crate::table::Clock;

const SNOWFLAKE_EPOCH_MILLIS: i64 = 1_288_834_974_657;
/// Ids from before November 2010 lie below this, and hold no time.
const FIRST_SNOWFLAKE: i64 = 30_000_000_000;

/// What a version 2 page holds beside its tweets, and what is known of the request.
#[derive(Default)]
pub(super) struct Page<'a> {
    pub users: HashMap<String, &'a Account>,
    pub handles: HashMap<String, &'a Account>,
    pub tweets: HashMap<String, &'a Tweet>,
    pub media: HashMap<&'a str, &'a Attachment>,
    /// The author of tweets that name none.
    pub owner: Option<&'a str>,
    pub observed_at: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a tweet")]
pub(super) struct Tweet {
    id_str: Option<Digits>,
    id: Value,
    created_at: Option<String>,
    #[serde(alias = "author")]
    user: Option<Box<Account>>,
    author_id: Option<Digits>,
    text: Option<String>,
    full_text: Option<String>,
    #[serde(alias = "note_tweet")]
    pub extended_tweet: Option<Box<Tweet>>,
    #[serde(deserialize_with = "or_default")]
    entities: Entities,
    #[serde(alias = "attachments", deserialize_with = "or_default")]
    extended_entities: Entities,
    lang: Option<String>,
    possibly_sensitive: Option<bool>,
    retweeted_status: Option<Box<Tweet>>,
    quoted_status: Option<Box<Tweet>>,
    quoted_status_id_str: Option<Digits>,
    in_reply_to_status_id_str: Option<Digits>,
    #[serde(deserialize_with = "or_default")]
    referenced_tweets: Vec<Tweet>,
    /// How the tweet that refers to this one does so.
    #[serde(rename = "type")]
    reference: Option<String>,
    #[serde(deserialize_with = "or_default")]
    edit_history_tweet_ids: Vec<Digits>,
    #[serde(alias = "like_count")]
    favorite_count: Option<Digits>,
    retweet_count: Option<Digits>,
    reply_count: Option<Digits>,
    public_metrics: Option<Box<Tweet>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    id_str: Option<Digits>,
    id: Value,
    #[serde(alias = "username")]
    screen_name: Option<String>,
    name: Option<String>,
    description: Option<String>,
    profile_image_url_https: Option<String>,
    profile_image_url: Option<String>,
    protected: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entities {
    urls: Vec<Link>,
    #[serde(alias = "mentions")]
    user_mentions: Vec<Account>,
    media: Vec<Attachment>,
    media_keys: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Link {
    #[serde(alias = "shortUrl")]
    url: Option<String>,
    #[serde(alias = "expandedUrl")]
    expanded_url: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Attachment {
    pub media_key: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    url: Option<String>,
    #[serde(alias = "preview_image_url")]
    media_url_https: Option<String>,
    #[serde(alias = "alt_text")]
    ext_alt_text: Option<String>,
}

/// When an id was issued.
pub(super) fn snowflake_time(id: &str) -> Option<Time> {
    let id = id.parse::<i64>().ok().filter(|&id| id >= FIRST_SNOWFLAKE)?;
    Some(Time::from_micros(((id >> 22) + SNOWFLAKE_EPOCH_MILLIS) * 1000))
}

pub(super) fn unescape(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

pub(super) fn url(id: &str) -> Option<String> {
    Some(format!("https://x.com/i/web/status/{id}"))
}

/// A numeric `id` may have been rounded on its way, so the string comes first.
fn id_of(id_str: Option<&Digits>, id: &Value) -> Option<String> {
    let exact = || id.as_str().map(str::to_owned).or(id.as_u64().map(|id| id.to_string()));
    id_str.map(|id| id.0.clone()).or_else(exact).filter(|id| id != "-1")
}

impl Account {
    pub fn id(&self) -> Option<String> {
        id_of(self.id_str.as_ref(), &self.id)
    }

    pub fn handle(&self) -> Option<&str> {
        self.screen_name.as_deref()
    }

    pub fn profile(&self, time: Time) -> Option<User> {
        Some(User {
            id: self.id()?,
            time,
            handle: Some(self.handle()?.to_owned()),
            name: self.name.as_deref().and_then(filled),
            bio: self.description.as_deref().and_then(filled),
            avatar: self.profile_image_url_https.clone().or_else(|| self.profile_image_url.clone()),
            ..User::default()
        })
    }
}

impl Tweet {
    /// The whole of a long post, for [`Tweet::extended_tweet`].
    pub fn long(text: &str, urls: Vec<Link>) -> Self {
        Self { text: Some(text.to_owned()), entities: Entities { urls, ..Entities::default() }, ..Self::default() }
    }

    pub fn id(&self) -> Option<String> {
        id_of(self.id_str.as_ref(), &self.id)
    }

    pub fn has_text(&self) -> bool {
        self.own_text().is_some()
    }

    pub fn own_text(&self) -> Option<&str> {
        self.full_text.as_deref().or(self.text.as_deref())
    }

    pub fn time(&self) -> Result<Time, String> {
        match &self.created_at {
            Some(time) => Clock::default().read(time).map_err(|fault| format!("`created_at`: {}", fault.cause)),
            None => self.id().as_deref().and_then(snowflake_time).ok_or_else(|| "`created_at` is missing".into()),
        }
    }

    /// Adds the tweet, and the tweets that it reposts, quotes or answers.
    pub fn translate(&self, page: &Page, batch: &mut Batch) -> Result<(), String> {
        let time = self.time()?;
        let Some(author) = self.author_id(page).or(page.owner.map(str::to_owned)) else {
            batch.unused.push("tweets without an author; add --user ID if they are all one account's");
            return Ok(());
        };
        let original = self.retweeted_status.as_deref().or_else(|| self.referenced("retweeted", page));
        let main = original.unwrap_or(self);
        let quoted = main.quoted_status.as_deref().or_else(|| main.referenced("quoted", page));
        for other in original.into_iter().chain(quoted).chain(self.referenced("replied_to", page)) {
            if let (true, Some(author)) = (other.has_text(), other.author_id(page)) {
                other.write_post(author, time, page, batch)?;
            }
        }
        match original {
            Some(original) => {
                batch.profiles.extend(self.author(page).and_then(|account| account.profile(time)));
                batch.push(Event::action(Verb::Repost, author, original.first_id()?, time));
                Ok(())
            }
            None => self.write_post(author, time, page, batch),
        }
    }

    /// The original of a repost that only shows as `RT @name: text`, under the repost's own id.
    pub fn quoted_repost(&self, page: &Page) -> Result<Option<(Post, Option<User>)>, String> {
        let prefix = self.own_text().and_then(|text| text.strip_prefix("RT @")?.split_once(": "));
        let Some((name, _)) = prefix.filter(|(name, _)| !name.contains(' ')) else { return Ok(None) };
        let is_named = |account: &&Account| account.handle().is_some_and(|it| it.eq_ignore_ascii_case(name));
        let (account, time) = (self.entities.user_mentions.iter().find(is_named), self.time()?);
        let mut post = self.post(account.and_then(Account::id).unwrap_or_else(|| format!("@{name}")), page)?;
        post.text = post.text.split_once(": ").map_or("", |(_, text)| text).to_owned();
        post.mentions.retain(|user| *user != post.author);
        Ok(Some((post, account.and_then(|account| account.profile(time)))))
    }

    fn author<'a>(&'a self, page: &Page<'a>) -> Option<&'a Account> {
        self.user.as_deref().or_else(|| page.users.get(&self.author_id.as_ref()?.0).copied())
    }

    fn author_id(&self, page: &Page) -> Option<String> {
        self.author_id.as_ref().map(|id| id.0.clone()).or_else(|| self.author(page)?.id())
    }

    /// The fullest copy there is of the tweet referred to in this way.
    fn referenced<'a>(&'a self, how: &str, page: &Page<'a>) -> Option<&'a Self> {
        let reference = self
            .referenced_tweets
            .iter()
            .find(|tweet| tweet.reference.as_deref().is_some_and(|it| keyword(it) == how))?;
        Some(page.tweets.get(&reference.id()?).copied().unwrap_or(reference))
    }

    /// Each edit has an id of its own, and the first names the post.
    fn first_id(&self) -> Result<String, String> {
        let first = self.edit_history_tweet_ids.first().map(|id| id.0.clone());
        first.or_else(|| self.id()).ok_or_else(|| "`id` is missing, or is not a whole number".into())
    }

    /// A tweet that is in the file only because another refers to it is known from that one's time.
    fn write_post(&self, author: String, known_at: Time, page: &Page, batch: &mut Batch) -> Result<(), String> {
        let mut post = self.post(author, page)?;
        post.seen_at = Some(known_at).filter(|&known_at| known_at > post.edited_at.unwrap_or(post.time));
        let totals = self.public_metrics.as_deref().unwrap_or(self);
        let counts = [&totals.favorite_count, &totals.retweet_count, &totals.reply_count];
        batch.counts(&post.id, counts.map(|count| count.as_ref().and_then(Digits::count)), page.observed_at);
        batch.profiles.extend(self.author(page).and_then(|account| account.profile(known_at)));
        batch.push(post);
        Ok(())
    }

    fn post(&self, author: String, page: &Page) -> Result<Post, String> {
        let (id, made) = (self.first_id()?, self.time()?);
        let first_made = snowflake_time(&id).filter(|_| self.id().as_ref() != Some(&id));
        let whole = self.extended_tweet.as_deref().filter(|long| long.has_text()).unwrap_or(self);
        let mentions = [whole, self].map(|it| &it.entities.user_mentions).into_iter().find(|list| !list.is_empty());
        let mention_id =
            |account: &Account| account.id().or_else(|| page.handles.get(&account.handle()?.to_lowercase())?.id());
        let link = |id: &Option<Digits>, how| {
            id.as_ref().and_then(|id| filled(&id.0)).or_else(|| self.referenced(how, page)?.first_id().ok())
        };
        Ok(Post {
            author,
            time: first_made.map_or(made, |time| time.floor(Span::SECOND)),
            edited_at: first_made.map(|_| made),
            text: whole.expanded_text(),
            mentions: mentions.into_iter().flatten().filter_map(mention_id).collect(),
            reply_to: link(&self.in_reply_to_status_id_str, "replied_to"),
            quote_of: link(&self.quoted_status_id_str, "quoted"),
            lang: self.lang.clone().filter(|lang| !(lang == "und" || lang == "zxx" || lang.starts_with('q'))),
            url: url(&id),
            media: [whole, self].iter().map(|it| it.media(page)).find(|media| !media.is_empty()).unwrap_or_default(),
            audience: self.author(page).filter(|account| account.protected == Some(true)).map(|_| "private".into()),
            labels: sensitive_label(self.possibly_sensitive),
            id,
            ..Post::default()
        })
    }

    /// The text with each `t.co` link resolved.
    fn expanded_text(&self) -> String {
        const SHORTENER: &str = "://t.co/";
        let links: HashMap<&str, &str> = (self.entities.urls.iter())
            .filter_map(|link| Some((link.url.as_ref()?.split_once(SHORTENER)?.1, link.expanded_url.as_deref()?)))
            .collect();
        let source = unescape(self.own_text().unwrap_or_default());
        let mut parts = source.split(SHORTENER);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (key, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(part.len()));
            let before = text.strip_suffix("https").or(text.strip_suffix("http")).map(str::len);
            match before.zip(links.get(key)).filter(|_| text.len() < ebbtide_events::MAX_LINE_BYTES) {
                Some((before, link)) => text.replace_range(before.., link),
                None => text.extend([SHORTENER, key]),
            }
            text.push_str(rest);
        }
        text
    }

    fn media(&self, page: &Page) -> Vec<Media> {
        let Entities { media, media_keys, .. } = &self.extended_entities;
        let mut attachments: Vec<&Attachment> =
            if media.is_empty() { &self.entities.media } else { media }.iter().collect();
        attachments.extend(media_keys.iter().filter_map(|key| page.media.get(&**key)));
        let translate = |attachment: &Attachment| {
            let is_photo = attachment.kind.as_deref() == Some("photo");
            let still = attachment.media_url_https.clone().or_else(|| attachment.url.clone());
            Media {
                kind: Some(if is_photo { "image" } else { "video" }.into()),
                url: still.clone().filter(|_| is_photo),
                preview_url: still.filter(|_| !is_photo),
                alt: attachment.ext_alt_text.as_deref().and_then(filled),
            }
        };
        attachments.into_iter().filter(|attachment| attachment.kind.is_some()).map(translate).collect()
    }
}
