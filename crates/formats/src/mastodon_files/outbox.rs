//! The activities in an export's `outbox.json`.

use std::collections::BTreeMap;

use ebbtide_events::{Event, Media, Post, Time, Verb};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::html::html_to_text;
use crate::json::{self, filled, keyword, or_default};
use crate::mastodon_status::{account_id, host, sensitive_label};
use crate::output::Batch;

#[derive(Deserialize)]
#[serde(expecting = "an activity")]
struct Activity<'a> {
    #[serde(rename = "type")]
    kind: String,
    actor: Option<String>,
    published: Time,
    #[serde(default, deserialize_with = "or_default")]
    to: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    cc: Vec<String>,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Note {
    id: String,
    content: Option<String>,
    content_map: Option<BTreeMap<String, IgnoredAny>>,
    summary: Option<String>,
    sensitive: Option<bool>,
    url: Option<String>,
    updated: Option<Time>,
    in_reply_to: Option<String>,
    quote: Option<String>,
    tag: Vec<Part>,
    attachment: Vec<Part>,
    #[serde(alias = "anyOf")]
    one_of: Vec<Part>,
}

/// A mention, a hashtag, an attachment or a poll's option.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    #[serde(rename = "type")]
    kind: Option<String>,
    name: Option<String>,
    media_type: Option<String>,
    url: Option<String>,
}

/// `owner` is an account id, if one is known apart from the activity.
pub(super) fn translate(text: &str, owner: Option<&str>, batch: &mut Batch) -> Result<(), String> {
    let activity: Activity = json::parse(text)?;
    let owner = owner.map(str::to_owned).or_else(|| actor_id(activity.actor.as_deref()?));
    let owner = owner.ok_or("no actor.json names the owner; add --user NAME@SERVER")?;
    match (&*keyword(&activity.kind), activity.audience()) {
        (_, "direct") => batch.unused.push("direct messages"),
        ("announce", _) => {
            let object: Value = json::parse(activity.object.get())?;
            let post = object.as_str().or(object["id"].as_str()).ok_or("`object` names no post")?;
            batch.push(Event::action(Verb::Repost, owner, post, activity.published));
        }
        ("create", audience) => {
            let post = json::parse::<Note>(activity.object.get())?.into_post(owner, activity.published);
            batch.push(Post { audience: (audience != "public").then(|| audience.to_owned()), ..post });
        }
        _ => batch.unused.push("activities other than posts and boosts"),
    }
    Ok(())
}

/// Actors of the older form `https://host/users/name` give their address away.
fn actor_id(actor: &str) -> Option<String> {
    let domain = host(actor)?;
    let name = actor.split_once(domain)?.1.strip_prefix("/users/")?;
    Some(account_id(&format!("{name}@{domain}")))
}

impl Activity<'_> {
    fn audience(&self) -> &'static str {
        let public = |to: &String| to.ends_with("#Public") || to == "as:Public" || to == "Public";
        if self.to.iter().any(public) {
            "public"
        } else if self.cc.iter().any(public) {
            "unlisted"
        } else if self.to.iter().chain(&self.cc).any(|to| to.ends_with("/followers")) {
            "private"
        } else {
            "direct"
        }
    }
}

impl Note {
    fn into_post(self, author: String, time: Time) -> Post {
        let domain = author.rsplit('@').next().unwrap_or_default();
        let mentions =
            self.tag.into_iter().filter(|tag| tag.kind.as_deref() == Some("Mention")).filter_map(|tag| tag.name);
        let is_local = |name: &str| !name.trim_start_matches('@').contains('@');
        let mentions =
            mentions.map(|name| account_id(&if is_local(&name) { format!("{name}@{domain}") } else { name }));
        let media = self.attachment.into_iter().map(|part| Media {
            kind: part.media_type.and_then(|kind| filled(kind.split('/').next()?)),
            // Most are paths within the archive, which no page could show.
            url: part.url.filter(|url| url.starts_with("http")),
            preview_url: None,
            alt: part.name.and_then(filled),
        });
        let mut text = html_to_text(&self.content.unwrap_or_default());
        text.extend(self.one_of.into_iter().filter_map(|option| Some(format!("\n○ {}", option.name?))));
        Post {
            id: self.id,
            time,
            text,
            mentions: mentions.collect(),
            reply_to: self.in_reply_to.and_then(filled),
            quote_of: self.quote.and_then(filled),
            warning: self.summary.and_then(filled),
            lang: self.content_map.and_then(|by_language| by_language.into_keys().next()),
            url: self.url,
            edited_at: self.updated,
            media: media.collect(),
            labels: sensitive_label(self.sensitive),
            author,
            ..Post::default()
        }
    }
}
