//! The part of a corpus that methods may learn from.

use ebbtide_models::sparse::{self, Vector};
use ebbtide_models::tags::{initial_tags, inverse_frequencies};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Corpus, Member, Post, Text};

/// Users with their training posts. Everything here is worked out from those posts alone.
#[derive(Clone)]
pub struct Training<'a> {
    /// One for each member of the corpus, in its order.
    pub users: Vec<TrainingUser<'a>>,
    pub(super) idf: Idf,
    pub(super) shows_authors: bool,
}

/// One user of a [`Training`] set.
#[derive(Clone)]
pub struct TrainingUser<'a> {
    /// The tags that they gave, or else those derived from their bio and hashtags.
    pub initial_tags: Vec<u32>,
    /// The words of their bio.
    pub bio: &'a [u32],
    pub(super) key: u64,
    pub(super) posts: Vec<&'a Post>,
    /// The keys of those they follow or, where nobody follows anyone, of those they respond to or mention.
    pub(super) followees: Vec<u64>,
}

/// Each word's inverse document frequency. It is zero for a word that no training post has.
#[derive(Clone)]
pub(super) struct Idf(pub Vec<f32>);

impl Idf {
    /// The tf-idf vector of `words`, at unit length.
    pub fn unit(&self, words: impl IntoIterator<Item = u32>) -> Vector {
        sparse::unit(sparse::weighted(sparse::counts(self.known(words)), &self.0))
    }

    pub fn known(&self, words: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
        words.into_iter().filter(|&word| self.0[word as usize] > 0.0)
    }

    pub fn of_post(&self, text: &Text) -> Vector {
        self.unit(text.words.iter().copied())
    }
}

impl<'a> Training<'a> {
    /// The posts of `corpus` whose places pass `keep`.
    pub fn new(corpus: &'a Corpus, keep: impl Fn(usize) -> bool + Sync) -> Self {
        let liked = |member: &Member| -> Vec<&Post> {
            member.likes.iter().filter(|&&place| keep(place)).map(|&place| &corpus.posts[place]).collect()
        };
        let posts: Vec<Vec<&Post>> = corpus.members.iter().map(liked).collect();
        let words = posts.iter().flatten().map(|post| &post.text.words[..]);
        let idf = Idf(inverse_frequencies(words, corpus.lexicon.len()));
        let has_follows = corpus.members.iter().any(|member| !member.followees.is_empty());
        let handles = corpus.members.iter().filter_map(|member| Some((member.handle?, member.key))).collect();
        let user = |(member, posts): (&'a Member, Vec<&'a Post>)| TrainingUser {
            initial_tags: if member.tags.is_empty() {
                initial_tags(&member.bio, posts.iter().map(|post| &post.text.hashtag_words[..]), &idf.0)
            } else {
                sparse::indices(&sparse::counts(member.tags.iter().copied())).collect()
            },
            bio: &member.bio,
            key: member.key,
            followees: if has_follows { member.followees.clone() } else { contacts(member, &posts, &handles) },
            posts,
        };
        let users = corpus.members.par_iter().zip(posts).map(user).collect();
        Self { users, idf, shows_authors: corpus.shows_authors }
    }

    pub(super) fn vocabulary(&self) -> usize {
        self.idf.0.len()
    }

    /// Each training post with the place of a user who likes it.
    pub(super) fn likes(&self) -> impl Iterator<Item = (usize, &'a Post)> {
        self.users.iter().enumerate().flat_map(|(place, user)| user.posts.iter().map(move |&post| (place, post)))
    }

    pub(super) fn place_of(&self, key: u64) -> Option<usize> {
        self.users.binary_search_by_key(&key, |user| user.key).ok()
    }

    /// Numbers the terms that `terms` finds at least `least` times in the training posts.
    pub(super) fn common_terms<I: Iterator<Item = u32>>(&self, least: u32, terms: impl Fn(&'a Text) -> I) -> Rows {
        let mut counts = vec![0; self.vocabulary()];
        self.likes().flat_map(|(_, post)| terms(&post.text)).for_each(|term| counts[term as usize] += 1);
        let mut common = Rows { of_term: vec![None; counts.len()], counts: Vec::new() };
        for (term, count) in counts.into_iter().enumerate().filter(|&(_, count)| count >= least) {
            common.of_term[term] = Some(common.counts.len() as u32);
            common.counts.push(count);
        }
        common
    }
}

/// A dense numbering of some terms, for models that keep a row for each.
pub(super) struct Rows {
    of_term: Vec<Option<u32>>,
    /// How often the term of each row occurs.
    pub counts: Vec<u32>,
}

impl Rows {
    /// The rows of those `terms` that have one.
    pub fn of(&self, terms: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
        terms.into_iter().filter_map(|term| self.of_term[term as usize])
    }
}

/// An account that is known only from a mention in a text has the id of that term for a key.
fn contacts(member: &Member, posts: &[&Post], handles: &FxHashMap<u32, u64>) -> Vec<u64> {
    let mut contacts = Vec::new();
    for post in posts {
        contacts.push(post.origin.author);
        contacts.extend(&post.mentioned);
        contacts.extend(post.text.mentions.iter().map(|term| handles.get(term).copied().unwrap_or(u64::from(*term))));
    }
    contacts.retain(|&key| key != member.key);
    contacts.sort_unstable();
    contacts.dedup();
    contacts
}
