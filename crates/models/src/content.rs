//! How much a post's terms sound like one reader, and not like everyone else.
//!
//! A reader is a smoothed distribution over terms, as in naive Bayes, so a profile takes one pass over their posts and
//! needs no training. A post's [affinity](ContentModel::affinity) is its log-likelihood ratio under that profile.
//! Its [appeal](ContentModel::appeal) is the same for a crowd of other users. The difference ranks posts by the
//! probability that they belong to this reader: generic posts and other people's specialities both sink.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::kernels::squash;
use crate::sparse::{self, Matrix};

/// The odds that a term comes from the reader's own distribution and not from the background.
const OWN_ODDS: f32 = 1.0 / 9.0;
/// The terms of one post repeat each other's evidence, so it grows as this times the root of their number.
const SHARPNESS: f32 = 2.0;
/// The most users that stand for everyone else.
const CROWD: usize = 320;

/// What is usual among all users. The default model knows no terms and scores every post zero.
///
/// Throughout, a post is a list of distinct term ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ContentModel {
    /// For each term, `OWN_ODDS` over its background probability, which follows the number of users who use it.
    rarity: Vec<f32>,
    /// For each term, its weight in the profile of each member of the crowd.
    crowd: Matrix,
    /// Each member's share of the crowd's posts.
    shares: Vec<f32>,
}

/// How much one reader uses each term.
#[derive(Debug, Clone)]
pub struct ContentProfile {
    counts: Vec<f32>,
    /// One over the sum of the counts.
    scale: f32,
}

impl ContentProfile {
    /// The term's share of all that the reader uses.
    pub fn share(&self, term: u32) -> f32 {
        self.counts.get(term as usize).map_or(0.0, |count| count * self.scale)
    }
}

impl ContentModel {
    /// Fits the background to each user's posts, whose terms are all below `vocabulary`.
    pub fn fit(users: &[Vec<&[u32]>], vocabulary: usize) -> Self {
        let mut model = Self { rarity: rarity(users, vocabulary), ..Self::default() };
        let mut crowd: Vec<&Vec<&[u32]>> = users.iter().filter(|posts| !posts.is_empty()).collect();
        crowd.sort_by_key(|posts| Reverse(posts.len()));
        crowd.truncate(CROWD);
        let weights = |posts: &&Vec<&[u32]>| {
            let profile = model.profile(posts.iter().copied());
            let used = (0..).zip(&profile.counts).filter(|&(_, &count)| count > 0.0);
            used.map(|(term, _)| (term, model.weight(term, profile.share(term)))).collect()
        };
        model.crowd = sparse::transpose(&crowd.par_iter().map(weights).collect::<Matrix>(), vocabulary);
        let posts: usize = crowd.iter().map(|posts| posts.len()).sum();
        model.shares = crowd.iter().map(|own| own.len() as f32 / posts as f32).collect();
        model
    }

    /// The profile of a reader who wrote or liked these posts.
    pub fn profile<'a>(&self, posts: impl IntoIterator<Item = &'a [u32]>) -> ContentProfile {
        let (mut counts, mut total) = (vec![0.0; self.rarity.len()], f32::EPSILON);
        for terms in posts {
            let weight = damping(terms);
            total += weight * terms.len() as f32;
            for &term in terms {
                if let Some(count) = counts.get_mut(term as usize) {
                    *count += weight;
                }
            }
        }
        ContentProfile { counts, scale: total.recip() }
    }

    /// How much likelier a post is from the reader than from the background, in bits. Never negative.
    ///
    /// `share` gives each term's [share](ContentProfile::share) of the reader's.
    pub fn affinity(&self, share: impl Fn(u32) -> f32, terms: &[u32]) -> f32 {
        SHARPNESS * damping(terms) * terms.iter().map(|&term| self.weight(term, share(term))).sum::<f32>()
    }

    /// The crowd's affinity for a post, in bits. It is the same for every reader, so work it out once.
    pub fn appeal(&self, terms: &[u32]) -> f32 {
        let mut sums = vec![0.0; self.shares.len()];
        for &(member, weight) in terms.iter().filter_map(|&term| self.crowd.get(term as usize)).flatten() {
            sums[member as usize] += weight;
        }
        let Some(most) = sums.iter().copied().reduce(f32::max) else { return 0.0 };
        let scale = SHARPNESS * damping(terms);
        let mixture: f32 =
            sums.iter().zip(&self.shares).map(|(sum, share)| share * (scale * (sum - most)).exp2()).sum();
        scale * most + mixture.log2()
    }

    #[inline]
    fn weight(&self, term: u32, share: f32) -> f32 {
        self.rarity.get(term as usize).map_or(0.0, |rarity| squash(share * rarity))
    }
}

#[inline]
fn damping(terms: &[u32]) -> f32 {
    (terms.len().max(1) as f32).sqrt().recip()
}

fn rarity(users: &[Vec<&[u32]>], vocabulary: usize) -> Vec<f32> {
    let mut users_of = vec![0u32; vocabulary];
    let mut last_user = vec![usize::MAX; vocabulary];
    for (user, posts) in users.iter().enumerate() {
        for &term in posts.iter().copied().flatten() {
            users_of[term as usize] += u32::from(std::mem::replace(&mut last_user[term as usize], user) != user);
        }
    }
    let total = users_of.iter().map(|&users| u64::from(users)).sum::<u64>() as f32;
    users_of.iter().map(|&users| OWN_ODDS * total / users.max(1) as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERYDAY: u32 = 0;

    /// User `u` writes about terms `10u + 1` to `10u + 9`, and everyone uses the everyday term.
    fn posts_of(user: u32) -> Vec<Vec<u32>> {
        (1..9).map(|term| vec![EVERYDAY, 10 * user + term, 10 * user + term + 1]).collect()
    }

    fn fitted() -> (ContentModel, ContentProfile) {
        let posts: Vec<_> = (0..20).map(posts_of).collect();
        let users: Vec<Vec<&[u32]>> = posts.iter().map(|own| own.iter().map(Vec::as_slice).collect()).collect();
        let model = ContentModel::fit(&users, 200);
        let profile = model.profile(users[0].iter().copied());
        (model, profile)
    }

    #[test]
    fn own_subjects_beat_generic_posts_which_beat_the_subjects_of_others() {
        let (model, profile) = fitted();
        let score = |terms: &[u32]| model.affinity(|term| profile.share(term), terms) - model.appeal(terms);
        assert!(score(&[EVERYDAY, 2, 7]) > 1.0);
        assert!(score(&[EVERYDAY]).abs() < 1e-4);
        assert!(score(&[EVERYDAY, 12, 17]) < 0.0);
    }

    #[test]
    fn nothing_known_scores_zero() {
        for model in [fitted().0, ContentModel::default(), ContentModel::fit(&[vec![]], 3)] {
            let blank = model.profile([]);
            assert_eq!(model.affinity(|term| blank.share(term), &[1, 999]), 0.0);
            assert!(model.appeal(&[]).abs() < 1e-5 && model.appeal(&[999]).abs() < 1e-5);
        }
    }
}
