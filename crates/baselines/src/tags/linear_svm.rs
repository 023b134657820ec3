//! A linear SVM for each user against all others, on tf-idf vectors: the usual strong classifier for text.
//!
//! It minimises the squared hinge loss by dual coordinate descent (Hsieh et al. 2008), as LIBLINEAR does.

use ebbtide_models::kernels::{add_scaled, dot, vectorised};
use ebbtide_models::sparse::{self, Vector};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::content::engine_terms;
use super::embedding::{Embedding, Random};
use super::training::Rows;
use super::{Encoded, Method, Offer, Parameters, Text, Training};

/// Users are trained this many at a time, which shares the reading of each post among them.
const BLOCK: usize = 32;
const EPOCHS: usize = 10;

pub(super) struct LinearSvm {
    terms: Rows,
    idf: Vec<f32>,
    /// For each block of users, a row of weights for each term and one for the intercept.
    blocks: Vec<Embedding>,
}

impl LinearSvm {
    pub fn fit(training: &Training, parameters: &Parameters) -> Self {
        let (terms, posts) = (engine_terms(training), training.likes().count() as f32);
        let idf = terms.counts.iter().map(|&with| 1.0 + ((1.0 + posts) / (1.0 + with as f32)).ln()).collect();
        let mut model = Self { terms, idf, blocks: Vec::new() };
        let examples: Vec<_> = training.likes().map(|(user, post)| (user, model.encode(&post.text).sparse)).collect();
        for first_user in (0..training.users.len()).step_by(BLOCK) {
            let weights = vectorised(
                #[inline(always)]
                || fit_block(&examples, first_user, model.idf.len() + 1, parameters),
            );
            model.blocks.push(weights);
        }
        model
    }
}

#[inline(always)]
fn fit_block(examples: &[(usize, Vector)], first_user: usize, columns: usize, parameters: &Parameters) -> Embedding {
    let (mut weights, mut duals) = (Embedding::zeros(columns, BLOCK), Embedding::zeros(examples.len(), BLOCK));
    let (rng, softness) = (&mut Random::seed_from_u64(parameters.seed), 0.5 / parameters.cost);
    let mut order: Vec<u32> = (0..examples.len() as u32).collect();
    for _ in 0..EPOCHS {
        order.shuffle(rng);
        for &example in &order {
            let (owner, post) = &examples[example as usize];
            let (mut margins, mut steps, mut curvature) = ([0.0; BLOCK], [0.0; BLOCK], softness);
            for &(term, value) in post {
                add_scaled(&mut margins, value, &weights[term]);
                curvature += value * value;
            }
            for (lane, dual) in duals[example].iter_mut().enumerate() {
                let label = if first_user + lane == *owner { 1.0 } else { -1.0 };
                let change = ((1.0 - label * margins[lane] - softness * *dual) / curvature).max(-*dual);
                *dual += change;
                steps[lane] = label * change;
            }
            if dot(&steps, &steps) > 0.0 {
                for &(term, value) in post {
                    add_scaled(&mut weights[term], value, &steps);
                }
            }
        }
    }
    weights
}

impl Method for LinearSvm {
    fn encode(&self, text: &Text) -> Encoded {
        let counts = sparse::counts(self.terms.of(text.terms()));
        let damped = counts.into_iter().map(|(term, count)| (term, 1.0 + count.ln())).collect();
        let mut post = sparse::unit(sparse::weighted(damped, &self.idf));
        post.push((self.idf.len() as u32, 1.0));
        post.into()
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        let (weights, lane) = (&self.blocks[user / BLOCK], user % BLOCK);
        posts
            .iter()
            .map(|post| post.text.sparse.iter().map(|&(term, value)| value * weights[term][lane]).sum())
            .collect()
    }
}
