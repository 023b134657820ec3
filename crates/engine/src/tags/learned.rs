//! Learns each reader's tags, and which tags go together.

use ebbtide_events::Time;
use ebbtide_models::sparse::{self, Matrix, Vector};
use ebbtide_models::tags::{Correlations, TagSettings, TaggedPost, expand, walk};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::engine::View;
use crate::features::remembered_posts;
use crate::history::{Act, History, PostIx, UserIx};

/// Tags are learned as they stood after these shares of all posts. The scorer then learns from tags that are older than
/// its cases, as they are when it serves, and not from tags that already hold the post in question.
const STAGES: [f64; 3] = [0.5, 0.8, 1.0];
/// With fewer posts to go on, the walk only repeats their words.
const FEWEST_POSTS: usize = 3;

/// The tags learned for each reader, and the correlations among all tags.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TagModel {
    /// For each stage: its time, and each reader's tags in order of their keys.
    stages: Vec<(Time, Vec<(u64, Vector)>)>,
    pub(super) correlations: Correlations,
}

impl TagModel {
    pub(crate) fn fit(view: View<'_>, until: Time) -> Self {
        let (history, vocabulary) = (view.history, &view.model.text.vocabulary);
        let idf: Vec<f32> = (0..vocabulary.len() as u32).map(|slot| vocabulary.rarity(slot)).collect();
        let mut readers = history.users();
        readers.retain(|&user| history.has_read(user, until));
        let learn_all = |cutoff: Time| {
            let learn = |&reader: &UserIx| (history.user(reader).key, learn(view, reader, cutoff, &idf));
            (cutoff, readers.par_iter().map(learn).collect())
        };
        let mut model = Self { stages: stage_times(history, until).map(learn_all).into(), ..Self::default() };
        let held = |&reader: &UserIx| {
            let facts = history.user(reader);
            let given = view.word_slots(facts.given_tags(until)).into_iter().map(|slot| (slot, 1.0));
            sparse::sum(given.chain(model.learned(facts.key, until).iter().copied()))
        };
        model.correlations = Correlations::probability(&readers.par_iter().map(held).collect::<Matrix>());
        model
    }

    /// The reader's tags from the latest stage that knew nothing from `cutoff` on.
    pub(super) fn learned(&self, reader_key: u64, cutoff: Time) -> &[(u32, f32)] {
        let Some((_, readers)) = self.stages.iter().rfind(|(time, _)| *time <= cutoff) else { return &[] };
        readers.binary_search_by_key(&reader_key, |(key, _)| *key).map_or(&[], |place| &readers[place].1)
    }
}

impl History {
    /// Whether the user had a timeline, a response or a tag before `cutoff`. Without a follow graph, any of them
    /// makes a reader.
    pub fn has_read(&self, user: UserIx, cutoff: Time) -> bool {
        let facts = self.user(user);
        !facts.responses.before(cutoff).is_empty()
            || self.is_reader(user, cutoff)
            || !facts.given_tags(cutoff).is_empty()
    }

    /// A post's reposts, likes and replies before `cutoff`, or the source's own total if that is greater.
    pub fn popularity(&self, post: PostIx, cutoff: Time) -> u64 {
        self.totals(post, cutoff).sum().max(self.post(post).responses.before(cutoff).len() as u64)
    }
}

fn stage_times(history: &History, until: Time) -> [Time; STAGES.len()] {
    let posts = || history.posts_during(Time::MIN..until);
    let count = posts().count() as f64;
    STAGES.map(|share| posts().nth((share * count) as usize).map_or(until, |act| act.time))
}

/// The walk's best words. What the reader has given or removed is applied on read, so that it acts at once.
fn learn(view: View<'_>, reader: UserIx, cutoff: Time, idf: &[f32]) -> Vector {
    let (history, settings) = (view.history, TagSettings::default());
    let acts: Vec<&Act> = remembered_posts(history, reader, cutoff).collect();
    if acts.len() < FEWEST_POSTS {
        return Vec::new();
    }
    let words = |act: &&Act| {
        let slots = view.annotation(act.post, cutoff).words().iter().map(|word| word.index());
        slots.filter(|&slot| (slot as usize) < idf.len()).collect()
    };
    let words: Vec<Vec<u32>> = acts.iter().map(words).collect();
    let posts = acts.iter().zip(&words).map(|(act, words)| TaggedPost {
        words,
        day: (act.time - cutoff).days(),
        responses: history.popularity(act.post, cutoff),
    });
    expand(&[], &walk(&posts.collect::<Vec<_>>(), idf, settings.alpha), settings.added)
}
