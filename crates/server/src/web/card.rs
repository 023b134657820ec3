//! One post as a page shows it.

use askama::Template;
use ebbtide_engine::history::{Act, ActKind};
use ebbtide_engine::{Engine, History, Item, PostIx, PostView, UserIx};
use ebbtide_events::{Media, Time, Verb};

use super::markup::{self, Piece};
use super::wording;

/// Labels that put a post behind a warning even if its author gave none.
const SENSITIVE_LABELS: [&str; 6] = ["sensitive", "porn", "sexual", "nudity", "graphic-media", "gore"];
const MOST_ATTACHMENTS: usize = 16;

#[derive(Template)]
#[template(path = "post.html")]
pub struct Card {
    pub item: Item,
    /// The post's key in any history.
    pub key: u64,
    /// Its main topic.
    pub topic: Option<u32>,
    /// The reader's own server has a page for answering it.
    pub answerable: bool,
    now: Time,
    public: bool,
    likes: u64,
    reposts: u64,
    done: Vec<ActKind>,
}

struct Attachment<'a> {
    media: &'a Media,
    /// A picture that the content security policy lets the page load.
    still: Option<&'a str>,
    file: Option<&'a str>,
}

impl Card {
    /// The item with what stands now, unless its post has been erased since it was ranked.
    pub fn new(engine: &Engine, reader: Option<UserIx>, item: Item, now: Time) -> Option<Self> {
        let history = engine.history();
        let post = history.find_post(&item.post.post)?;
        let (facts, totals) = (history.post(post), history.totals(post, now));
        let count = |kind, reported: Option<u64>| {
            let held = facts.responses.before(now).iter().filter(|act| act.kind == kind && history.counts(act, now));
            (held.count() as u64).max(reported.unwrap_or(0))
        };
        Some(Self {
            item,
            key: facts.key,
            topic: engine.view().annotation(post, now).topics().first().map(|topic| topic.index()),
            answerable: false,
            now,
            public: facts.public,
            likes: count(ActKind::Like, totals.likes),
            reposts: count(ActKind::Repost, totals.reposts),
            done: reader.map_or_else(Vec::new, |reader| standing(history, reader, post)),
        })
    }

    fn has_done(&self, verb: Verb) -> bool {
        self.done.contains(&verb.into())
    }

    /// The first reason only names the source, which the byline mostly shows.
    fn main_reason(&self) -> Option<&String> {
        self.item.reasons.get(1).or(self.item.reasons.first())
    }
}

/// What the reader has done with the post and not undone.
pub fn standing(history: &History, reader: UserIx, post: PostIx) -> Vec<ActKind> {
    let feedback = history.user(reader).feedback().iter().filter(|act| act.post == post);
    let stands = |act: &&Act| history.stands(act, Time::MAX);
    history.responses_by(reader, post).chain(feedback).filter(stands).map(|act| act.kind).collect()
}

/// Why the post is folded away, if it is.
pub fn warning(post: &PostView) -> Option<&str> {
    let labelled = post.labels.iter().any(|label| SENSITIVE_LABELS.contains(&label.as_str()));
    post.warning.as_deref().filter(|text| !text.trim().is_empty()).or(labelled.then_some("Sensitive content"))
}

fn attachments(post: &PostView) -> impl Iterator<Item = Attachment<'_>> {
    post.media.iter().take(MOST_ATTACHMENTS).map(|media| {
        let file = media.url.as_deref().and_then(markup::web_address);
        let attachment = Attachment { media, still: None, file };
        let stills = [media.preview_url.as_deref(), file.filter(|_| attachment.is_picture())];
        Attachment { still: stills.into_iter().flatten().find_map(markup::picture_address), ..attachment }
    })
}

impl Attachment<'_> {
    fn is_picture(&self) -> bool {
        matches!(self.media.kind.as_deref(), None | Some("image" | "photo"))
    }

    fn description(&self) -> String {
        let kind = match self.media.kind.as_deref() {
            _ if self.is_picture() => "Picture",
            Some("video" | "gifv" | "animated_gif") => "Video",
            Some("audio") => "Audio",
            _ => "Attachment",
        };
        match self.media.alt.as_deref().filter(|alt| !alt.trim().is_empty()) {
            Some(alt) if self.is_picture() && self.still.is_some() => alt.to_owned(),
            Some(alt) => format!("{kind}: {alt}"),
            None => format!("{kind} without a description"),
        }
    }
}
