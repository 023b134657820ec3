//! UEMR (after Yu, Wan and Zhou 2016): paragraph vectors whose contexts also predict the user.

use ebbtide_models::kernels::{add_scaled, dot, vectorised};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, weighted::WeightedAliasIndex};

use super::embedding::{Embedding, Random, sigmoid};
use super::training::Rows;
use super::{Encoded, Method, Offer, Parameters, Text, Training};

/// The nearest whole number of processor vectors to the usual 100.
const DIMENSIONS: usize = 96;
const WINDOW: usize = 5;
const NEGATIVES: usize = 5;
const EPOCHS: usize = 10;
const LEAST_WORD_COUNT: u32 = 5;

type Point = [f32; DIMENSIONS];

pub(super) struct Uemr {
    rows: Rows,
    context_words: Embedding,
    centre_words: Targets,
    users: Targets,
    rate: f32,
    seed: u64,
}

/// The vectors of what a context predicts, and how to draw wrong answers.
struct Targets {
    vectors: Embedding,
    noise: Option<WeightedAliasIndex<f32>>,
}

impl Targets {
    fn new(counts: impl ExactSizeIterator<Item = f32>) -> Self {
        let vectors = Embedding::zeros(counts.len(), DIMENSIONS);
        Self { vectors, noise: WeightedAliasIndex::new(counts.map(|count| count.powf(0.75)).collect()).ok() }
    }

    /// Negative sampling: the right answer and some wrong ones, each with how far `context` is from telling which.
    #[inline(always)]
    fn errors(&self, context: &Point, answer: u32, rng: &mut Random) -> [(u32, f32); NEGATIVES + 1] {
        let noise = self.noise.as_ref().expect("there is at least the right answer");
        let mut errors = [(answer, 1.0); NEGATIVES + 1];
        errors[1..].fill_with(|| (noise.sample(rng) as u32, 0.0));
        let mut products = [0.0; NEGATIVES + 1];
        for (product, (target, _)) in products.iter_mut().zip(errors) {
            *product = dot(context, &self.vectors[target]);
        }
        for ((target, error), product) in errors.iter_mut().zip(products) {
            if *error > 0.0 || *target != answer {
                *error -= sigmoid(product);
            }
        }
        errors
    }

    /// Moves the targets one step, and adds the context's own step to `gradient`.
    #[inline(always)]
    fn learn(&mut self, context: &Point, answer: u32, rate: f32, gradient: &mut Point, rng: &mut Random) {
        for (target, error) in self.errors(context, answer, rng) {
            add_scaled(gradient, rate * error, &self.vectors[target]);
            add_scaled(&mut self.vectors[target], rate * error, context);
        }
    }
}

impl Uemr {
    pub fn fit(training: &Training, parameters: &Parameters) -> Self {
        let rng = &mut Random::seed_from_u64(parameters.seed);
        let rows = training.common_terms(LEAST_WORD_COUNT, |text| text.words.iter().copied());
        let mut posts: Vec<(u32, Vec<u32>, Point)> = training
            .likes()
            .map(|(user, post)| (user as u32, rows.of(post.text.words.iter().copied()).collect(), [0.0; DIMENSIONS]))
            .collect();
        let mut model = Self {
            context_words: Embedding::normal(rows.counts.len(), DIMENSIONS, 0.01, rng),
            centre_words: Targets::new(rows.counts.iter().map(|&count| count as f32)),
            users: Targets::new(training.users.iter().map(|user| user.posts.len() as f32)),
            rate: parameters.embedding_rate,
            seed: parameters.seed,
            rows,
        };
        posts.shuffle(rng);
        let per_post = (posts.len() as f32).recip();
        for epoch in 0..EPOCHS {
            for (done, (user, words, post)) in posts.iter_mut().enumerate() {
                let rate = model.rate_after(epoch as f32 + done as f32 * per_post);
                vectorised(
                    #[inline(always)]
                    || model.learn(*user, words, post, rate, rng),
                );
            }
        }
        model
    }

    fn rate_after(&self, epochs: f32) -> f32 {
        self.rate * (1.0 - epochs / EPOCHS as f32)
    }

    #[inline(always)]
    fn learn(&mut self, user: u32, words: &[u32], post: &mut Point, rate: f32, rng: &mut Random) {
        for (centre, &word) in words.iter().enumerate() {
            let (context, mut gradient) = (self.context(words, centre, post), [0.0; DIMENSIONS]);
            self.centre_words.learn(&context, word, rate, &mut gradient, rng);
            self.users.learn(&context, user, rate, &mut gradient, rng);
            add_scaled(post, 1.0, &gradient);
            for neighbour in window(words, centre) {
                add_scaled(&mut self.context_words[neighbour], 1.0, &gradient);
            }
        }
    }

    /// The mean of the post's vector and those of the words around `centre`.
    #[inline(always)]
    fn context(&self, words: &[u32], centre: usize, post: &Point) -> Point {
        let share = ((window(words, centre).count() + 1) as f32).recip();
        let mut context = post.map(|value| value * share);
        for neighbour in window(words, centre) {
            add_scaled(&mut context, share, &self.context_words[neighbour]);
        }
        context
    }

    /// The sum of a new post's contexts. Its vector is learned from its words alone, with all else frozen.
    #[inline(always)]
    fn infer(&self, words: &[u32]) -> Point {
        let rng = &mut Random::seed_from_u64(self.seed);
        let (mut post, mut sum) = ([0.0; DIMENSIONS], [0.0; DIMENSIONS]);
        for epoch in 0..EPOCHS {
            let rate = self.rate_after(epoch as f32);
            for (centre, &word) in words.iter().enumerate() {
                for (target, error) in self.centre_words.errors(&self.context(words, centre, &post), word, rng) {
                    add_scaled(&mut post, rate * error, &self.centre_words.vectors[target]);
                }
            }
        }
        for centre in 0..words.len() {
            add_scaled(&mut sum, 1.0, &self.context(words, centre, &post));
        }
        sum
    }
}

impl Method for Uemr {
    fn encode(&self, text: &Text) -> Encoded {
        let words: Vec<u32> = self.rows.of(text.words.iter().copied()).collect();
        let point = vectorised(
            #[inline(always)]
            || self.infer(&words),
        );
        Encoded { dense: unit(&point), ..Encoded::default() }
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        let user = unit(&self.users.vectors[user as u32]);
        posts.iter().map(|post| dot(&user, &post.text.dense)).collect()
    }
}

#[inline(always)]
fn window(words: &[u32], centre: usize) -> impl Iterator<Item = u32> {
    let (before, after) = (&words[centre.saturating_sub(WINDOW)..centre], &words[centre + 1..]);
    before.iter().chain(&after[..after.len().min(WINDOW)]).copied()
}

fn unit(point: &[f32]) -> Vec<f32> {
    let length = dot(point, point).sqrt().max(f32::MIN_POSITIVE);
    point.iter().map(|value| value / length).collect()
}
