//! LeALpc and the six methods that Ma et al. 2019 compare it with.
//!
//! The paper's equations are not available and it only names its baselines, so every formula here is a reconstruction.
//! A [`Corpus`] is read once from the history. A [`Training`] set is any part of it, and a [`Method`] sees no more.

mod bpacmr;
mod content;
mod corpus;
mod ctr;
mod embedding;
mod linear_svm;
mod social;
mod tag_matrix;
mod text;
mod timeline;
mod training;
mod uemr;

use ebbtide_models::sparse::Vector;
use ebbtide_models::tags::TagSettings;

pub use corpus::{Corpus, Member, Post};
pub use tag_matrix::{TagMatrix, Walks};
pub use text::{Lexicon, Text};
pub use training::{Training, TrainingUser};

/// A fitted way to score posts for the users of a [`Training`] set.
pub trait Method: Send + Sync {
    /// Works out what does not depend on the reader.
    fn encode(&self, text: &Text) -> Encoded;

    /// One score for each post; higher is better. `user` is a place in [`Training::users`].
    fn score(&self, user: usize, posts: &[Offer]) -> Vec<f32>;
}

/// A post's text as one method sees it.
#[derive(Debug, Default)]
pub struct Encoded {
    sparse: Vector,
    dense: Vec<f32>,
}

impl From<Vector> for Encoded {
    fn from(sparse: Vector) -> Self {
        Self { sparse, dense: Vec::new() }
    }
}

/// A post to be scored.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    /// What it says.
    pub text: &'a Encoded,
    /// Where it comes from, unless that is hidden.
    pub origin: Option<Origin>,
}

/// All that could tell who wrote a post.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The author's key.
    pub author: u64,
    /// The post's reposts, replies and likes.
    pub responses: u64,
}

/// What can be tuned. LeALpc keeps the paper's values; the others won on posts held out of one fold's training set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    /// Seeds every random draw.
    pub seed: u64,
    /// LeALpc's alpha and Q. LC and ILCAUSR may add as many words.
    pub tags: TagSettings,
    /// LC: the part of a correlation that comes through third tags.
    pub outer_share: f32,
    /// ILCAUSR: the part of a profile that comes from similar users.
    pub social_share: f32,
    /// CTR: the weight of the L2 penalty.
    pub penalty: f32,
    /// UEMR: the learning rate at the start.
    pub embedding_rate: f32,
    /// BPACMR: the part of a score that comes from the bio and tags.
    pub static_share: f32,
    /// BPACMR: the days after which a post counts half.
    pub half_life_days: f32,
    /// The linear SVM's cost of errors, C.
    pub cost: f32,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            seed: 1,
            tags: TagSettings::default(),
            outer_share: 0.1,
            social_share: 0.5,
            penalty: 0.001,
            embedding_rate: 0.05,
            static_share: 0.5,
            half_life_days: 1920.0,
            cost: 0.5,
        }
    }
}

/// A method and its name.
#[derive(Clone, Copy, Debug)]
pub struct System {
    /// Its name on the command line.
    pub name: &'static str,
    /// Whether it reads bios or tags.
    pub reads_profiles: bool,
    /// Fits it.
    pub fit: fn(&Training, &Parameters) -> Box<dyn Method>,
}

pub(crate) const LC: System =
    System { name: "lc", reads_profiles: true, fit: |set, with| Box::new(TagMatrix::lc(set, with)) };
pub(crate) const LPC: System =
    System { name: "lpc", reads_profiles: true, fit: |set, _| Box::new(TagMatrix::lpc(set)) };
pub(crate) const ILCAUSR: System =
    System { name: "ilcausr", reads_profiles: true, fit: |set, with| Box::new(TagMatrix::ilcausr(set, with)) };
pub(crate) const CTR: System =
    System { name: "ctr", reads_profiles: false, fit: |set, with| Box::new(ctr::Ctr::fit(set, with)) };
pub(crate) const UEMR: System =
    System { name: "uemr", reads_profiles: false, fit: |set, with| Box::new(uemr::Uemr::fit(set, with)) };
pub(crate) const BPACMR: System =
    System { name: "bpacmr", reads_profiles: true, fit: |set, with| Box::new(bpacmr::Bpacmr::fit(set, with)) };
pub(crate) const LEALPC: System =
    System { name: "lealpc", reads_profiles: true, fit: |set, with| Box::new(TagMatrix::lealpc(set, with.tags)) };

/// The seven methods of the paper, in the order of its table of results.
pub const PUBLISHED: [System; 7] = [LC, LPC, ILCAUSR, CTR, UEMR, BPACMR, LEALPC];

/// The content model that Ebbtide's default ranker uses for text.
pub const CONTENT: System =
    System { name: "default", reads_profiles: false, fit: |set, _| Box::new(content::Content::fit(set)) };

/// The content model's yardstick: a linear SVM for each user, on the same terms.
pub const LINEAR_SVM: System = System {
    name: "linear-svm",
    reads_profiles: false,
    fit: |set, with| Box::new(linear_svm::LinearSvm::fit(set, with)),
};
