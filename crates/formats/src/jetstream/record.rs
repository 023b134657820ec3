//! The records of an account's repository.

use ebbtide_events::{Event, Media, Post, Span, Tie, Time, Verb};
use serde::Deserialize;

use super::Change;
use crate::json::{self, filled, or_default};

/// A post that arrives later than this was imported from elsewhere, and is not news.
const BACKDATED: Span = Span::DAY;

/// The collections that Ebbtide reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    /// Posts.
    Post,
    /// Likes.
    Like,
    /// Reposts.
    Repost,
    /// Follows.
    Follow,
    /// Blocks.
    Block,
}

/// Names a record within its account.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RecordKey {
    /// Its collection.
    pub collection: Collection,
    /// Its key there.
    pub rkey: String,
}

impl Collection {
    /// Every collection.
    pub const ALL: [Self; 5] = [Self::Post, Self::Like, Self::Repost, Self::Follow, Self::Block];

    /// The name in the protocol.
    pub fn name(self) -> &'static str {
        match self {
            Self::Post => "app.bsky.feed.post",
            Self::Like => "app.bsky.feed.like",
            Self::Repost => "app.bsky.feed.repost",
            Self::Follow => "app.bsky.graph.follow",
            Self::Block => "app.bsky.graph.block",
        }
    }

    /// The collection with this name in the protocol.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|collection| collection.name() == name)
    }
}

impl RecordKey {
    /// The record's AT URI.
    pub fn uri(&self, did: &str) -> String {
        format!("at://{did}/{}/{}", self.collection.name(), self.rkey)
    }

    /// The account and key that an AT URI names.
    pub fn from_uri(uri: &str) -> Option<(&str, Self)> {
        let (did, path) = uri.strip_prefix("at://")?.split_once('/')?;
        let (collection, rkey) = path.split_once('/')?;
        Some((did, Self { collection: Collection::from_name(collection)?, rkey: rkey.to_owned() }))
    }
}

impl Change {
    /// Translates a record's JSON.
    ///
    /// `arrived` is when the stream carried it, which dates an action better than the author's own `createdAt` does.
    /// A backfilled record has no arrival.
    pub fn from_record(did: &str, key: RecordKey, record: &str, arrived: Option<Time>) -> Self {
        match event(did, &key, record, arrived) {
            Ok(Some(event)) => match event.validate() {
                Ok(()) => Self::Written(key, event),
                Err(error) => Self::Invalid(error.to_string()),
            },
            Ok(None) => Self::Unused("likes and reposts of things other than posts"),
            Err(cause) => Self::Invalid(cause),
        }
    }
}

fn event(did: &str, key: &RecordKey, record: &str, arrived: Option<Time>) -> Result<Option<Event>, String> {
    let time = |created_at| arrived.or(written(created_at)).ok_or("`createdAt` is not a time");
    let action = |verb| -> Result<_, String> {
        let About::<Reference> { subject, created_at } = json::parse(record)?;
        let time = time(created_at)?;
        Ok(subject.post().map(|post| Event::action(verb, did, post, time)))
    };
    let relation = |tie| -> Result<_, String> {
        let About::<String> { subject, created_at } = json::parse(record)?;
        Ok(Some(Event::relation(tie, did, subject, time(created_at)?)))
    };
    match key.collection {
        Collection::Post => Ok(Some(json::parse::<PostRecord>(record)?.into_post(did, key, arrived)?.into())),
        Collection::Like => action(Verb::Like),
        Collection::Repost => action(Verb::Repost),
        Collection::Follow => relation(Tie::Follow),
        Collection::Block => relation(Tie::Block),
    }
}

fn written(created_at: Option<String>) -> Option<Time> {
    let mut text = created_at?;
    // The protocol allows any number of decimals, and the parser nine.
    if let Some(point) = text.find('.') {
        let decimals = text[point + 1..].bytes().take_while(u8::is_ascii_digit).count();
        text.drain(point + 1 + decimals.min(9)..point + 1 + decimals);
    }
    text.parse().ok()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About<T> {
    subject: T,
    created_at: Option<String>,
}

/// A link to a record. Under `recordWithMedia` it is wrapped once more.
#[derive(Deserialize)]
struct Reference {
    uri: Option<String>,
    record: Option<Box<Reference>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PostRecord {
    text: String,
    created_at: Option<String>,
    reply: Option<Reply>,
    embed: Option<Embed>,
    labels: Option<Labels>,
    #[serde(default, deserialize_with = "or_default")]
    langs: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    tags: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    facets: Vec<Facet>,
}

#[derive(Deserialize)]
struct Reply {
    parent: Reference,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Embed {
    record: Option<Reference>,
    media: Option<Box<Embed>>,
    external: Option<Reference>,
    images: Vec<Image>,
    video: Option<Blob>,
    alt: Option<String>,
}

#[derive(Deserialize)]
struct Image {
    image: Option<Blob>,
    alt: Option<String>,
}

#[derive(Deserialize)]
struct Blob {
    #[serde(rename = "ref")]
    reference: Option<Link>,
}

#[derive(Deserialize)]
struct Link {
    #[serde(rename = "$link")]
    cid: String,
}

#[derive(Deserialize)]
struct Labels {
    #[serde(default)]
    values: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    val: String,
}

#[derive(Deserialize)]
struct Facet {
    index: ByteRange,
    #[serde(default)]
    features: Vec<Feature>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ByteRange {
    byte_start: usize,
    byte_end: usize,
}

#[derive(Deserialize)]
struct Feature {
    did: Option<String>,
    uri: Option<String>,
}

impl Reference {
    fn post(self) -> Option<String> {
        let is_post =
            |uri: &String| RecordKey::from_uri(uri).is_some_and(|(_, key)| key.collection == Collection::Post);
        self.uri.or_else(|| self.record?.uri).filter(is_post)
    }
}

impl PostRecord {
    fn into_post(mut self, did: &str, key: &RecordKey, arrived: Option<Time>) -> Result<Post, String> {
        let claimed = written(self.created_at.take());
        let time = claimed.into_iter().chain(arrived).min().ok_or("`createdAt` is not a time")?;
        let mut embed = self.embed.take().unwrap_or_default();
        let quote_of = embed.record.take().and_then(Reference::post);
        let embed = embed.media.take().map_or(embed, |media| *media);
        Ok(Post {
            id: key.uri(did),
            author: did.to_owned(),
            time,
            text: self.whole_text(embed.external.as_ref().and_then(|card| card.uri.as_deref())),
            seen_at: arrived.filter(|&arrived| arrived > time && arrived - time < BACKDATED),
            mentions: self.facets.into_iter().flat_map(|facet| facet.features).filter_map(|it| it.did).collect(),
            reply_to: self.reply.and_then(|reply| reply.parent.post()),
            quote_of,
            lang: self.langs.into_iter().find_map(filled),
            url: Some(format!("https://bsky.app/profile/{did}/post/{}", key.rkey)),
            media: embed.into_media(did),
            labels: self.labels.into_iter().flat_map(|labels| labels.values).map(|label| label.val).collect(),
            ..Post::default()
        })
    }

    /// The text with its shortened links made whole, and then the card's link and the tags that it lacks.
    fn whole_text(&mut self, card: Option<&str>) -> String {
        self.facets.sort_by_key(|facet| facet.index.byte_start);
        let (mut text, mut done) = (String::new(), 0);
        for Facet { index, features } in &self.facets {
            let link = features.iter().find_map(|feature| feature.uri.as_deref());
            let (before, label) =
                (self.text.get(done..index.byte_start), self.text.get(index.byte_start..index.byte_end));
            if let (Some(link), Some(before), Some(label)) = (link, before, label) {
                let shortened = label.contains('.') && link.contains(label.trim_end_matches(['.', '…']));
                text.extend(if shortened { [before, "", "", link] } else { [before, label, " ", link] });
                done = index.byte_end;
            }
        }
        text.push_str(&self.text[done..]);
        let card = card.filter(|link| !text.contains(link)).map(str::to_owned);
        for extra in card.into_iter().chain(self.tags.iter().map(|tag| format!("#{tag}"))) {
            text.extend([if text.is_empty() { "" } else { " " }, &extra]);
        }
        text
    }
}

impl Embed {
    fn into_media(self, did: &str) -> Vec<Media> {
        let images = self.images.into_iter().map(|image| {
            let cid = image.image.and_then(|blob| blob.reference).map(|link| link.cid);
            let address =
                |size| cid.as_ref().map(|cid| format!("https://cdn.bsky.app/img/{size}/plain/{did}/{cid}@jpeg"));
            Media {
                kind: Some("image".into()),
                url: address("feed_fullsize"),
                preview_url: address("feed_thumbnail"),
                alt: image.alt.and_then(filled),
            }
        });
        let video = self.video.map(|_| Media { kind: Some("video".into()), alt: self.alt, ..Media::default() });
        images.chain(video).collect()
    }
}
