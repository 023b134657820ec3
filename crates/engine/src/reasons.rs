//! Says in plain words what raised a post's score.
//!
//! Each group of features of which something true can be said is set in turn to what a typical candidate has. The
//! groups whose loss costs the score most are the reasons.

use bytemuck::cast_slice;
use ebbtide_text::{TokenKind, for_each_token};

use crate::features::{Group, Row};
use crate::history::PostIx;
use crate::page::Person;
use crate::scene::Scene;
use crate::steering::Steering;

const MOST_REASONS: usize = 3;
/// A smaller effect on the log odds is not worth a mention.
const LEAST_EFFECT: f32 = 0.25;
const TYPICAL_SAMPLE: usize = 5;

/// Puts a reason into words, unless it turns out that there are none for it.
type Wording = fn(&Case<'_, '_>) -> Option<String>;

/// One shown post.
struct Case<'s, 'a> {
    scene: &'s Scene<'a>,
    post: PostIx,
    row: Row,
}

pub(crate) fn explain(scene: &Scene<'_>, shown: &[usize]) -> Vec<Vec<String>> {
    if shown.is_empty() {
        return Vec::new();
    }
    let (typical, steering) = (typical_row(scene), Steering::new(scene));
    let explain_one = |&place: &usize| {
        let case = Case { scene, post: scene.candidates()[place].post, row: scene.signals().row(scene, place) };
        let learned = case.effects(&typical).into_iter().filter_map(|(wording, _)| wording(&case));
        let mut reasons: Vec<String> = case.asked_for(&steering).chain(learned).take(MOST_REASONS).collect();
        reasons.dedup();
        reasons
    };
    shown.iter().map(explain_one).collect()
}

/// Each feature's median over a few candidates from all through the window.
fn typical_row(scene: &Scene<'_>) -> [f32; Row::WIDTH] {
    let count = scene.candidates().len();
    let rows: [Row; TYPICAL_SAMPLE] =
        std::array::from_fn(|step| scene.signals().row(scene, (2 * step + 1) * count / (2 * TYPICAL_SAMPLE)));
    let values: &[f32] = cast_slice(&rows);
    std::array::from_fn(|column| {
        let mut sample: [f32; TYPICAL_SAMPLE] = std::array::from_fn(|row| values[row * Row::WIDTH + column]);
        *sample.select_nth_unstable_by(TYPICAL_SAMPLE / 2, f32::total_cmp).1
    })
}

/// What can truly be said for a group, given a post's features.
fn wording(group: Group, Row { glance, detail, .. }: &Row) -> Option<Wording> {
    Some(match group {
        Group::Freshness if glance.since_delivery < 60.0 => |_| Some("it has just arrived".into()),
        Group::Freshness if glance.since_delivery < 12.0 * 60.0 => |_| Some("it is recent".into()),
        Group::Session if glance.arrived_after_action > 0.0 && glance.since_action < 14.0 * 1440.0 => {
            |_| Some("new since you were last active".into())
        }
        Group::Author if glance.engaged >= 3.0 => |it| Some(format!("you often engage with {}'s posts", it.author())),
        Group::Author if glance.engaged > 0.0 => |it| Some(format!("you have engaged with {} before", it.author())),
        Group::Mentions if glance.mentions_reader > 0.0 => |_| Some("it mentions you".into()),
        Group::Mentions if detail.names_reader > 0.0 => |_| Some("it has your name in it".into()),
        Group::Mentions if detail.best_mentioned > 0.0 => |_| Some("it mentions someone you know".into()),
        Group::Mentions if glance.reader_mentions_author > 0.0 => {
            |it| Some(format!("you have mentioned {}", it.author()))
        }
        Group::Peers if glance.peer_likeness > 0.0 => |_| Some("readers like you engaged with it".into()),
        Group::Peers if detail.followed_responders > 0.0 => |_| Some("people you follow engaged with it".into()),
        Group::Popularity if glance.responses >= 2.0 => {
            |it| Some(format!("it has drawn {:.0} responses", it.row.glance.responses))
        }
        Group::Popularity if glance.author_popularity >= 30.0 => {
            |it| Some(format!("{}'s posts draw many responses", it.author()))
        }
        Group::Words if glance.engaged_words + glance.written_words > 0.0 => {
            |it| Some(format!("you read or write about “{}”", it.best_term(|kind| kind == TokenKind::Word)?))
        }
        Group::Tags => |it| Some(format!("matches your tag {}", it.learned_tag()?)),
        Group::Entities if detail.hashtags + detail.links + detail.names + detail.handles > 0.0 => {
            |it| Some(format!("you have shown interest in {}", it.best_term(|kind| kind != TokenKind::Word)?))
        }
        Group::Topics if detail.topics > 0.0 => |it| Some(format!("you are interested in “{}”", it.subject()?)),
        Group::Lifespans if glance.age < detail.half_life => |it| {
            let half_life = hours_in_words(it.row.detail.half_life / 60.0);
            Some(format!("“{}” fades for you in about {half_life}", it.subject()?))
        },
        Group::Threads if detail.responds_to_reader > 0.0 => |_| Some("it responds to your post".into()),
        Group::Threads if detail.parent_engaged > 0.0 => |_| Some("it responds to a post you engaged with".into()),
        _ => return None,
    })
}

impl Case<'_, '_> {
    /// The groups that raised the score and can be put into words, strongest first.
    fn effects(&self, typical: &[f32; Row::WIDTH]) -> Vec<(Wording, f32)> {
        let (mut wordings, mut row_of) = (Vec::new(), [None; Group::ALL.len()]);
        for (group, _) in Group::ALL {
            if let Some(wording) = wording(group, &self.row) {
                row_of[group as usize] = Some(wordings.len());
                wordings.push(wording);
            }
        }
        // The last row stays as it is.
        let own = self.row.values(self.scene.question);
        let mut values = own.repeat(wordings.len() + 1);
        for (column, group) in Row::groups().take(own.len()).enumerate() {
            if let Some(row) = row_of[group as usize] {
                values[row * own.len() + column] = typical[column];
            }
        }
        let scores = self.scene.view.model.scorer(self.scene.question).score_in_full(&values);
        let losses = scores.iter().map(|score| scores[scores.len() - 1] - score);
        let mut effects: Vec<_> = wordings.into_iter().zip(losses).filter(|&(_, loss)| loss >= LEAST_EFFECT).collect();
        effects.sort_by(|a, b| b.1.total_cmp(&a.1));
        effects
    }

    fn asked_for(&self, steering: &Steering<'_>) -> impl Iterator<Item = String> + use<> {
        let nudge = steering.nudge(self.scene, self.post);
        let more = (nudge.feedback >= LEAST_EFFECT).then(|| "you asked for more like this".to_owned());
        let tag = match nudge.tag {
            Some(tag) => Some(format!("matches your tag {tag}")),
            None => (nudge.tags >= 2.0 * LEAST_EFFECT).then(|| "it is on the subject of one of your tags".to_owned()),
        };
        let lasting = nudge.lifespan.filter(|&(_, effect)| effect >= LEAST_EFFECT);
        let lifespan =
            lasting.map(|(set, _)| format!("you keep {} for {}", set.word, hours_in_words(set.span.hours() as f32)));
        [tag, more, lifespan].into_iter().flatten()
    }

    fn author(&self) -> String {
        Person::of(self.scene.history(), self.scene.post(self.post).author).short_name()
    }

    fn subject(&self) -> Option<String> {
        self.scene.annotation(self.post).topics().first().map(|topic| self.scene.view.model.text.label(topic.index()))
    }

    fn learned_tag(&self) -> Option<&str> {
        let tag = self.scene.signals().tags.best_learned(self.scene.annotation(self.post))?;
        self.scene.view.model.text.vocabulary.term(tag)
    }

    /// The post's term of a wanted kind that weighs most in the reader's taste.
    fn best_term(&self, wanted: fn(TokenKind) -> bool) -> Option<String> {
        let (scene, vocabulary) = (self.scene, &self.scene.view.model.text.vocabulary);
        let weight = |slot| scene.signals().taste.of_slot(slot).iter().sum::<f32>() * vocabulary.rarity(slot);
        let annotation = scene.annotation(self.post);
        let terms = if wanted(TokenKind::Word) { annotation.words() } else { annotation.entities() };
        let weighed = terms.iter().map(|term| (weight(term.index()), term.index())).filter(|&(weight, _)| weight > 0.0);
        let (_, best) = weighed.max_by(|a, b| a.0.total_cmp(&b.0))?;
        // Only a term that is new since training has to be looked for in the text.
        vocabulary.term(best).map(str::to_owned).or_else(|| {
            let mut found = None;
            for_each_token(scene.history().content(self.post, scene.at).text, |kind, term| {
                if wanted(kind) && vocabulary.slot(kind, term) == best {
                    found = Some(term.to_owned());
                }
            });
            found
        })
    }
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
