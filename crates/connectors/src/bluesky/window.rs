//! The network's latest posts, in memory. They supply the pool, and save fetching what a followee reposts.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use ebbtide_events::{Post, Span, Time};
use hashlink::{LinkedHashMap, LruCache};

use super::pool::language_of;
use super::syntax::is_post_uri;
use super::tally::{Response, Tally};

const POSTS: usize = 50_000;
/// Longer than the protocol allows, so that the window's size in bytes is bounded too.
const MAX_POST_BYTES: usize = 8 << 10;
/// A post dated earlier than this before its arrival is somebody's imported archive.
const NEWS: Span = Span::HOUR.times(6);

pub(super) struct Window {
    /// Oldest first.
    posts: LinkedHashMap<String, Entry>,
    /// Accounts that were deactivated, suspended or deleted.
    withdrawn: LruCache<String, ()>,
    /// The pool's languages; none means all.
    languages: Vec<String>,
}

struct Entry {
    post: Post,
    tally: Tally,
    /// The post's language, for as long as it may be nominated.
    eligible: Option<String>,
}

impl Window {
    pub fn new(languages: &[String]) -> Self {
        let languages = languages.iter().map(|tag| language_of(tag)).collect();
        Self { posts: LinkedHashMap::new(), withdrawn: LruCache::new(POSTS), languages }
    }

    pub fn add(&mut self, post: &Post, arrived: Time) {
        if post.edited_at.is_some() {
            self.remove(&post.id);
        } else if post.reply_to.is_none() && size(post) <= MAX_POST_BYTES && !self.posts.contains_key(&post.id) {
            let language = language_of(post.lang.as_deref().unwrap_or_default());
            let suits = post.labels.is_empty() && arrived - post.time < NEWS && is_post_uri(&post.id);
            let eligible =
                Some(language).filter(|it| suits && (self.languages.is_empty() || self.languages.contains(it)));
            self.posts.insert(post.id.clone(), Entry { post: post.clone(), tally: Tally::default(), eligible });
            if self.posts.len() > POSTS {
                self.posts.pop_front();
            }
        }
    }

    pub fn remove(&mut self, uri: &str) {
        self.posts.remove(uri);
    }

    pub fn set_active(&mut self, did: &str, active: bool) {
        if active {
            self.withdrawn.remove(did)
        } else {
            self.withdrawn.insert(did.to_owned(), ())
        };
    }

    pub fn count(&mut self, uri: &str, response: Response) {
        self.posts.get_mut(uri).into_iter().for_each(|entry| entry.tally.add(response));
    }

    pub fn get(&self, uri: &str) -> Option<(&Post, Tally)> {
        let entry = self.posts.get(uri).filter(|entry| !self.withdrawn.contains_key(&entry.post.author))?;
        Some((&entry.post, entry.tally))
    }

    /// Picks up to `count` posts for the pool, each by another author.
    ///
    /// Approval is divided by the number of `seats` that the post's language has already, as in the D'Hondt method,
    /// so that the largest language does not take them all.
    pub fn pick(&mut self, count: u32, mut seats: HashMap<String, u64>) -> Vec<String> {
        let mut queues: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in self.posts.values().filter(|entry| !self.withdrawn.contains_key(&entry.post.author)) {
            entry.eligible.iter().for_each(|language| queues.entry(language).or_default().push(entry));
        }
        queues.values_mut().for_each(|queue| queue.sort_by_key(|entry| entry.tally.approval()));
        let (mut picked, mut authors) = (Vec::new(), HashSet::new());
        while picked.len() < count as usize {
            let claim = |(language, queue): (&&str, &Vec<&Entry>)| {
                let quotient =
                    (queue.last()?.tally.approval() + 1) * 1_000_000 / (seats.get(*language).unwrap_or(&0) + 1);
                Some((quotient, Reverse((*language).to_owned())))
            };
            let Some((_, Reverse(language))) = queues.iter().filter_map(claim).max() else { break };
            let best = queues.get_mut(&*language).and_then(Vec::pop);
            if let Some(entry) = best.filter(|entry| authors.insert(&entry.post.author)) {
                picked.push(entry.post.id.clone());
                *seats.entry(language).or_default() += 1;
            }
        }
        picked.iter().for_each(|uri| self.posts[uri].eligible = None);
        picked
    }
}

fn size(post: &Post) -> usize {
    let descriptions = post.media.iter().map(|media| 256 + media.alt.as_ref().map_or(0, String::len));
    let names = post.mentions.iter().chain(&post.labels).chain(&post.lang).map(|name| 32 + name.len());
    post.text.len() + descriptions.chain(names).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(window: &mut Window, author: &str, number: usize, language: &str, likes: usize) {
        let id = format!("at://did:plc:{author}/app.bsky.feed.post/{number}");
        let post = Post { id, author: format!("did:plc:{author}"), lang: Some(language.into()), ..Post::default() };
        window.add(&post, Time::default());
        (0..likes).for_each(|_| window.count(&post.id, Response::Like));
    }

    fn pick(window: &mut Window, count: u32) -> Vec<String> {
        window.pick(count, HashMap::new()).iter().map(|uri| uri.rsplit('/').next().unwrap().to_owned()).collect()
    }

    #[test]
    fn seats_go_to_approval_but_not_all_to_one_language_or_author() {
        let mut window = Window::new(&[]);
        let posts = [("ana", "en", 99), ("ana", "en", 90), ("bo", "en-GB", 89), ("cy", "en", 80), ("di", "pt", 29)];
        posts
            .into_iter()
            .enumerate()
            .for_each(|(n, (author, language, likes))| add(&mut window, author, n, language, likes));
        assert_eq!(pick(&mut window, 3), ["0", "2", "4"]);
        window.set_active("did:plc:cy", false);
        assert_eq!(pick(&mut window, 9), ["1"]);
    }

    #[test]
    fn only_the_latest_posts_are_held() {
        let mut window = Window::new(&["ja".into()]);
        (0..POSTS + 2).for_each(|n| add(&mut window, "ana", n, if n < 3 { "ja" } else { "en" }, 0));
        assert_eq!((window.posts.len(), pick(&mut window, 9)), (POSTS, vec!["2".to_owned()]));
    }
}
