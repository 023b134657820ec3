//! Topics and readers' profiles, as people read them.

use std::collections::BTreeMap;

use ebbtide_events::{Span, Time};
use ebbtide_models::attention::Curves;
use ebbtide_models::lifespan::{DEFAULT_AREA, Estimator, Level};
use ebbtide_models::sparse;
use ebbtide_text::{TokenKind, for_each_token};
use serde::Serialize;
use utoipa::ToSchema;

use crate::engine::Engine;
use crate::features::remembered_posts;
use crate::filters::Filters;
use crate::history::{Setting, UserIx};
use crate::tags::Tag;

const TOP_WORDS: usize = 10;
const MOST_INTERESTS: usize = 12;
/// A topic with a smaller share of a reader's posts is noise.
const LEAST_INTEREST: f32 = 0.01;
const MOST_ENTITIES: usize = 12;
const ENTITY_HALF_LIFE: Span = Span::DAY.times(3);
const CURVE_HOURS: [f32; 15] = [0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 9.0, 12.0, 18.0, 24.0, 30.0, 36.0, 48.0];

/// A topic, for everyone.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Topic {
    /// Its number in this model. Training numbers topics anew.
    pub id: u32,
    /// A short name.
    pub label: String,
    /// The words that best describe it.
    pub words: Vec<String>,
    /// Its share of all words.
    pub share: f32,
    /// The age by which half of a typical reader's engagements have come.
    pub half_life_hours: f32,
    /// The age at which `+topic-lifespan` drops its posts, if there is one.
    pub lifespan_hours: Option<f64>,
    /// Its attention curve.
    pub curve: Vec<CurvePoint>,
}

/// A point on an attention curve.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct CurvePoint {
    /// A post's age.
    pub hours: f32,
    /// The share of engagements still to come.
    pub remaining: f32,
}

/// What is known of one reader's interests.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Profile {
    /// The reader's id.
    pub reader: String,
    /// Whether any event names them.
    pub known: bool,
    /// The age by which half of their engagements have come.
    pub half_life_hours: f32,
    /// The learned group of readers whose attention fades like theirs.
    pub group: Option<u64>,
    /// Their main topics, strongest first.
    pub topics: Vec<Interest>,
    /// The tags they gave, then those learned from their posts.
    pub tags: Vec<Tag>,
    /// The names, hashtags and links that have held their interest lately, strongest first.
    pub entities: Vec<Entity>,
    /// The lifespans they set themselves.
    pub lifespans: Vec<ChosenLifespan>,
    /// The words they mute.
    pub muted_words: Vec<String>,
}

/// A topic, for one reader.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Interest {
    /// The topic's number.
    pub id: u32,
    /// A short name.
    pub label: String,
    /// The words that best describe it.
    pub words: Vec<String>,
    /// Its share of what the reader lately wrote and responded to.
    pub interest: f32,
    /// Its half-life for this reader.
    pub half_life_hours: f32,
    /// Its half-life for a typical reader.
    pub overall_half_life_hours: f32,
    /// The age at which `+personal-lifespan` drops its posts, if there is one.
    pub lifespan_hours: Option<f64>,
    /// Its attention curve for this reader.
    pub curve: Vec<CurvePoint>,
}

/// A subject finer than a topic.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Entity {
    /// The name, `#hashtag` or link.
    pub name: String,
    /// `name`, `hashtag` or `link`.
    pub kind: &'static str,
    /// The posts that held it, each counting half as much every three days.
    pub weight: f32,
}

/// A lifespan that a reader set.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ChosenLifespan {
    /// The word that names the subject.
    pub word: String,
    /// How long such posts stay worth reading.
    pub hours: f64,
}

impl Engine {
    /// Every topic, largest first. There are none before training.
    pub fn topics(&self) -> Vec<Topic> {
        let (model, estimator) = (self.model(), Estimator::normal(DEFAULT_AREA));
        let curves = model.attention.everyone();
        let describe = |(id, &share)| Topic {
            id,
            label: model.text.label(id),
            words: self.top_words(id),
            share,
            half_life_hours: curves.half_life(id),
            lifespan_hours: model.lifespans.of_topic(id, estimator),
            curve: curve(&curves, id),
        };
        (0..).zip(model.text.topics.shares()).map(describe).collect()
    }

    /// A reader's interests just before `at`. An unknown reader has none.
    pub fn profile(&self, reader: &str, at: Time) -> Profile {
        let attention = &self.model().attention;
        let half_life = |curves: Curves| curves.curve(&[]).half_life();
        let Some(user) = self.history().find_user(reader) else {
            return Profile {
                reader: reader.into(),
                half_life_hours: half_life(attention.everyone()),
                ..Profile::default()
            };
        };
        let facts = self.history().user(user);
        let chosen = |set: &Setting| ChosenLifespan { word: set.word.clone(), hours: set.span.hours() };
        Profile {
            reader: reader.into(),
            known: true,
            half_life_hours: half_life(attention.reader(facts.key)),
            group: attention.group(facts.key),
            topics: self.interests(user, at),
            tags: self.view().tags(user, at),
            entities: self.entities(user, at),
            lifespans: facts.lifespans(at).map(chosen).collect(),
            muted_words: facts.muted_words().map(str::to_owned).collect(),
        }
    }

    fn interests(&self, reader: UserIx, at: Time) -> Vec<Interest> {
        let (model, key) = (self.model(), self.history().user(reader).key);
        let mut sums = vec![0.0; model.text.topics.topic_count()];
        for act in remembered_posts(self.history(), reader, at) {
            for (topic, share) in sparse::unpack(self.view().annotation(act.post, at).topics()) {
                sums[topic as usize] += share;
            }
        }
        let total = sums.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let shares = (0..).zip(sums).map(|(topic, sum)| (topic, sum / total));
        let strongest =
            sparse::strongest(shares.filter(|&(_, share)| share >= LEAST_INTEREST).collect(), MOST_INTERESTS);

        let (own, overall) = (model.attention.reader(key), model.attention.everyone());
        let rule = model.lifespans.rule(key, Level::Personal, Estimator::normal(DEFAULT_AREA));
        let describe = |(id, interest)| Interest {
            id,
            label: model.text.label(id),
            words: self.top_words(id),
            interest,
            half_life_hours: own.half_life(id),
            overall_half_life_hours: overall.half_life(id),
            lifespan_hours: rule.lifespan(id),
            curve: curve(&own, id),
        };
        strongest.into_iter().map(describe).collect()
    }

    /// Read from the text, because the vocabulary cannot spell the entities that appeared after training. Only
    /// posts that the reader may still see are read.
    fn entities(&self, reader: UserIx, at: Time) -> Vec<Entity> {
        let (mut weights, filters) =
            (BTreeMap::<(String, &str), f32>::new(), Filters::new(self.history(), Some(reader)));
        for act in
            remembered_posts(self.history(), reader, at).filter(|act| filters.allow(self.history(), act.post, at))
        {
            let weight = (-(at - act.time).hours() / ENTITY_HALF_LIFE.hours()).exp2() as f32;
            for_each_token(self.history().content(act.post, at).text, |kind, name| {
                let kind = match kind {
                    TokenKind::Name => "name",
                    TokenKind::Hashtag => "hashtag",
                    TokenKind::Link => "link",
                    TokenKind::Word | TokenKind::Mention => return,
                };
                *weights.entry((name.to_owned(), kind)).or_default() += weight;
            });
        }
        let mut entities: Vec<Entity> =
            weights.into_iter().map(|((name, kind), weight)| Entity { name, kind, weight }).collect();
        entities.retain(|entity| entity.weight >= LEAST_INTEREST);
        entities.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        entities.truncate(MOST_ENTITIES);
        entities
    }

    fn top_words(&self, topic: u32) -> Vec<String> {
        self.model().text.top_words(topic, TOP_WORDS).into_iter().map(str::to_owned).collect()
    }
}

fn curve(curves: &Curves, topic: u32) -> Vec<CurvePoint> {
    let curve = curves.curve(&[sparse::Packed::new(topic, 1.0)]);
    CURVE_HOURS.map(|hours| CurvePoint { hours, remaining: curve.remaining(hours) }).into()
}
