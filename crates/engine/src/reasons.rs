//! Says in plain words what raised a post's score.
//!
//! Each group of features is set in turn to what a typical candidate has. The groups whose loss costs the score most
//! are the reasons.

use bytemuck::{cast_slice, cast_slice_mut};
use ebbtide_text::{TokenKind, for_each_token};

use crate::features::{Group, Row};
use crate::history::PostIx;
use crate::page::Person;
use crate::scene::Scene;
use crate::steering::Steering;

const MOST_REASONS: usize = 3;
/// A smaller effect on the log odds is not worth a mention.
const LEAST_EFFECT: f32 = 0.25;
const TYPICAL_SAMPLE: usize = 9;

pub(crate) fn explain(scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
    if shown.is_empty() {
        return Vec::new();
    }
    let (typical, steering) = (typical_row(scene), Steering::new(scene));
    let explain_one = |&place: &usize| {
        let (post, row) = (scene.candidates()[place].post, scene.signals().row(scene, place));
        let mut effects = effects(scene, &row, &typical);
        effects.retain(|&(_, effect)| effect >= LEAST_EFFECT);
        effects.sort_by(|a, b| b.1.total_cmp(&a.1));
        let learned = effects.into_iter().filter_map(|(group, _)| describe(scene, group, post, &row));
        asked_for(scene, &steering, post).into_iter().chain(learned).take(MOST_REASONS).collect()
    };
    shown.iter().map(explain_one).collect()
}

/// Each feature's median over a few candidates from all through the window.
fn typical_row(scene: &Scene<'_>) -> [f32; Row::WIDTH] {
    let count = scene.candidates().len();
    let places = (0..TYPICAL_SAMPLE).map(|step| (2 * step + 1) * count / (2 * TYPICAL_SAMPLE));
    let rows: Vec<Row> = places.map(|place| scene.signals().row(scene, place)).collect();
    let values: &[f32] = cast_slice(&rows);
    std::array::from_fn(|column| {
        let mut sample: [f32; TYPICAL_SAMPLE] = std::array::from_fn(|row| values[row * Row::WIDTH + column]);
        *sample.select_nth_unstable_by(TYPICAL_SAMPLE / 2, f32::total_cmp).1
    })
}

fn effects(scene: &Scene<'_>, row: &Row, typical: &[f32; Row::WIDTH]) -> Vec<(Group, f32)> {
    let mut rows = [*row; Group::ALL.len() + 1];
    let values: &mut [f32] = cast_slice_mut(&mut rows);
    for (column, group) in Row::groups().enumerate() {
        values[group as usize * Row::WIDTH + column] = typical[column];
    }
    let scores = scene.view.model.scorer(scene.question).second.score(values);
    Group::ALL.iter().map(|&(group, _)| (group, scores[Group::ALL.len()] - scores[group as usize])).collect()
}

fn asked_for(scene: &Scene<'_>, steering: &Steering<'_>, post: PostIx) -> Vec<String> {
    let nudge = steering.nudge(scene, post);
    let more = (nudge.feedback >= LEAST_EFFECT).then(|| "you asked for more like this".to_owned());
    let tag = nudge.tag.map(|tag| format!("matches your tag {tag}"));
    let lasting = nudge.lifespan.filter(|&(_, effect)| effect >= LEAST_EFFECT);
    let lifespan =
        lasting.map(|(set, _)| format!("you keep {} for {}", set.word, hours_in_words(set.span.hours() as f32)));
    [tag, more, lifespan].into_iter().flatten().collect()
}

/// The group's effect in words, if there is something true and useful to say.
fn describe(scene: &Scene<'_>, group: Group, post: PostIx, Row { glance, detail }: &Row) -> Option<String> {
    let author = || Person::new(scene, scene.post(post).author).short_name();
    let subject = || scene.annotation(post).topics.first().map(|&(topic, _)| scene.view.model.text.label(topic));
    Some(match group {
        Group::Freshness if glance.since_delivery < 60.0 => "it has just arrived".into(),
        Group::Freshness if glance.since_delivery < 12.0 * 60.0 => "it is recent".into(),
        Group::Session if glance.arrived_after_action > 0.0 && glance.since_action < 14.0 * 1440.0 => {
            "new since you were last active".into()
        }
        Group::Author if glance.engaged >= 3.0 => format!("you often engage with {}'s posts", author()),
        Group::Author if glance.engaged > 0.0 => format!("you have engaged with {} before", author()),
        Group::Mentions if glance.mentions_reader > 0.0 => "it mentions you".into(),
        Group::Mentions if detail.names_reader > 0.0 => "it has your name in it".into(),
        Group::Mentions if detail.best_mentioned > 0.0 => "it mentions someone you know".into(),
        Group::Mentions if glance.reader_mentions_author > 0.0 => format!("you have mentioned {}", author()),
        Group::Peers if glance.peer_likeness > 0.0 => "readers like you engaged with it".into(),
        Group::Peers if detail.followed_responders > 0.0 => "people you follow engaged with it".into(),
        Group::Popularity if glance.responses >= 2.0 => format!("it has drawn {} responses", glance.responses),
        Group::Popularity if glance.author_popularity >= 30.0 => format!("{}'s posts draw many responses", author()),
        Group::Words => {
            format!("you read or write about “{}”", best_term(scene, post, |kind| kind == TokenKind::Word)?)
        }
        Group::Tags => {
            let tag = scene.signals().tags.best_learned(scene.annotation(post))?;
            format!("matches your tag {}", scene.view.model.text.vocabulary.term(tag)?)
        }
        Group::Entities => {
            format!("you have been following {}", best_term(scene, post, |kind| kind != TokenKind::Word)?)
        }
        Group::Topics => format!("you are interested in {}", subject()?),
        Group::Lifespans => {
            format!("{} fades for you in about {}", subject()?, hours_in_words(detail.half_life / 60.0))
        }
        Group::Threads if detail.responds_to_reader > 0.0 => "it responds to your post".into(),
        Group::Threads if detail.parent_engaged > 0.0 => "it responds to a post you engaged with".into(),
        _ => return None,
    })
}

/// The post's term of a wanted kind that weighs most in the reader's taste.
fn best_term(scene: &Scene<'_>, post: PostIx, wanted: impl Fn(TokenKind) -> bool) -> Option<String> {
    let (vocabulary, mut best) = (&scene.view.model.text.vocabulary, (0.0, None));
    for_each_token(scene.history().content(post, scene.at).text, |kind, term| {
        let slot = vocabulary.slot(kind, term);
        let weight = scene.signals().taste.of_slot(slot).iter().sum::<f32>() * vocabulary.rarity(slot);
        if wanted(kind) && weight > best.0 {
            best = (weight, Some(term.to_owned()));
        }
    });
    best.1
}

fn hours_in_words(hours: f32) -> String {
    let (count, unit) = match hours {
        ..1.0 => (hours * 60.0, "minute"),
        ..48.0 => (hours, "hour"),
        _ => (hours / 24.0, "day"),
    };
    let count = count.round().max(1.0);
    format!("{count} {unit}{}", if count == 1.0 { "" } else { "s" })
}
