//! Fits lifespans and attention curves from the delays between posts and engagements.

use ebbtide_events::Time;
use ebbtide_models::attention::{Attention, Depth, Sample};
use ebbtide_models::lifespan::{Delay, Lifespans};
use rayon::prelude::*;

use crate::engine::View;
use crate::history::{Act, PostIx};
use crate::query::Query;

/// Only this many of the latest engaged posts are used.
const MOST_POSTS: usize = 300_000;

pub(super) fn fit(view: View<'_>, until: Time) -> (Lifespans, Attention) {
    let history = view.history;
    let timed = |act: &&Act| act.kind.is_engagement() && !act.estimated && history.counts(act, until);
    let engagements = |post: PostIx| history.post(post).responses.before(until).iter().filter(timed);
    let latest = history.posts_during(Time::MIN..until).rev().map(|act| act.post);
    let posts: Vec<PostIx> = latest.filter(|&post| engagements(post).next().is_some()).take(MOST_POSTS).collect();
    let topics: Vec<&[(u32, f32)]> = posts.par_iter().map(|&post| &*view.annotation(post, until).topics).collect();

    let cap = Query::WINDOW.hours();
    let (mut lifespans, mut samples) = (Lifespans::default(), Vec::new());
    for (post, topics) in posts.into_iter().zip(topics) {
        let written = history.post(post).written;
        let delay = |act: &Act| Delay { user: history.user(act.user).key, hours: (act.time - written).hours() };
        let delays: Vec<Delay> = engagements(post).map(delay).collect();
        lifespans.add_post(&topics.iter().map(|&(topic, _)| topic).collect::<Vec<_>>(), &delays, cap);
        let observable = (until - written).hours().min(cap) as f32;
        let sample = |delay: &Delay| Sample { reader: delay.user, topics, delay: delay.hours as f32, observable };
        samples.extend(delays.iter().filter(|delay| delay.hours <= cap).map(sample));
    }
    (lifespans, Attention::fit(&samples, Depth::Reader))
}
