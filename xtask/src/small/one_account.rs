//! Cuts a community's log down to what one account can see.

use std::ops::Range;

use ebbtide_engine::History;
use ebbtide_events::{Counts, Event, Post, Tie, Time};
use rustc_hash::{FxHashMap, FxHashSet};

/// A log in time order, with its posts by id.
pub struct Community<'a> {
    events: &'a [Event],
    posts: FxHashMap<&'a str, &'a Post>,
}

impl<'a> Community<'a> {
    pub fn new(events: &'a [Event]) -> Self {
        let posts = events
            .iter()
            .filter_map(|event| if let Event::Post(post) = event { Some((&*post.id, &**post)) } else { None });
        Self { events, posts: posts.collect() }
    }

    /// The reader's follows, their timeline during `span`, those posts' public counts, and their own actions.
    ///
    /// The counts leave out the reader's own engagement, which would give a catch-up its answer.
    pub fn seen_by(&self, reader: &str, span: Range<Time>) -> History {
        let mut history = History::default();
        let mut followed: FxHashSet<&str> = FxHashSet::default();
        let mut visible: FxHashSet<&str> = FxHashSet::default();
        let mut engagers: FxHashMap<&str, u64> = FxHashMap::default();
        for event in self.events.iter().take_while(|event| event.known_at() < span.end) {
            let now = event.known_at();
            let shows = |user: &str| user == reader || now >= span.start && followed.contains(user);
            let (post, shown) = match event {
                Event::Post(post) => (&*post.id, shows(&post.author)),
                Event::Action(action) => (&*action.post, shows(&action.user)),
                Event::User(user) if user.id == reader => ("", true),
                Event::Relation(follow) if follow.user == reader && follow.tie == Tie::Follow => {
                    ("", followed.insert(&follow.target))
                }
                _ => continue,
            };
            let counted =
                matches!(event, Event::Action(action) if action.user != reader && action.verb.is_engagement());
            if counted {
                *engagers.entry(post).or_default() += 1;
            }
            let appears = shown && self.posts.contains_key(post) && visible.insert(post);
            if appears {
                history.apply(&Post { seen_at: Some(now), ..self.posts[post].clone() }.into());
            }
            if shown && !matches!(event, Event::Post(_)) {
                history.apply(event);
            }
            if (appears || counted && visible.contains(post)) && engagers.contains_key(post) {
                let counts =
                    Counts { post: post.into(), time: now, reposts: Some(engagers[post]), ..Counts::default() };
                history.apply(&Event::Counts(counts));
            }
        }
        history
    }
}
