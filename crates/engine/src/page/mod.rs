//! A ranking laid out for a reader.

mod cascade;
mod shape;
mod subjects;
mod walk;

use ebbtide_events::{Media, Time};
use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

pub use subjects::{PostSubjects, PostTopic};
pub use walk::{Layout, Position};

use crate::history::{Attachment, History, PostIx, UserIx};
use crate::query::Question;
use crate::ranker::Ranker;
use crate::scene::{Ranked, Scene};

const MOST_REPOSTERS: usize = 5;

/// One page of a timeline.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Page {
    /// The posts, in the order to show them.
    pub items: Vec<Item>,
    /// The moment of ranking.
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    /// The question that the page answers.
    pub question: Question,
    /// False while nothing is known of the reader's interests.
    pub personal: bool,
}

/// A post on a page.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Item {
    /// The post.
    #[serde(flatten)]
    pub post: PostView,
    /// Its score; higher is better.
    pub score: f32,
    /// Where it came from, then what raised its score.
    pub reasons: Vec<String>,
    /// The followed accounts that reposted it, latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reposted_by: Vec<Person>,
    /// The post it quotes, if the reader may see that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quotes: Option<PostView>,
    /// The post it answers, if the reader may see that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replies_to: Option<PostView>,
}

/// A post as a person reads it. The fields are those of its event.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[allow(missing_docs)]
pub struct PostView {
    /// The post's id.
    pub post: String,
    pub author: Person,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lang: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Attachments, each with any of `type`, `url`, `preview_url` and `alt`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<HashMap<String, String>>)]
    pub media: Vec<Media>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

/// A user as a page names them. The fields are those of their latest event.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[allow(missing_docs)]
pub struct Person {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avatar: Option<String>,
}

impl Scene<'_> {
    /// Lays out these candidates, in this order, with the ranker's reasons if it is given.
    fn page(&self, shown: &[Ranked], ranker: Option<&dyn Ranker>) -> Page {
        let places: Vec<usize> = shown.iter().map(|ranked| ranked.candidate).collect();
        let reasons = ranker.map_or_else(|| vec![Vec::new(); shown.len()], |ranker| ranker.explain(self, &places));
        let items = shown.iter().zip(reasons).map(|(ranked, reasons)| self.item(ranked, reasons));
        let personal = self.reader_facts().is_some_and(|reader| {
            let acts = [&reader.responses, &reader.posts, reader.feedback()];
            acts.iter().any(|acts| !acts.before(self.at).is_empty()) || reader.tag_choices(self.at).next().is_some()
        });
        Page { items: items.collect(), at: self.at, question: self.question, personal }
    }

    fn item(&self, ranked: &Ranked, mut reasons: Vec<String>) -> Item {
        let post = self.candidates()[ranked.candidate].post;
        let content = self.annotation(post);
        let related =
            |other: Option<PostIx>| other.filter(|&other| self.may_show(other)).map(|other| PostView::new(self, other));
        let (view, reposted_by) = (PostView::new(self, post), self.reposters(post));
        reasons.insert(0, self.source(post, &view.author, &reposted_by));
        Item {
            post: view,
            score: ranked.score,
            reasons,
            reposted_by,
            quotes: related(content.quote_of()),
            replies_to: related(content.reply_to()),
        }
    }

    fn reposters(&self, post: PostIx) -> Vec<Person> {
        let reposts = self.reader.into_iter().flat_map(|reader| self.history().reposts_followed(reader, post, self.at));
        let mut named = FxHashSet::default();
        let users =
            reposts.map(|act| act.user).filter(|&user| !self.filters.shuns(self.history(), user) && named.insert(user));
        users.take(MOST_REPOSTERS).map(|user| Person::of(self.history(), user)).collect()
    }

    fn source(&self, post: PostIx, author: &Person, reposted_by: &[Person]) -> String {
        let history = self.history();
        match (self.reader, reposted_by) {
            (Some(reader), _) if reader == self.post(post).author => "you wrote it".into(),
            (Some(reader), _) if history.follows(reader, self.post(post).author, self.at) => {
                format!("you follow {}", author.short_name())
            }
            (_, [reposter, ..]) => format!("reposted by {}, whom you follow", reposter.short_name()),
            (Some(reader), _) if history.was_delivered(reader, post, self.at) => "it came in your timeline".into(),
            _ => "from beyond your timeline".into(),
        }
    }
}

impl PostView {
    fn new(scene: &Scene<'_>, post: PostIx) -> Self {
        let (facts, content) = (scene.post(post), scene.history().content(post, scene.at));
        let owned = |text: Option<&str>| text.map(str::to_owned);
        let media = |media: &Attachment<'_>| Media {
            kind: owned(media.kind),
            url: owned(media.url),
            preview_url: owned(media.preview_url),
            alt: owned(media.alt),
        };
        Self {
            post: scene.history().post_id(post).to_owned(),
            author: Person::of(scene.history(), facts.author),
            time: facts.written,
            text: content.text.to_owned(),
            warning: owned(content.warning),
            lang: owned(content.lang),
            url: owned(content.url),
            media: content.media.iter().map(media).collect(),
            labels: content.labels.into_iter().map(str::to_owned).collect(),
        }
    }
}

impl Person {
    /// A user as they are now.
    pub fn of(history: &History, user: UserIx) -> Self {
        let account = history.user(user).account(Time::MAX);
        Self {
            id: history.user_id(user).to_owned(),
            handle: account.and_then(|account| account.handle.clone()),
            name: account.and_then(|account| account.name.clone()),
            avatar: account.and_then(|account| account.avatar.clone()),
        }
    }

    /// The name, else the handle, else the id.
    pub fn short_name(&self) -> String {
        let given = [&self.name, &self.handle].into_iter().flatten().find(|name| !name.trim().is_empty());
        given.unwrap_or(&self.id).clone()
    }
}
