//! What a reader comes across in one visit, and what they make of it.

use std::cmp::Reverse;

use ebbtide_events::{Span, Time};
use rand::RngExt;

use crate::community::{Community, Followed};
use crate::{Random, SUBJECTS};

/// Nobody engages with an older post.
const WINDOW: Span = Span::HOUR.times(48);
// A visit looks at no more than this, however large the community.
const ACCOUNTS_PER_VISIT: usize = 150;
const POSTS_PER_ACCOUNT: usize = 30;
const VIRAL_PER_VISIT: usize = 6;
const BROWSED_BESIDE_FOLLOWS: usize = 20;
const BROWSED_WITHOUT_FOLLOWS: usize = 150;
/// Rare visits do not grow ever busier: they make up for at most this many hours.
const MOST_HOURS_PER_VISIT: f64 = 4.0;
const VIRAL_APPEAL: f32 = 6.0;

/// What matters about a post once it is written.
#[derive(Clone, Copy)]
pub(crate) struct Written {
    pub time: Time,
    pub number: u32,
    pub author: u32,
    /// Multiplies everyone's chance of engaging.
    pub appeal: f32,
    pub subject: u8,
}

/// Every post so far, and who passed it on.
pub(crate) struct Timelines {
    /// In time order, so a post's number is its place.
    pub posts: Vec<Written>,
    /// By account: its posts and reposts, each with the time it was sent.
    sent: Vec<Vec<(Time, Written)>>,
    viral: Vec<Written>,
    /// By reader: the recent posts they engaged with.
    engaged: Vec<Vec<u32>>,
}

/// One opening of the timeline.
pub(crate) struct Visit {
    pub reader: usize,
    pub time: Time,
    pub previous: Time,
    pub usual_gap: Span,
}

/// The outcome of a [`Visit`].
pub(crate) struct Reading {
    /// Delivered since the previous visit, newest first.
    pub new: Vec<Written>,
    pub engaging: Vec<Written>,
}

impl Timelines {
    pub fn new(community: &Community) -> Self {
        let (sent, engaged) = (vec![Vec::new(); community.tastes.len()], vec![Vec::new(); community.follows.len()]);
        Self { posts: Vec::new(), sent, viral: Vec::new(), engaged }
    }

    pub fn publish(&mut self, mut post: Written, viral: bool) {
        if viral {
            post.appeal *= VIRAL_APPEAL;
            self.viral.push(post);
        }
        self.posts.push(post);
        self.send(post.author as usize, post, post.time);
    }

    pub fn send(&mut self, account: usize, post: Written, time: Time) {
        self.sent[account].push((time, post));
    }

    /// Visits fall evenly over a post's life, so weighting by the subject's attention plants its lifespan.
    pub fn read(&mut self, visit: &Visit, community: &Community, random: &mut Random) -> Reading {
        let follows = &community.follows[visit.reader];
        let oldest = self.posts.partition_point(|post| post.time < visit.time - WINDOW);
        let (mut met, new) = self.delivered(visit, follows, random);
        let browsed = if follows.is_empty() { BROWSED_WITHOUT_FOLLOWS } else { BROWSED_BESIDE_FOLLOWS };
        met.extend(self.browse(oldest, browsed, random).into_iter().map(|post| (post, 1.0)));

        let (taste, hours) = (community.tastes[visit.reader], visit.usual_gap.hours().min(MOST_HOURS_PER_VISIT));
        let engaged = &mut self.engaged[visit.reader];
        engaged.retain(|&post| post as usize >= oldest);
        let mut engaging = Vec::new();
        for (post, fondness) in met {
            let attention = SUBJECTS[usize::from(post.subject)].attention(visit.time - post.time) * hours;
            let chance = taste.interest(post.subject) * f64::from(fondness * post.appeal) * attention;
            let eligible = post.number as usize >= oldest && post.author as usize != visit.reader;
            if eligible && random.random::<f64>() < chance && !engaged.contains(&post.number) {
                engaged.push(post.number);
                engaging.push(post);
            }
        }
        Reading { new, engaging }
    }

    /// The window's posts from followed accounts with the reader's fondness for each, and those that are new.
    fn delivered(
        &self,
        visit: &Visit,
        follows: &[Followed],
        random: &mut Random,
    ) -> (Vec<(Written, f32)>, Vec<Written>) {
        let first = random.random_range(0..=follows.len());
        let (mut met, mut new) = (Vec::new(), Vec::new());
        for followed in follows[first..].iter().chain(&follows[..first]).take(ACCOUNTS_PER_VISIT) {
            let latest = self.sent[followed.account as usize].iter().rev().take(POSTS_PER_ACCOUNT);
            for &(sent, post) in latest.take_while(|(sent, _)| *sent >= visit.time - WINDOW) {
                met.push((post, followed.fondness));
                if sent > visit.previous {
                    new.push(post);
                }
            }
        }
        new.sort_unstable_by_key(|post| Reverse(post.number));
        new.dedup_by_key(|post| post.number);
        (met, new)
    }

    /// Posts met outside the timeline: a few at random, and whatever is going round.
    fn browse(&self, oldest: usize, count: usize, random: &mut Random) -> Vec<Written> {
        let window = &self.posts[oldest..];
        let by_chance = (0..count.min(window.len())).map(|_| window[random.random_range(0..window.len())]);
        by_chance.chain(self.viral.iter().rev().take(VIRAL_PER_VISIT).copied()).collect()
    }
}
