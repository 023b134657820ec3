//! The delays between posts and engagements, from which lifespans and attention curves are fitted.

use std::ops::Range;

use ebbtide_events::{Span, Time};
use ebbtide_models::attention::{Attention, Depth, Sample};
use ebbtide_models::lifespan::{Delay, Lifespans};
use rayon::prelude::*;

use crate::annotation::Annotation;
use crate::engine::View;
use crate::history::{Act, PostIx};
use crate::query::Query;

/// Only this many of the latest engaged posts are used.
const MOST_POSTS: usize = 300_000;

/// The posts of a period, each with how long its engagements took to come.
pub struct Delays<'a>(Vec<EngagedPost<'a>>);

struct EngagedPost<'a> {
    annotation: &'a Annotation,
    /// Its age when the period ends.
    observed: Span,
    delays: Vec<Delay>,
}

impl<'a> Delays<'a> {
    /// Longer delays are left out, because a few revived posts would push every lifespan past the candidate window.
    pub const CAP: Span = Query::WINDOW;

    /// Reads the posts that became known during `period`, and their exactly timed engagements before its end.
    pub fn during(view: View<'a>, period: Range<Time>) -> Self {
        let (history, until) = (view.history, period.end);
        let timed = |act: &&Act| act.kind.is_engagement() && !act.estimated && history.counts(act, until);
        let engagements = |post: PostIx| history.post(post).responses.before(until).iter().filter(timed);
        let latest = history.posts_during(period).rev().map(|act| act.post);
        let posts: Vec<PostIx> = latest.filter(|&post| engagements(post).next().is_some()).take(MOST_POSTS).collect();
        let read = |post: PostIx| {
            let written = history.post(post).written;
            let delay = |act: &Act| Delay { user: history.user(act.user).key, hours: (act.time - written).hours() };
            let delays = engagements(post).map(delay).collect();
            EngagedPost { annotation: view.annotation(post, until), observed: until - written, delays }
        };
        Self(posts.into_par_iter().map(read).collect())
    }

    /// The lifespans of whatever `subjects` says that a post is about, from delays up to `cap` if there is one.
    pub fn lifespans(&self, cap: Option<Span>, subjects: impl Fn(&Annotation) -> Vec<u32>) -> Lifespans {
        let mut lifespans = Lifespans::default();
        for post in &self.0 {
            lifespans.add_post(&subjects(post.annotation), &post.delays, cap.map_or(f64::INFINITY, Span::hours));
        }
        lifespans
    }

    /// The delays up to [`Delays::CAP`], as attention curves are fitted on them.
    pub fn samples(&self) -> Vec<Sample<'a>> {
        let samples = self.0.iter().flat_map(|post| {
            let (topics, observable) = (post.annotation.topics(), post.observed.min(Self::CAP).hours() as f32);
            let capped = post.delays.iter().filter(|delay| (0.0..=Self::CAP.hours()).contains(&delay.hours));
            capped.map(move |delay| Sample { reader: delay.user, topics, delay: delay.hours as f32, observable })
        });
        samples.collect()
    }
}

pub(super) fn fit(view: View<'_>, until: Time) -> (Lifespans, Attention) {
    let delays = Delays::during(view, Time::MIN..until);
    let topics = |post: &Annotation| post.topics().iter().map(|topic| topic.index()).collect();
    rayon::join(|| delays.lifespans(Some(Delays::CAP), topics), || Attention::fit(&delays.samples(), Depth::Reader))
}
