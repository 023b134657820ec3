//! BPACMR (after Zhong et al. 2017): a static profile from the bio and tags, and a dynamic one from recent posts.

use ebbtide_models::sparse::{self, Matrix, Vector};
use rayon::prelude::*;

use super::training::Idf;
use super::{Encoded, Method, Offer, Parameters, Text, Training, TrainingUser};

pub(super) struct Bpacmr {
    idf: Idf,
    /// A sum of cosines is one dot product with the sum of the unit profiles.
    profiles: Matrix,
}

impl Bpacmr {
    pub fn fit(training: &Training, parameters: &Parameters) -> Self {
        let idf = &training.idf;
        let stated = profiles(training, |user| idf.unit(user.bio.iter().chain(&user.initial_tags).copied()));
        let recent = profiles(training, |user| recent_interests(user, idf, parameters.half_life_days));
        let mix = |(stated, recent): (Vector, Vector)| match parameters.static_share {
            _ if stated.is_empty() => recent,
            _ if recent.is_empty() => stated,
            share => sparse::sum(sparse::scaled(stated, share).into_iter().chain(sparse::scaled(recent, 1.0 - share))),
        };
        Self { idf: idf.clone(), profiles: stated.into_par_iter().zip(recent).map(mix).collect() }
    }
}

impl Method for Bpacmr {
    fn encode(&self, text: &Text) -> Encoded {
        self.idf.of_post(text).into()
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        posts.iter().map(|post| sparse::dot(&self.profiles[user], &post.text.sparse)).collect()
    }
}

/// Each user's `own` vector or, if that is empty, the mean of their followees'.
fn profiles(training: &Training, own: impl Fn(&TrainingUser) -> Vector + Sync + Send) -> Matrix {
    let own: Matrix = training.users.par_iter().map(own).collect();
    let borrowed = |user: &TrainingUser| {
        let followees = user.followees.iter().filter_map(|&key| training.place_of(key));
        sparse::unit(sparse::sum(followees.flat_map(|followee| &own[followee]).copied()))
    };
    own.par_iter()
        .zip(&training.users)
        .map(|(own, user)| if own.is_empty() { borrowed(user) } else { own.clone() })
        .collect()
}

fn recent_interests(user: &TrainingUser, idf: &Idf, half_life_days: f32) -> Vector {
    let newest = user.posts.iter().map(|post| post.day).fold(f64::MIN, f64::max);
    let recency = |day: f64| ((day - newest) as f32 / half_life_days).exp2();
    sparse::unit(sparse::sum(
        user.posts.iter().flat_map(|post| sparse::scaled(idf.of_post(&post.text), recency(post.day))),
    ))
}
