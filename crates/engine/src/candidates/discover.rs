//! Finds public posts that were never delivered to the reader.

use rustc_hash::FxHashSet;

use crate::history::{PostIx, UserIx};
use crate::scene::Scene;

const LATEST_POSTS: usize = 400;
const REMEMBERED_RESPONSES: usize = 300;
const PEERS_PER_POST: usize = 8;
const POSTS_PER_ACCOUNT: usize = 8;

/// A bounded set of likely posts: the latest, and those that the reader's authors and peers wrote or responded to.
pub(super) fn retrieve(scene: &Scene<'_>) -> Vec<PostIx> {
    let (history, window) = (scene.history(), scene.start..scene.at);
    let mut accounts: FxHashSet<UserIx> = FxHashSet::default();
    for act in
        scene.reader_facts().map_or(&[][..], |facts| facts.responses.latest(scene.habits_until, REMEMBERED_RESPONSES))
    {
        let post = scene.post(act.post);
        if post.known < scene.habits_until {
            accounts.insert(post.author);
            accounts.extend(post.responses.latest(scene.habits_until, PEERS_PER_POST).iter().map(|peer| peer.user));
        }
    }
    let lists = accounts.into_iter().flat_map(|user| [&history.user(user).posts, &history.user(user).responses]);
    let nearby = lists.flat_map(|acts| acts.during(window.clone()).iter().rev().take(POSTS_PER_ACCOUNT));
    let latest = history.posts_during(window.clone()).rev().take(LATEST_POSTS);
    let posts: FxHashSet<PostIx> = nearby.chain(latest).map(|act| act.post).collect();
    posts.into_iter().filter(|&post| is_discoverable(scene, post)).collect()
}

/// Every post that [`retrieve`] could have found.
pub(super) fn scan(scene: &Scene<'_>) -> Vec<PostIx> {
    let posts = scene.history().posts_during(scene.start..scene.at).map(|act| act.post);
    posts.filter(|&post| is_discoverable(scene, post)).collect()
}

fn is_discoverable(scene: &Scene<'_>, post: PostIx) -> bool {
    let facts = scene.post(post);
    facts.public
        && (scene.start..scene.at).contains(&facts.known)
        && scene.reader.is_none_or(|reader| !scene.history().was_delivered(reader, post, scene.at))
}
