//! The clock: runs what is due next and hands out the events it makes.

use std::collections::{BTreeMap, VecDeque};

use ebbtide_events::{Event, Span, Tie, Time, Verb};
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use crate::community::{Community, skewed};
use crate::names::{account_id, display_name, post_id, post_number};
use crate::reading::{Reading, Timelines, Visit, Written};
use crate::writing::{self, Form};
use crate::{InvalidSettings, Mix, Random, SUBJECTS, Settings, Subject};

const VIRAL_SHARE: f64 = 0.004;

/// An iterator over a community's events, which also tells what was planted in them.
pub struct Simulation {
    settings: Settings,
    random: Random,
    community: Community,
    timelines: Timelines,
    reactions: WeightedIndex<f64>,
    /// Ordered by time, and then by when each step was planned.
    agenda: BTreeMap<(Time, u64), Step>,
    planned: u64,
    ready: VecDeque<Event>,
}

/// A reader and their planted interests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reader {
    /// The user id, which is also the handle.
    pub id: String,
    /// The display name.
    pub name: String,
    /// The subjects they engage with at least ten times as readily as any other, strongest first.
    pub favourites: [&'static Subject; 3],
}

enum Step {
    Join { account: usize },
    Write { nth: usize },
    Visit { reader: usize, previous: Time },
    See { reader: usize, post: Written },
    React { reader: usize, post: Written },
}

impl Simulation {
    /// Builds the community. Posts and engagements are made as the iterator is read.
    pub fn new(settings: &Settings) -> Result<Self, InvalidSettings> {
        settings.validate()?;
        let Mix { likes, reposts, bookmarks, replies, quotes } = settings.mix;
        let reactions = WeightedIndex::new([likes, reposts, bookmarks, replies, quotes])
            .map_err(|_| InvalidSettings("the mix needs a positive weight and no negative one"))?;
        let mut random = Random::seed_from_u64(settings.seed);
        let community = Community::new(settings, &mut random);
        let mut simulation = Self {
            settings: settings.clone(),
            timelines: Timelines::new(&community),
            community,
            random,
            reactions,
            agenda: BTreeMap::new(),
            planned: 0,
            ready: VecDeque::new(),
        };
        simulation.plan(settings.start(), Step::Join { account: 0 });
        simulation.plan_post(0);
        Ok(simulation)
    }

    /// Every reader, starting with `ana`.
    pub fn readers(&self) -> impl Iterator<Item = Reader> + '_ {
        self.community.tastes.iter().take(self.settings.readers).enumerate().map(|(account, taste)| Reader {
            id: account_id(account),
            name: display_name(account),
            favourites: taste.0.map(|subject| &SUBJECTS[usize::from(subject)]),
        })
    }

    /// The subject of a post that the iterator has already given.
    pub fn subject_of(&self, post: &str) -> Option<&'static Subject> {
        self.timelines.posts.get(post_number(post)?).map(|post| &SUBJECTS[usize::from(post.subject)])
    }

    fn plan(&mut self, time: Time, step: Step) {
        if time < self.settings.end {
            self.planned += 1;
            self.agenda.insert((time, self.planned), step);
        }
    }

    /// Each original post falls somewhere in its own equal slice of the history.
    fn plan_post(&mut self, nth: usize) {
        if nth < self.settings.posts {
            let progress = (nth as f64 + self.random.random::<f64>()) / self.settings.posts as f64;
            let elapsed = Span::from_hours(progress * f64::from(self.settings.days) * 24.0);
            self.plan(self.settings.start() + elapsed, Step::Write { nth });
        }
    }

    fn usual_gap(&self) -> Span {
        Span::from_hours(24.0 / self.settings.visits_per_day)
    }

    fn plan_visit(&mut self, reader: usize, previous: Time) {
        let gap = Span::from_hours(self.usual_gap().hours() * self.random.sample::<f64, _>(Exp1));
        self.plan(previous + gap, Step::Visit { reader, previous });
    }

    fn run(&mut self, step: Step, time: Time) {
        match step {
            Step::Join { account } => self.join(account, time),
            Step::Write { nth } => {
                let author = self.community.next_author(&mut self.random);
                let subject = self.community.tastes[author].subject_to_write(&mut self.random);
                let friend = self.random.random_range(0..self.community.tastes.len());
                self.write(author, subject, Form::Original { friend }, time);
                self.plan_post(nth + 1);
            }
            Step::Visit { reader, previous } => {
                self.visit(&Visit { reader, time, previous, usual_gap: self.usual_gap() });
                self.plan_visit(reader, time);
            }
            Step::See { reader, post } => self.act(Verb::Seen, reader, post, time),
            Step::React { reader, post } => self.react(reader, post, time),
        }
    }

    fn join(&mut self, account: usize, time: Time) {
        self.ready.push_back(writing::profile(account, self.community.tastes[account], time, &mut self.random).into());
        if let Some(follows) = self.community.follows.get(account) {
            let follow = |target| Event::relation(Tie::Follow, account_id(account), account_id(target), time);
            self.ready.extend(follows.iter().map(|followed| follow(followed.account as usize)));
            self.plan_visit(account, time);
        }
        if account + 1 < self.community.tastes.len() {
            self.plan(time, Step::Join { account: account + 1 });
        }
    }

    fn write(&mut self, author: usize, subject: u8, form: Form, time: Time) {
        let appeal = skewed(0.4, &mut self.random) as f32;
        let post = Written { time, number: self.timelines.posts.len() as u32, author: author as u32, appeal, subject };
        self.timelines.publish(post, self.random.random_bool(VIRAL_SHARE));
        self.ready.push_back(writing::post(post, form, &mut self.random).into());
    }

    fn visit(&mut self, visit: &Visit) {
        let Reading { new, engaging } = self.timelines.read(visit, &self.community, &mut self.random);
        let (reader, mut time) = (visit.reader, visit.time);
        let passed = new.iter().filter(|post| engaging.iter().all(|other| other.number != post.number));
        let passed = passed.take(self.settings.seen_per_visit).map(|&post| (post, false));
        for (post, engages) in passed.chain(engaging.iter().map(|&post| (post, true))) {
            time = time + Span::SECOND * self.random.random_range(4..20);
            if self.settings.seen_per_visit > 0 {
                self.plan(time, Step::See { reader, post });
            }
            if engages {
                self.plan(time + Span::SECOND * 3, Step::React { reader, post });
            }
        }
    }

    fn react(&mut self, reader: usize, post: Written, time: Time) {
        match self.random.sample(&self.reactions) {
            0 => self.act(Verb::Like, reader, post, time),
            1 => {
                self.timelines.send(reader, post, time);
                self.act(Verb::Repost, reader, post, time);
            }
            2 => self.act(Verb::Bookmark, reader, post, time),
            3 => self.write(reader, post.subject, Form::Reply(post), time),
            _ => self.write(reader, post.subject, Form::Quote(post), time),
        }
    }

    fn act(&mut self, verb: Verb, reader: usize, post: Written, time: Time) {
        self.ready.push_back(Event::action(verb, account_id(reader), post_id(post.number as usize), time));
    }
}

impl Iterator for Simulation {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.ready.is_empty() {
            let ((time, _), step) = self.agenda.pop_first()?;
            self.run(step, time);
        }
        self.ready.pop_front()
    }
}
