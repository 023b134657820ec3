//! An author's earlier posts, and what the reader and those mentioned made of them.

use ebbtide_models::kernels::squash;
use rustc_hash::FxHashSet;

use super::absence::Absence;
use super::author::Author;
use super::habits::Habits;
use super::taste::{ENGAGED, WRITTEN};
use super::{Signals, fetch_annotations, flag, last};
use crate::annotation::Annotation;
use crate::history::{Act, recently_before};
use crate::scene::Scene;

/// How many of the author's latest posts are a few, and many.
const STRETCHES: [usize; 2] = [10, 50];
const POSTS_READ: usize = 20;
const RESPONSES_PER_POST: usize = 40;
const FOLLOWEES_SAMPLED: usize = 128;

#[derive(Default)]
pub(super) struct Record<'a> {
    /// The reader's responses to the author's last few posts, and to the last many.
    pub engaged_of_last: [f32; 2],
    pub posts_since_engaged: f32,
    /// The mean log of others' responses to the posts that the reader responded to.
    pub engaged_popularity: f32,
    /// The cosine of whom the two follow.
    pub same_follows: f32,
    /// The share of the latest responses to them that came from different people.
    pub audience_variety: f32,
    /// The mean cosine of their latest posts with what the reader engaged with and wrote.
    pub words: f32,
    /// How many accounts the latest posts mention, and how many of those responded.
    pub mentions: f32,
    pub mentions_taken: f32,
    /// The latest posts that the reader responded to, and the latest of all.
    pub engaged: Vec<&'a Annotation>,
    pub latest: Vec<&'a Annotation>,
}

impl<'a> Record<'a> {
    pub fn of(scene: &Scene<'a>, signals: &Signals<'a>, absence: &Absence<'a>, author: &Author<'a>) -> Self {
        let (until, Signals { habits, taste, .. }) = (scene.habits_until, signals);
        let engaged: Vec<&Act> =
            absence.responses.iter().filter(|(by, _)| *by == author.user).map(|&(_, act)| act).collect();
        let posts = || engaged.iter().map(|act| scene.post(act.post));
        let among_last = |count| {
            let oldest = last(author.posts, count).first();
            oldest.map_or(0, |oldest| posts().filter(|post| post.known >= oldest.time).count()) as f32
        };
        let later = posts().next().map(|post| author.posts.len() - recently_before(author.posts, post.known).len());
        let popularity = posts().map(|post| squash(post.responses.before(until).len() as f32 - 1.0)).sum::<f32>();
        let mut record = Self {
            engaged_of_last: STRETCHES.map(among_last),
            posts_since_engaged: later.unwrap_or(0) as f32,
            engaged_popularity: (popularity + squash(author.popularity)) / (engaged.len() as f32 + 1.0),
            same_follows: same_follows(scene, habits, author),
            audience_variety: variety(last(author.received, RESPONSES_PER_POST)),
            engaged: fetch_annotations(scene, engaged.iter().take(POSTS_READ).map(|act| act.post), until),
            ..Self::default()
        };
        // Of an account that the reader does not follow, only what drew a response may be known.
        if habits.pair(author.user).followed {
            record.read(scene, last(author.posts, POSTS_READ));
            let cosines =
                record.latest.iter().map(|post| taste.words(post)).map(|cosines| cosines[ENGAGED] + cosines[WRITTEN]);
            record.words = cosines.sum::<f32>() / (record.latest.len() as f32 + 1.0);
        }
        record
    }

    fn read(&mut self, scene: &Scene<'a>, posts: &[Act]) {
        let (history, until) = (scene.history(), scene.habits_until);
        self.latest = fetch_annotations(scene, posts.iter().map(|act| act.post), until);
        for (writing, annotation) in posts.iter().zip(&self.latest) {
            let responds = |&user: &_| history.user(user).responses.first().is_some_and(|act| act.time < until);
            for user in annotation.mentions().filter(|&user| user != writing.user).filter(responds) {
                let mut responses = scene.post(writing.post).responses.before(until).iter().take(RESPONSES_PER_POST);
                self.mentions += 1.0;
                self.mentions_taken += flag(responses.any(|act| act.user == user));
            }
        }
    }
}

fn variety(responses: &[Act]) -> f32 {
    (responses.iter().map(|act| act.user).collect::<FxHashSet<_>>().len() as f32 + 1.0) / (responses.len() as f32 + 2.0)
}

fn same_follows(scene: &Scene<'_>, habits: &Habits, author: &Author<'_>) -> f32 {
    let follows = &scene.history().user(author.user).follows;
    let sample = follows.targets(scene.habits_until).take(FOLLOWEES_SAMPLED);
    let (sampled, shared) =
        sample.fold((0.0, 0.0), |(all, shared), user| (all + 1.0, shared + flag(habits.pair(user).followed)));
    shared / (sampled + 3.0)
        * (follows.targets(scene.habits_until).take(8 * FOLLOWEES_SAMPLED).count() as f32 / (habits.follows + 3.0))
            .sqrt()
}
