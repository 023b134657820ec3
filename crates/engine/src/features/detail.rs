//! The features that only finalists get.

use ebbtide_events::Time;
use ebbtide_models::kernels::squash;
use ebbtide_text::TokenKind;

use super::circle::Circle;
use super::crowd::Crowd;

use super::table::Detail;
use super::taste::{ENGAGED, RECENT, SESSION, WRITTEN};
use super::{Finalist, HOUR, NEVER, Signals, fade, flag, minutes};

use crate::content;
use crate::history::{PostIx, recently_before};

const RESPONSES_IN_SESSION: usize = 8;

impl Finalist<'_, '_> {
    pub fn detail(&self) -> Detail {
        let mut detail = Detail::default();
        self.session(&mut detail);
        self.author(&mut detail);
        self.mentions(&mut detail);
        self.crowd(&mut detail);
        self.text(&mut detail);
        self.lifespans(&mut detail);
        self.thread(&mut detail);
        self.shape(&mut detail);
        self.context(&mut detail);
        detail
    }

    fn session(&self, detail: &mut Detail) {
        let Self { scene, habits, candidate, post, .. } = self;
        let last = habits.latest_responses.first();
        let last_time = last.map_or(Time::MIN, |act| act.time);
        let last_written = last.map_or(Time::MIN, |act| scene.post(act.post).written);
        detail.since_response_by_reader = minutes(scene.at - last_time);
        detail.arrived_after_response = minutes(candidate.delivered - last_time);
        detail.written_after_last = minutes(post.written - last_written);
        detail.delivered_after_last = minutes(candidate.delivered - last_written);
        detail.last_age = minutes(last_time - last_written);
        detail.actions_since_delivery =
            habits.latest_actions.partition_point(|&time| time > candidate.first_delivered) as f32;
        detail.passed_over = minutes(post.written - self.pair.last_engaged.map_or(Time::MIN, |(_, written)| written));
        let responders = post.responses.latest(scene.at, RESPONSES_IN_SESSION);
        for own in habits.latest_responses.iter().take(RESPONSES_IN_SESSION) {
            let (weight, engaged) = (10.0 * fade(minutes(scene.at - own.time), 30.0), scene.post(own.post));
            detail.responses_in_session += weight;
            detail.same_author_as_last += weight * flag(engaged.author == post.author);
            let earlier = engaged.responses.latest(own.time, RESPONSES_IN_SESSION);
            let led_there = |user| user == engaged.author || earlier.iter().any(|act| act.user == user);
            detail.session_peers +=
                weight * flag(responders.iter().any(|act| act.user != own.user && led_there(act.user)));
        }
    }

    fn author(&self, detail: &mut Detail) {
        let Self { scene, habits, author, .. } = self;
        detail.author_candidates = author.candidates;
        detail.share_of_engagements = 1000.0 * self.pair.engaged / (habits.responses + 3.0);
        detail.engaged_this_week = 10.0 * self.pair.engaged_this_week;
        detail.engaged_quickly = 100.0 * self.pair.engaged_quickly / (self.pair.engaged + 2.0);
        detail.author_likeness = 300.0 * self.pair.peer.likeness;
        let circle = author.circle.get_or_init(|| Circle::of(scene, habits, author));
        detail.author_follows_reader = flag(circle.follows_reader);
        detail.shared_followees = 20.0 * circle.shared_followees;
        detail.audience_likeness = 1000.0 * circle.likeness;
        detail.audience_trust = 1000.0 * circle.trust;
        detail.audience_followed = 20.0 * circle.followed;
        detail.since_author_active = circle.since_active;
        detail.author_agreement = 300.0 * self.pair.peer.agreement;
    }

    fn mentions(&self, detail: &mut Detail) {
        let Self { scene, habits, annotation, .. } = self;
        detail.author_mentions_reader = self.pair.mentions_reader;
        detail.since_author_engaged =
            self.pair.last_engaged_reader.map_or(NEVER, |time| minutes(scene.habits_until - time));
        detail.mention_count = annotation.mentions().len() as f32;
        for user in annotation.mentions().filter(|&user| Some(user) != scene.reader) {
            let pair = habits.pair(user);
            detail.best_mentioned = detail.best_mentioned.max(pair.engaged + pair.mentioned);
            let closeness = (pair.engaged + pair.mentioned) / (habits.responses + 20.0) + pair.peer.likeness;
            detail.mentioned_likeness += 300.0 * closeness;
        }
        detail.mention_rate = 100.0 * (habits.mentions_taken + 0.5) / (habits.mentions + 10.0);
        detail.mention_share = 30.0 * (habits.mentions_taken + 0.3) / (habits.responses + 3.0);
        detail.author_mentions_taken = self.pair.mentions_taken;
        let place = annotation.mentions().position(|user| Some(user) == scene.reader);
        detail.mention_place = place.map_or(0.0, |place| 8.0 / (place + 1) as f32);
        detail.names_reader = self.signals.taste.own_name_in(annotation);
    }

    fn crowd(&self, detail: &mut Detail) {
        let crowd = Crowd::of(self.scene, self.habits, self.candidate.post, self.scene.at);
        detail.followed_responders = crowd.followed;
        detail.best_peer_trust = crowd.best_trust;
        detail.lead_sum = 1000.0 * crowd.lead;
        detail.best_close_lead = 1000.0 * crowd.best_close_lead;
        detail.since_best_peer = crowd.since_best;
        detail.best_peer_attention = crowd.best_attention;
        detail.best_agreement = 300.0 * crowd.best_agreement;
        detail.best_close_trail = 1000.0 * crowd.best_close_trail;
        detail.recent_likeness = 5.0 * crowd.lately;
        detail.first_response_delay = self.glance.age - crowd.since_first;
        detail.mean_likeness = 300.0 * crowd.likeness / crowd.responses.max(1.0);
        detail.peer_pickiness = 100.0 * crowd.pickiness;
        detail.rare_agreement = 500.0 * crowd.rare_agreement;
        detail.best_rare_agreement = 500.0 * crowd.best_rare_agreement;
        detail.responses_last_hour = crowd.last_hour;
        detail.response_speed = 10.0 * crowd.speed;
        detail.lift = crowd.responses / (self.author.popularity + 0.1);
        detail.quotes_and_replies = crowd.quotes_and_replies;
        detail.reposted_by_author = crowd.by_author;
    }

    fn text(&self, detail: &mut Detail) {
        let Self { signals: Signals { taste, tags, mean_words, .. }, annotation, .. } = self;
        detail.words_against_others = 4.0 * self.glance.engaged_words / (mean_words + 0.1);
        for word in annotation.words() {
            let weights = taste.of_slot(word.index());
            let held = weights[ENGAGED] + weights[WRITTEN];
            detail.best_word = detail.best_word.max(10.0 * word.weight() * held);
            detail.word_coverage += 10.0 * word.weight() * word.weight() * flag(held > 0.0);
        }
        (detail.content, detail.content_appeal) = content::score(self.scene, taste, self.candidate.post);
        [detail.buzz, detail.mention_buzz, detail.favourites_buzz] =
            self.signals.buzz.matches(annotation).map(|cosine| 100.0 * cosine);
        detail.tag_match = 100.0 * tags.matches(annotation);
        let topics = taste.topics(annotation);
        detail.topics = 10.0 * (topics[ENGAGED] + topics[WRITTEN]);
        (detail.recent_topics, detail.session_topics) = (20.0 * topics[RECENT], 20.0 * topics[SESSION]);
        let mut entities = |kind| {
            let overlap = taste.overlap(annotation.terms(kind));
            detail.session_entities += 30.0 * overlap[SESSION];
            (4.0 * (overlap[ENGAGED] + overlap[WRITTEN]), 20.0 * overlap[RECENT])
        };
        (detail.hashtags, detail.recent_hashtags) = entities(TokenKind::Hashtag);
        (detail.links, detail.recent_links) = entities(TokenKind::Link);
        (detail.names, detail.recent_names) = entities(TokenKind::Name);
        (detail.handles, detail.recent_handles) = entities(TokenKind::Mention);
    }

    fn lifespans(&self, detail: &mut Detail) {
        let Self { habits, glance, .. } = self;
        let (curve, age_hours) = (habits.curves.curve(self.annotation.topics()), glance.age / HOUR);
        detail.attention_rate = 1000.0 * curve.log_rate(age_hours).exp();
        detail.attention_left = 30.0 * curve.remaining(age_hours);
        detail.half_life = HOUR * curve.half_life();
        let author_delay = (self.pair.log_delays + habits.rhythm.mean_log_delay()) / (self.pair.engaged + 1.0);
        detail.author_delay = author_delay.exp2();
        detail.age_against_delay = squash(glance.age) - author_delay;
        let (near, shorter) = habits.rhythm.shares_of_delay(glance.age);
        (detail.delay_density, detail.delay_passed) = (100.0 * near, 100.0 * shorter);
        detail.usual_hour = 200.0 * habits.rhythm.share_of_hour(self.post.written);
    }

    fn thread(&self, detail: &mut Detail) {
        let Self { scene, habits, candidate, post, annotation, .. } = self;
        (detail.is_quote, detail.is_reply) =
            (flag(annotation.quote_of().is_some()), flag(annotation.reply_to().is_some()));
        detail.responded_before = self.responded_to(candidate.post);
        if let Some((parent, crowd)) = self.parent() {
            let facts = scene.post(parent);
            detail.responds_to_reader = flag(Some(facts.author) == scene.reader);
            detail.parent_engaged = self.responded_to(parent);
            detail.parent_affinity = habits.pair(facts.author).engaged;
            detail.parent_responses = crowd.responses;
        }
        // A neighbour that the reader was not delivered may be known only because of the reader's own engagement.
        (detail.gap_before, detail.gap_after) = (NEVER, NEVER);
        if self.pair.followed {
            let all = &scene.history().user(post.author).posts;
            let posts = if scene.at == scene.habits_until { self.author.posts } else { all.before(scene.at) };
            let [earlier, before_window] = [post.known, scene.start].map(|cutoff| recently_before(posts, cutoff));
            let later = &posts[earlier.len()..];
            let gap = |other: PostIx| minutes(post.written - scene.post(other).written).abs();
            if let Some(previous) = earlier.last() {
                (detail.gap_before, detail.engaged_previous) = (gap(previous.post), self.responded_to(previous.post));
            }
            detail.gap_after = later.iter().find(|act| act.post != candidate.post).map_or(NEVER, |next| gap(next.post));
            detail.author_posts_today = (posts.len() - before_window.len()) as f32;
        }
    }

    /// The post that this one quotes or answers, and what others did with it.
    pub fn parent(&self) -> Option<(PostIx, Crowd)> {
        let Self { scene, habits, annotation, .. } = self;
        let parent = annotation.quote_of().or(annotation.reply_to())?;
        // While the reader is away, only responses to candidates count. And any other post that became known late may
        // have done so through the reader's own engagement.
        let is_candidate = || scene.candidates().iter().any(|candidate| candidate.post == parent);
        let until = if scene.habits_until < scene.at && is_candidate() { scene.at } else { scene.habits_until };
        let facts = scene.post(parent);
        let is_known = facts.known < until || facts.known < scene.at && facts.known == facts.written;
        is_known.then(|| (parent, Crowd::of(scene, habits, parent, until)))
    }

    /// 0 if the reader has not responded to the post, and more the more recently they did.
    fn responded_to(&self, post: PostIx) -> f32 {
        let (history, until) = (self.scene.history(), self.scene.habits_until);
        let own = self.scene.reader.into_iter().flat_map(|reader| history.responses_by(reader, post));
        let last = own.filter(|act| act.time < until && history.stands(act, until)).last();
        last.map_or(0.0, |act| 1.0 + 10.0 * fade(minutes(until - act.time), 30.0))
    }

    fn shape(&self, detail: &mut Detail) {
        let (annotation, shape) = (self.annotation, self.annotation.shape());
        detail.characters = shape.characters.into();
        detail.lines = shape.lines.into();
        detail.exclamations = shape.exclamations.into();
        detail.symbols = shape.symbols.into();
        detail.capitals = shape.capitals.into();
        detail.word_count = annotation.words().len() as f32;
        detail.open_ended = shape.open_ended.into();
        detail.asks = shape.asks.into();
        detail.continues = shape.continues.into();
        detail.has_link_or_media = annotation.terms(TokenKind::Link).len() as f32 + f32::from(shape.has_media);
        detail.hashtag_count = annotation.terms(TokenKind::Hashtag).len() as f32;
    }

    fn context(&self, detail: &mut Detail) {
        let Self { scene, habits, .. } = self;
        detail.candidates = scene.candidates().len() as f32;
        detail.reader_posts =
            scene.reader_facts().map_or(0, |reader| reader.posts.latest(scene.habits_until, 1000).len()) as f32;
        detail.window = minutes(scene.at - scene.start) / HOUR;
        detail.reader_follows = habits.follows;
        detail.variety = 30.0 * (habits.authors + 2.0) / (habits.responses + 3.0);
        detail.followed_share = 10.0 * (habits.to_followed + 1.0) / (habits.responses + 3.0);
        detail.second_share = 10.0 * (habits.seconded + 1.0) / (habits.compared + 3.0);
        detail.responses_this_week = habits.this_week;
        detail.usual_popularity = ((habits.log_popularity + 2.0) / (habits.compared + 1.0)).exp2();
    }
}
