//! Fits the vocabulary and author-pooled topics.

use std::cmp::Reverse;

use ebbtide_events::Time;
use ebbtide_models::lda::{LdaSettings, TopicModel};
use ebbtide_text::{TokenKind, for_each_token};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Step, TrainSettings};
use crate::history::{Act, History};
use crate::model::TextModel;
use crate::vocabulary::Vocabulary;

/// Only this many of the latest posts are read.
const MOST_POSTS: usize = 400_000;

/// A term in fewer posts is left to the slots that unknown terms share.
const FEWEST_POSTS: u32 = 3;
const AUTHORS_PER_JOB: usize = 2048;

/// Each term's text and number of posts, by hash.
type Tally = FxHashMap<u64, (Box<str>, u32)>;

pub(super) fn fit(history: &History, settings: &TrainSettings, progress: &dyn Fn(Step)) -> TextModel {
    progress(Step::Words);
    let public = history.posts_during(Time::MIN..settings.until).rev().filter(|act| history.post(act.post).public);
    let mut posts: Vec<Act> = public.take(MOST_POSTS).copied().collect();
    posts.sort_by_cached_key(|act| history.user(act.user).key);
    let authors: Vec<&[Act]> = posts.chunk_by(|a, b| a.user == b.user).collect();
    let read_all = |authors: &[&[Act]]| {
        let mut tally = Tally::default();
        let documents: Vec<Vec<u64>> =
            authors.iter().map(|posts| read(history, posts, settings.until, &mut tally)).collect();
        (documents, tally)
    };
    let (documents, tallies): (Vec<_>, Vec<_>) = authors.par_chunks(AUTHORS_PER_JOB).map(read_all).unzip();
    let vocabulary = Vocabulary::new(commonest(tallies), posts.len());

    progress(Step::Topics);
    let slots = |words: Vec<u64>| words.into_iter().filter_map(|hash| vocabulary.known_slot(hash)).collect();
    let documents: Vec<Vec<u32>> = documents.into_par_iter().flatten().map(slots).collect();
    let lda = LdaSettings { topics: settings.topics, seed: settings.seed, ..LdaSettings::default() };
    TextModel { topics: TopicModel::fit(&documents, vocabulary.len(), &lda), vocabulary }
}

/// Returns the words of one author's posts, and tallies all their terms but links, which seldom repeat.
fn read(history: &History, posts: &[Act], until: Time, tally: &mut Tally) -> Vec<u64> {
    let (mut words, mut in_post) = (Vec::new(), Vec::new());
    for act in posts {
        in_post.clear();
        for_each_token(history.content(act.post, until).text, |kind, term| {
            let hash = Vocabulary::hash(kind, term);
            words.extend((kind == TokenKind::Word).then_some(hash));
            if kind != TokenKind::Link && !in_post.contains(&hash) {
                in_post.push(hash);
                tally.entry(hash).or_insert_with(|| (term.into(), 0)).1 += 1;
            }
        });
    }
    words
}

fn commonest(tallies: Vec<Tally>) -> Vec<(u64, Box<str>, u32)> {
    let mut merged = Tally::default();
    for (hash, (term, count)) in tallies.into_iter().flatten() {
        merged.entry(hash).or_insert((term, 0)).1 += count;
    }
    let mut terms: Vec<_> = merged.into_iter().map(|(hash, (term, count))| (hash, term, count)).collect();
    terms.retain(|&(_, _, count)| count >= FEWEST_POSTS);
    terms.sort_unstable_by_key(|&(hash, _, count)| (Reverse(count), hash));
    terms.truncate(Vocabulary::MOST_TERMS);
    terms
}
