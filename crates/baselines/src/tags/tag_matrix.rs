//! The four methods that score a post by the cosine between its tags and a user's: LeALpc, LPC, LC and ILCAUSR.

use ebbtide_models::sparse::{self, Matrix, Vector};
use ebbtide_models::tags::{Correlations, TagSettings, TaggedPost, expand, walk};
use rayon::prelude::*;

use super::{Encoded, Method, Offer, Parameters, Text, Training, TrainingUser, social};

/// Each user's row of the updated user-tag matrix, at unit length.
pub struct TagMatrix {
    correlations: Correlations,
    profiles: Matrix,
}

/// Each user's initial tags and the outcome of LeALpc's walk over their posts.
pub struct Walks<'a>(Vec<(&'a [u32], Vector)>);

impl<'a> Walks<'a> {
    /// Walks with posts weighed by `alpha`.
    pub fn new(training: &'a Training, alpha: f64) -> Self {
        let of_user = |user: &'a TrainingUser| {
            let posts = user.posts.iter();
            let posts = posts.map(|post| TaggedPost {
                words: &post.text.words,
                day: post.day,
                responses: post.origin.responses,
            });
            (&user.initial_tags[..], walk(&posts.collect::<Vec<_>>(), &training.idf.0, alpha))
        };
        Self(training.users.par_iter().map(of_user).collect())
    }

    /// Each user's tags and base weights with this many words `added`.
    pub fn expand(&self, added: usize) -> Matrix {
        self.0.par_iter().map(|(initial, walk)| expand(initial, walk, added)).collect()
    }
}

impl TagMatrix {
    /// Expanded tags and probability correlation.
    pub(super) fn lealpc(training: &Training, settings: TagSettings) -> Self {
        Self::by_probability(&Walks::new(training, settings.alpha).expand(settings.added))
    }

    /// Probability correlation on the initial tags alone.
    pub(super) fn lpc(training: &Training) -> Self {
        Self::by_probability(&topped_up(training, |_| 0))
    }

    /// Multi-tag correlation. A user without tags gets their strongest words.
    pub(super) fn lc(training: &Training, parameters: &Parameters) -> Self {
        let tags = topped_up(training, |held| if held == 0 { parameters.tags.added } else { 0 });
        Self::by_overlap(&tags, parameters.outer_share)
    }

    /// LC with every user's tags topped up, and profiles then shared among users with like ties.
    pub(super) fn ilcausr(training: &Training, parameters: &Parameters) -> Self {
        let tags = topped_up(training, |held| parameters.tags.added.saturating_sub(held));
        let own = Self::by_overlap(&tags, parameters.outer_share);
        let shared = social::diffuse(training, &own.profiles, parameters.social_share);
        Self { profiles: shared.into_iter().map(sparse::unit).collect(), ..own }
    }

    /// How many distinct tags the users hold.
    pub fn tag_count(&self) -> usize {
        self.correlations.holders().len()
    }

    /// LeALpc's last steps, from each user's tags and base weights.
    pub fn by_probability(tags: &[Vector]) -> Self {
        Self::new(tags, Correlations::probability(tags), Correlations::weigh)
    }

    fn by_overlap(tags: &[Vector], outer_share: f32) -> Self {
        let inner = Correlations::from_counts(tags, |both, first, second| both / (first + second - both));
        let correlations = inner.with_rows(|tag| {
            let direct = sparse::scaled(inner.related(tag).to_vec(), 1.0 - outer_share);
            sparse::sum(direct.into_iter().chain(sparse::scaled(outer_correlations(&inner, tag), outer_share)))
        });
        Self::new(tags, correlations, |all, own| sparse::indices(own).map(|tag| (tag, all.rarity(tag))).collect())
    }

    fn new(tags: &[Vector], correlations: Correlations, weigh: fn(&Correlations, &[(u32, f32)]) -> Vector) -> Self {
        let profiles = tags.par_iter().map(|own| sparse::unit(correlations.spread(&weigh(&correlations, own))));
        Self { profiles: profiles.collect(), correlations }
    }
}

impl Method for TagMatrix {
    fn encode(&self, text: &Text) -> Encoded {
        self.correlations.post_vector(&text.words).into()
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        posts.iter().map(|post| sparse::dot(&self.profiles[user], &post.text.sparse)).collect()
    }
}

/// Each user's initial tags and as many of their strongest tf-idf words as `wanted` asks, given how many they hold.
fn topped_up(training: &Training, wanted: impl Fn(usize) -> usize + Sync) -> Matrix {
    let top_up = |user: &TrainingUser| {
        let words = training.idf.unit(user.posts.iter().flat_map(|post| &post.text.words).copied());
        expand(&user.initial_tags, &words, wanted(user.initial_tags.len()))
    };
    training.users.par_iter().map(top_up).collect()
}

/// For each tag two steps from `tag`, the mean over the tags between them of the weaker step.
fn outer_correlations(inner: &Correlations, tag: u32) -> Vector {
    let paths = inner.related(tag).iter().flat_map(|&(between, first)| {
        let onward = inner.related(between).iter().filter(move |&&(end, _)| end != tag);
        onward.map(move |&(end, second)| (end, first.min(second)))
    });
    let paths: Vector = paths.collect();
    let ways = sparse::counts(sparse::indices(&paths));
    sparse::sum(paths).into_iter().zip(ways).map(|((end, total), (_, ways))| (end, total / ways)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_that_never_meet_are_correlated_through_a_third() {
        let users = [&[0, 1][..], &[0, 1], &[0, 2], &[2]].map(|tags| expand(tags, &[], 0));
        let correlations = TagMatrix::by_overlap(&users, 0.5).correlations;
        // Tag 0 overlaps tag 1 by 2/3 and tag 2 by 1/4.
        assert_eq!(correlations.related(1), [(0, 0.5 * 2.0 / 3.0), (2, 0.5 * 0.25)]);
    }
}
