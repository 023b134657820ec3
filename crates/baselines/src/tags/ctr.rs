//! Collaborative tweet ranking (after Chen et al. 2012): latent factors and a few features, learned from pairs.

use ebbtide_models::kernels::{add_scaled, dot, vectorised};
use ebbtide_models::sparse::{self, Matrix, Vector};
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::embedding::{Embedding, Random, sigmoid};
use super::training::{Idf, Rows};
use super::{Encoded, Method, Offer, Origin, Parameters, Post, Text, Training};

const FACTORS: usize = 64;
const RATE: f32 = 0.05;
const EPOCHS: usize = 20;
const INITIAL_DEVIATION: f32 = 0.1;

type Features = [f32; 7];
type Factors = [f32; FACTORS];

pub(super) struct Ctr {
    facts: Facts,
    words: Rows,
    user_factors: Embedding,
    word_factors: Embedding,
    author_factors: Embedding,
    author_biases: Vec<f32>,
    feature_weights: Features,
    /// One over each feature's deviation. Its mean would shift all scores alike.
    feature_scales: Features,
}

/// What the features are read from.
struct Facts {
    idf: Idf,
    /// The sum of each user's posts as unit tf-idf vectors, and its squared length.
    centroids: Vec<(Vector, f32)>,
    /// Each author's row and number of followers. Empty when authors are hidden.
    authors: FxHashMap<u64, (u32, u32)>,
    /// How many of an author's posts a user likes.
    interactions: FxHashMap<(usize, u64), u32>,
}

/// A training post with a user who likes it.
struct Example<'a> {
    user: usize,
    post: &'a Post,
    words: Vec<u32>,
    tf_idf: Vector,
    origin: Option<Origin>,
    author: Option<u32>,
}

impl Ctr {
    pub fn fit(training: &Training, parameters: &Parameters) -> Self {
        let rng = &mut Random::seed_from_u64(parameters.seed);
        let (facts, words) = (Facts::new(training), training.common_terms(2, |text| text.words.iter().copied()));
        let mut model = Self {
            user_factors: Embedding::normal(training.users.len(), FACTORS, INITIAL_DEVIATION, rng),
            word_factors: Embedding::normal(words.counts.len(), FACTORS, INITIAL_DEVIATION, rng),
            author_factors: Embedding::normal(facts.authors.len(), FACTORS, INITIAL_DEVIATION, rng),
            author_biases: vec![0.0; facts.authors.len()],
            feature_weights: Features::default(),
            feature_scales: Features::default(),
            facts,
            words,
        };
        let examples: Vec<Example> = training.likes().map(|(user, post)| model.example(training, user, post)).collect();
        // Where authors show, a user's own posts would teach only that they like themselves.
        let teaches =
            |liked: &&Example| liked.origin.is_none_or(|origin| origin.author != training.users[liked.user].key);
        let liked: Vec<_> = examples
            .par_iter()
            .filter(teaches)
            .map(|liked| (liked, model.facts.of_example(liked.user, liked, true)))
            .collect();
        model.feature_scales = feature_scales(liked.iter().map(|(_, features)| features));
        for _ in 0..EPOCHS {
            // Pairs are made user by user, while that user's facts are in the cache, and only then shuffled.
            let pair = |&(liked, features): &(_, Features)| {
                let (&Example { user, .. }, other) = (liked, examples.choose(rng)?);
                let unliked =
                    training.users[user].posts.binary_search_by_key(&other.post.key, |post| post.key).is_err();
                unliked.then(|| [(liked, features), (other, model.facts.of_example(user, other, false))])
            };
            let mut pairs: Vec<[(&Example, Features); 2]> = liked.iter().filter_map(pair).collect();
            pairs.shuffle(rng);
            for pair in pairs {
                vectorised(
                    #[inline(always)]
                    || model.descend(pair[0].0.user as u32, pair, parameters.penalty),
                );
            }
        }
        model
    }

    fn example<'a>(&self, training: &Training, user: usize, post: &'a Post) -> Example<'a> {
        let origin = training.shows_authors.then_some(post.origin);
        let words = self.words.of(post.text.words.iter().copied()).collect();
        Example {
            user,
            post,
            words,
            tf_idf: self.facts.idf.of_post(&post.text),
            origin,
            author: self.facts.row_of(origin),
        }
    }

    #[inline(always)]
    fn text_factors(&self, words: &[u32]) -> Factors {
        let mut factors = [0.0; FACTORS];
        for &word in words {
            add_scaled(&mut factors, word_share(words), &self.word_factors[word]);
        }
        factors
    }

    #[inline(always)]
    fn predict(&self, user: u32, text: &[f32], author: Option<u32>, features: &Features) -> f32 {
        let user = &self.user_factors[user];
        let by_author = author.map(|row| dot(user, &self.author_factors[row]) + self.author_biases[row as usize]);
        let by_features = features.iter().zip(self.feature_scales).zip(self.feature_weights);
        dot(user, text)
            + by_author.unwrap_or(0.0)
            + by_features.map(|((x, scale), weight)| x * scale * weight).sum::<f32>()
    }

    /// One step towards ranking the first of the pair above the second.
    #[inline(always)]
    fn descend(&mut self, user: u32, pair: [(&Example, Features); 2], penalty: f32) {
        let texts = [self.text_factors(&pair[0].0.words), self.text_factors(&pair[1].0.words)];
        let liked = self.predict(user, &texts[0], pair[0].0.author, &pair[0].1);
        let step = RATE * sigmoid(self.predict(user, &texts[1], pair[1].0.author, &pair[1].1) - liked);
        let kept = 1.0 - 2.0 * RATE * penalty;
        let taste: Factors = self.user_factors[user].try_into().expect("rows have this width");
        let mut pull = [0.0; FACTORS];
        for (((example, features), text), sign) in pair.iter().zip(&texts).zip([1.0, -1.0]) {
            add_scaled(&mut pull, sign, text);
            for &word in &example.words {
                shrink_and_add(&mut self.word_factors[word], kept, sign * step * word_share(&example.words), &taste);
            }
            if let Some(author) = example.author {
                add_scaled(&mut pull, sign, &self.author_factors[author]);
                shrink_and_add(&mut self.author_factors[author], kept, sign * step, &taste);
                shrink_and_add(&mut self.author_biases[author as usize..][..1], kept, sign * step, &[1.0]);
            }
            let scaled: Features = std::array::from_fn(|feature| features[feature] * self.feature_scales[feature]);
            add_scaled(&mut self.feature_weights, sign * step, &scaled);
        }
        self.feature_weights = self.feature_weights.map(|weight| weight * kept);
        shrink_and_add(&mut self.user_factors[user], kept, step, &pull);
    }
}

impl Method for Ctr {
    fn encode(&self, text: &Text) -> Encoded {
        let factors = self.text_factors(&self.words.of(text.words.iter().copied()).collect::<Vec<_>>());
        Encoded { sparse: self.facts.idf.of_post(text), dense: [&factors[..], &shape(text)].concat() }
    }

    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32> {
        let score = |post: &Offer| {
            let (factors, shape) = post.text.dense.split_at(FACTORS);
            let features = self.facts.features(user, shape, &post.text.sparse, post.origin, false);
            self.predict(user as u32, factors, self.facts.row_of(post.origin), &features)
        };
        posts.iter().map(score).collect()
    }
}

impl Facts {
    fn new(training: &Training) -> Self {
        let idf = training.idf.clone();
        let sums = training
            .users
            .par_iter()
            .map(|user| sparse::sum(user.posts.iter().flat_map(|post| idf.of_post(&post.text))));
        let sums: Matrix = sums.collect();
        let centroids = sums.into_iter().map(|sum| (sum.clone(), sparse::dot(&sum, &sum))).collect();
        let (mut authors, mut interactions) = (FxHashMap::<u64, (u32, u32)>::default(), FxHashMap::default());
        for (user, post) in training.likes().filter(|_| training.shows_authors) {
            let next_row = authors.len() as u32;
            authors.entry(post.origin.author).or_insert((next_row, 0));
            *interactions.entry((user, post.origin.author)).or_default() += 1;
        }
        for followee in training.users.iter().flat_map(|user| &user.followees) {
            authors.entry(*followee).and_modify(|(_, followers)| *followers += 1);
        }
        Self { idf, centroids, authors, interactions }
    }

    fn row_of(&self, origin: Option<Origin>) -> Option<u32> {
        Some(self.authors.get(&origin?.author)?.0)
    }

    fn of_example(&self, user: usize, example: &Example, liked: bool) -> Features {
        self.features(user, &shape(&example.post.text), &example.tf_idf, example.origin, liked)
    }

    /// A post that the user `liked` in training is first taken out of the facts, or they would give it away.
    fn features(
        &self,
        user: usize,
        shape: &[f32],
        tf_idf: &[(u32, f32)],
        origin: Option<Origin>,
        liked: bool,
    ) -> Features {
        let own = f32::from(liked);
        let (centroid, square) = &self.centroids[user];
        let product = sparse::dot(centroid, tf_idf);
        let cosine = (product - own) / (square - own * (2.0 * product - 1.0)).max(0.01).sqrt();
        let counts = origin.map_or([0.0; 3], |Origin { author, responses }| {
            let followers = self.authors.get(&author).map_or(0, |&(_, followers)| followers);
            let interactions = self.interactions.get(&(user, author)).copied().unwrap_or(0);
            [responses as f32 - own, followers as f32, interactions as f32 - own]
        });
        let [popularity, followers, interactions] = counts.map(|count| count.max(0.0).ln_1p());
        [shape[0], shape[1], shape[2], cosine, popularity, followers, interactions]
    }
}

fn shape(text: &Text) -> [f32; 3] {
    [text.words.len() as f32, f32::from(text.has_link), f32::from(text.hashtags)]
}

fn feature_scales<'a>(rows: impl ExactSizeIterator<Item = &'a Features> + Clone) -> Features {
    std::array::from_fn(|feature| {
        let values = rows.clone().map(|row| f64::from(row[feature]));
        let mean = values.clone().sum::<f64>() / rows.len() as f64;
        let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / rows.len() as f64).sqrt();
        if deviation > 1e-3 { deviation.recip() as f32 } else { 0.0 }
    })
}

#[inline(always)]
fn word_share(words: &[u32]) -> f32 {
    (words.len() as f32).sqrt().recip()
}

#[inline(always)]
fn shrink_and_add(target: &mut [f32], kept: f32, scale: f32, source: &[f32]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target = kept * *target + scale * source);
}
