//! Tags for users who gave none.

use crate::sparse;

/// The most tags that a user starts with, as on Weibo.
const MOST_INITIAL_TAGS: usize = 10;
const MOST_FROM_BIO: usize = 5;
/// A hashtag used once says little about its user.
const LEAST_HASHTAG_POSTS: f32 = 2.0;

/// `ln(1 + posts / posts with the term)` for each term below `vocabulary`, or zero if no post has it.
pub fn inverse_frequencies<'a>(posts: impl IntoIterator<Item = &'a [u32]>, vocabulary: usize) -> Vec<f32> {
    let (mut posts_with, mut last_post, mut total) = (vec![0u32; vocabulary], vec![0; vocabulary], 0u32);
    for terms in posts {
        total += 1;
        for &term in terms {
            posts_with[term as usize] += u32::from(std::mem::replace(&mut last_post[term as usize], total) != total);
        }
    }
    posts_with.iter().map(|&with| if with == 0 { 0.0 } else { (total as f32 / with as f32).ln_1p() }).collect()
}

/// The most telling words of a user's `bio`, then those that they most often put in hashtags.
///
/// `hashtag_words` has one item for each of their posts.
pub fn initial_tags<'a>(bio: &[u32], hashtag_words: impl IntoIterator<Item = &'a [u32]>, idf: &[f32]) -> Vec<u32> {
    let mut from_bio = sparse::weighted(sparse::counts(bio.iter().copied()), idf);
    from_bio.retain(|&(_, weight)| weight > 0.0);
    let mut tags: Vec<u32> = sparse::indices(&sparse::strongest(from_bio, MOST_FROM_BIO)).collect();

    let once_a_post = hashtag_words.into_iter().flat_map(|words| sparse::counts(words.iter().copied()));
    let mut from_hashtags = sparse::counts(once_a_post.map(|(word, _)| word));
    from_hashtags.retain(|(word, posts)| *posts >= LEAST_HASHTAG_POSTS && !tags.contains(word));
    tags.extend(sparse::indices(&sparse::strongest(from_hashtags, MOST_INITIAL_TAGS - tags.len())));
    tags
}
