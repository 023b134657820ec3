//! A random walk on the hypergraph whose edges are one user's posts and whose vertices are their words.

use crate::sparse::{self, Vector};

const HALF_LIFE_DAYS: f64 = 30.0;
const LEAST_POST_WEIGHT: f64 = 1e-9;
const DAMPING: f64 = 0.85;
/// The walk has settled once its probabilities move less than this in all, which `f32` results cannot show.
const TOLERANCE: f64 = 1e-8;
const MOST_STEPS: usize = 200;

/// One of a user's posts.
#[derive(Debug, Clone, Copy)]
pub struct TaggedPost<'a> {
    /// Its words, with repeats.
    pub words: &'a [u32],
    /// When it was written, in days from any origin.
    pub day: f64,
    /// Its reposts, replies and likes together.
    pub responses: u64,
}

/// A post as the walk sees it.
struct Edge {
    weight: f64,
    /// Its words, as places in the list of vertices, each with the chance of leaving the post by it.
    exits: Vector,
}

/// The share of its time that the walk spends on each word of `posts`.
///
/// From a word it picks a post by recency and popularity, mixed by `alpha`, and from that post a word by tf-idf.
pub fn walk(posts: &[TaggedPost], idf: &[f32], alpha: f64) -> Vector {
    let mut words: Vec<u32> = posts.iter().flat_map(|post| post.words).copied().collect();
    words.sort_unstable();
    words.dedup();
    words.retain(|&word| idf[word as usize] > 0.0);
    let edge = |(post, weight): (&TaggedPost, f64)| {
        let vertices = post.words.iter().filter_map(|word| Some(words.binary_search(word).ok()? as u32));
        let mut exits = sparse::counts(vertices);
        exits.iter_mut().for_each(|(vertex, count)| *count *= idf[words[*vertex as usize] as usize]);
        let total: f32 = exits.iter().map(|exit| exit.1).sum();
        Edge { weight, exits: sparse::scaled(exits, total.recip()) }
    };
    let edges: Vec<Edge> = posts.iter().zip(post_weights(posts, alpha)).map(edge).collect();
    words.iter().zip(settle(&edges, words.len())).map(|(&word, share)| (word, share as f32)).collect()
}

/// A user's tags and their base weights: 1 for the `initial` ones, less for the `added` best words of their [`walk`].
pub fn expand(initial: &[u32], walk: &[(u32, f32)], added: usize) -> Vector {
    let most = walk.iter().map(|word| word.1).fold(0.0, f32::max);
    let others = walk.iter().filter(|(word, _)| !initial.contains(word)).map(|&(word, share)| (word, share / most));
    let mut tags = sparse::strongest(others.collect(), added);
    tags.extend(initial.iter().map(|&tag| (tag, 1.0)));
    tags.sort_unstable_by_key(|&(tag, _)| tag);
    tags.dedup();
    tags
}

pub(super) fn post_weights(posts: &[TaggedPost], alpha: f64) -> impl Iterator<Item = f64> {
    let newest = posts.iter().map(|post| post.day).fold(f64::MIN, f64::max);
    let most_responses = posts.iter().map(|post| post.responses).max().unwrap_or(0).max(1);
    posts.iter().map(move |post| {
        let recency = ((post.day - newest) / HALF_LIFE_DAYS).exp2();
        let popularity = (post.responses as f64).ln_1p() / (most_responses as f64).ln_1p();
        (alpha * recency + (1.0 - alpha) * popularity).max(LEAST_POST_WEIGHT)
    })
}

/// Power iteration. Mass goes from words to posts and back, so the word-to-word matrix is never built.
fn settle(edges: &[Edge], vertices: usize) -> Vec<f64> {
    let mut degrees = vec![0.0; vertices];
    for edge in edges {
        sparse::indices(&edge.exits).for_each(|vertex| degrees[vertex as usize] += edge.weight);
    }
    let mut shares = vec![1.0 / vertices as f64; vertices];
    for _ in 0..MOST_STEPS {
        let outflow: Vec<f64> = shares.iter().zip(&degrees).map(|(share, degree)| share / degree).collect();
        let mut next = vec![(1.0 - DAMPING) / vertices as f64; vertices];
        for edge in edges {
            let entering: f64 = sparse::indices(&edge.exits).map(|vertex| outflow[vertex as usize]).sum();
            let mass = DAMPING * edge.weight * entering;
            edge.exits.iter().for_each(|&(vertex, chance)| next[vertex as usize] += mass * f64::from(chance));
        }
        let change: f64 = shares.iter().zip(&next).map(|(old, new)| (old - new).abs()).sum();
        shares = next;
        if change < TOLERANCE {
            break;
        }
    }
    shares
}
