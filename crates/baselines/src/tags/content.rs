//! Ebbtide's own content model, as a method that can be set beside the paper's.

use ebbtide_models::content::ContentModel;
use ebbtide_models::sparse;

use super::training::Rows;
use super::{Encoded, Method, Offer, Text, Training, TrainingUser};

/// As in the engine's vocabulary.
const LEAST_POSTS_PER_TERM: u32 = 3;

pub(super) struct Content {
    terms: Rows,
    model: ContentModel,
    /// The terms of each user's posts.
    posts: Vec<Vec<Vec<u32>>>,
}

/// The terms that the engine would keep: words and entities that occur in enough posts.
pub(super) fn engine_terms(training: &Training) -> Rows {
    training.common_terms(LEAST_POSTS_PER_TERM, |text| distinct(text.terms()).into_iter())
}

fn distinct(terms: impl Iterator<Item = u32>) -> Vec<u32> {
    sparse::indices(&sparse::counts(terms)).collect()
}

impl Content {
    pub fn fit(training: &Training) -> Self {
        let terms = engine_terms(training);
        let of_user =
            |user: &TrainingUser| user.posts.iter().map(|post| distinct(terms.of(post.text.terms()))).collect();
        let posts: Vec<Vec<Vec<u32>>> = training.users.iter().map(of_user).collect();
        let borrowed: Vec<Vec<&[u32]>> = posts.iter().map(|own| own.iter().map(Vec::as_slice).collect()).collect();
        Self { model: ContentModel::fit(&borrowed, terms.counts.len()), terms, posts }
    }
}

impl Method for Content {
    fn encode(&self, text: &Text) -> Encoded {
        let sparse = sparse::counts(self.terms.of(text.terms()));
        Encoded { dense: vec![self.model.appeal(&sparse::indices(&sparse).collect::<Vec<_>>())], sparse }
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        let profile = self.model.profile(self.posts[user].iter().map(Vec::as_slice));
        let affinity = |post: &Encoded| {
            self.model.affinity(|term| profile.share(term), &sparse::indices(&post.sparse).collect::<Vec<_>>())
        };
        posts.iter().map(|post| affinity(post.text) - post.text.dense[0]).collect()
    }
}
