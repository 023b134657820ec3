//! Splits each user's posts into ten folds and draws the pools that all methods rank.

use ebbtide_baselines::tags::{Corpus, Encoded, Method, Offer, Training};
use rand::seq::{SliceRandom, index};
use rand::{SeedableRng, rngs::StdRng};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::measures::Ranked;

/// How many folds a user's posts are dealt into.
pub const FOLDS: usize = 10;
/// A pool holds this many posts of others for each of the user's own.
const OTHERS_PER_OWN: usize = 9;

/// The fold of each post of a corpus.
pub struct Folds<'a> {
    pub(crate) corpus: &'a Corpus,
    /// How many of the folds are tested.
    pub count: usize,
    pub(super) seed: u64,
    /// `None` for a post whose author is not a member.
    pub(super) of_post: Vec<Option<usize>>,
}

/// A training set, and for each user the posts to be ranked.
pub(crate) struct Fold<'a> {
    /// What methods may learn from.
    pub training: Training<'a>,
    corpus: &'a Corpus,
    /// The test posts, as places in the corpus.
    tests: Vec<usize>,
    /// For each user, places in `tests` and whether the post is theirs, shuffled to break ties.
    pub(super) pools: Vec<Vec<(usize, bool)>>,
}

impl<'a> Folds<'a> {
    /// Deals each member's posts at random, keeping their repeats of a text together. The first `count` are tested.
    pub fn new(corpus: &'a Corpus, seed: u64, count: usize) -> Self {
        let mut of_post = vec![None; corpus.posts.len()];
        for member in &corpus.members {
            let mut likes = member.likes.clone();
            likes.shuffle(&mut StdRng::seed_from_u64(seed ^ member.key));
            let mut of_text = FxHashMap::default();
            for post in likes {
                let next = of_text.len() % FOLDS;
                of_post[post] = Some(*of_text.entry(&corpus.posts[post].text.words).or_insert(next));
            }
        }
        Self { corpus, count: count.min(FOLDS), seed, of_post }
    }

    /// Tests on one fold and trains on the other nine.
    pub(super) fn fold(&self, test: usize) -> Fold<'a> {
        self.split(test, test)
    }

    /// For tuning: a split of the first fold's training posts, which leaves its test posts out altogether.
    pub(crate) fn validation(&self) -> Fold<'a> {
        self.split(1, 0)
    }

    /// Does `work` on each fold to be tested, holding no more of them in memory than there are threads.
    pub(crate) fn map<T: Send>(&self, work: impl Fn(Fold<'a>) -> T + Sync) -> Vec<T> {
        let tests: Vec<usize> = (0..self.count).collect();
        let together = |tests: &[usize]| tests.par_iter().map(|&test| work(self.fold(test))).collect::<Vec<_>>();
        tests.chunks(rayon::current_num_threads()).flat_map(together).collect()
    }

    fn split(&self, test: usize, unused: usize) -> Fold<'a> {
        let corpus = self.corpus;
        let training =
            Training::new(corpus, |post| self.of_post[post].is_some_and(|fold| fold != test && fold != unused));
        let tests: Vec<usize> = (0..corpus.posts.len()).filter(|&post| self.of_post[post] == Some(test)).collect();
        let pools = (0..corpus.members.len()).into_par_iter().map(|user| self.pool(user, test, &tests)).collect();
        Fold { training, corpus, tests, pools }
    }

    fn pool(&self, user: usize, test: usize, tests: &[usize]) -> Vec<(usize, bool)> {
        let (member, words) = (&self.corpus.members[user], |post: usize| &self.corpus.posts[post].text.words);
        let rng = &mut StdRng::seed_from_u64(self.seed ^ member.key.rotate_left(1 + test as u32));
        let own_texts: FxHashSet<_> = member.likes.iter().map(|&post| words(post)).collect();
        let mut pool: Vec<_> =
            member.likes.iter().filter_map(|post| Some((tests.binary_search(post).ok()?, true))).collect();
        // Drawing twice as many as are wanted leaves enough when the user's own texts have been taken out.
        let wanted = OTHERS_PER_OWN * pool.len();
        let drawn = index::sample(rng, tests.len(), (2 * wanted).min(tests.len())).into_iter();
        pool.extend(
            drawn.filter(|&place| !own_texts.contains(words(tests[place]))).take(wanted).map(|place| (place, false)),
        );
        pool.shuffle(rng);
        pool
    }
}

impl Fold<'_> {
    /// Each user's pool in the order that `method` gives it. The method is shown texts and nothing else.
    pub fn rank(&self, method: &dyn Method) -> Vec<Ranked> {
        let texts: Vec<Encoded> =
            self.tests.par_iter().map(|&post| method.encode(&self.corpus.posts[post].text)).collect();
        let rank = |(user, pool): (usize, &Vec<(usize, bool)>)| {
            let offers: Vec<Offer> =
                pool.iter().map(|&(place, _)| Offer { text: &texts[place], origin: None }).collect();
            Ranked::new(method.score(user, &offers).into_iter().zip(pool.iter().map(|&(_, own)| own)).collect())
        };
        self.pools.par_iter().enumerate().map(rank).collect()
    }
}
