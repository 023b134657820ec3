//! Who is in the community, what they care about and whom they follow.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::{SliceRandom, index};
use rand_distr::StandardNormal;
use rustc_hash::FxHashSet;

use crate::{Random, SUBJECTS, Settings};

/// One reader in this many follows [`MOST_FOLLOWS`] accounts.
const HEAVY_READER_EVERY: usize = 1_000;
const MOST_FOLLOWS: usize = 10_000;
/// The last authors are followed by every reader.
const CELEBRITIES: usize = 2;

/// An account's three favourite subjects, strongest first.
#[derive(Clone, Copy)]
pub(crate) struct Taste(pub [u8; 3]);

/// A followed account, and how much the reader likes it regardless of subject.
#[derive(Clone, Copy)]
pub(crate) struct Followed {
    pub account: u32,
    pub fondness: f32,
}

pub(crate) struct Community {
    pub tastes: Vec<Taste>,
    /// By reader.
    pub follows: Vec<Vec<Followed>>,
    activity: WeightedIndex<f64>,
}

impl Taste {
    /// First favourites go round the subjects, so that even a small community covers them all.
    fn new(account: usize, random: &mut Random) -> Self {
        let first = (account + account / SUBJECTS.len()) % SUBJECTS.len();
        let steps = index::sample(random, SUBJECTS.len() - 1, 2);
        let other = |nth| (first + 1 + steps.index(nth)) % SUBJECTS.len();
        Self([first, other(0), other(1)].map(|subject| subject as u8))
    }

    /// The chance of engaging with an ordinary post on this subject, over the post's whole life.
    pub fn interest(self, subject: u8) -> f64 {
        self.0.iter().position(|&favourite| favourite == subject).map_or(0.008, |place| [0.2, 0.13, 0.08][place])
    }

    pub fn subject_to_write(self, random: &mut Random) -> u8 {
        match random.random_range(0..100) {
            0..75 => self.0[0],
            75..93 => self.0[1],
            _ => self.0[2],
        }
    }
}

impl Community {
    pub fn new(settings: &Settings, random: &mut Random) -> Self {
        let accounts = settings.authors.max(settings.readers);
        let tastes: Vec<_> = (0..accounts).map(|account| Taste::new(account, random)).collect();
        let activity = skewed_weights(settings.authors, 0.7, random);
        let fame = skewed_weights(settings.authors, 1.3, random);
        let follows = (0..settings.readers).map(|reader| choose_follows(reader, settings, &tastes, &fame, random));
        Self { follows: follows.collect(), tastes, activity }
    }

    pub fn next_author(&self, random: &mut Random) -> usize {
        random.sample(&self.activity)
    }
}

/// A log-normal factor whose median is 1.
pub(crate) fn skewed(spread: f64, random: &mut Random) -> f64 {
    (spread * random.sample::<f64, _>(StandardNormal)).exp()
}

fn skewed_weights(count: usize, spread: f64, random: &mut Random) -> WeightedIndex<f64> {
    WeightedIndex::new((0..count).map(|_| skewed(spread, random))).expect("there are authors, with positive weights")
}

/// Readers prefer famous authors and those who write on their own subjects.
fn choose_follows(
    reader: usize,
    settings: &Settings,
    tastes: &[Taste],
    fame: &WeightedIndex<f64>,
    random: &mut Random,
) -> Vec<Followed> {
    if settings.follows == 0 {
        return Vec::new();
    }
    let usual = (settings.follows as f64 * skewed(0.5, random)).ceil() as usize;
    let wanted = if (reader + 1).is_multiple_of(HEAVY_READER_EVERY) { MOST_FOLLOWS } else { usual };
    let wanted = wanted.min(MOST_FOLLOWS).min(settings.authors / 2);
    let mut accounts: Vec<usize> = (0..settings.authors).rev().take(CELEBRITIES).filter(|&it| it != reader).collect();
    let mut taken: FxHashSet<usize> = accounts.iter().copied().chain([reader]).collect();
    while accounts.len() < wanted {
        let author = random.sample(fame);
        let suits = tastes[reader].0.contains(&tastes[author].0[0]);
        if (suits || random.random_bool(0.3)) && taken.insert(author) {
            accounts.push(author);
        }
    }
    accounts.shuffle(random);
    let followed = |account| Followed { account: account as u32, fondness: skewed(0.6, random) as f32 };
    accounts.into_iter().map(followed).collect()
}
