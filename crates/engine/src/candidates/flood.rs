//! A window with more deliveries than can be scored in time, such as a reader with 10,000 follows has.

use std::cmp::Reverse;

use ebbtide_events::Time;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::history::{Act, UserIx};
use crate::query::Question;
use crate::scene::Scene;

/// Up to this many acts, every delivery is a candidate.
const FLOOD: usize = 20_000;
/// Past it, these are: about this many of the latest acts,
const LATEST: usize = 2_500;
/// this many from the authors of the reader's latest responses,
const FROM_FAVOURITES: usize = 1_000;
const RESPONSES_CONSULTED: usize = 500;
/// and for a catch-up, this many with the most responses.
const MOST_ANSWERED: usize = 1_500;
/// The time from which acts count as the latest is estimated from this many.
const SAMPLE: usize = 1_000;

/// The acts worth looking at, or `None` if all of them are. Each of `runs` is in order of time.
pub(super) fn thin<'a>(scene: &Scene<'a>, runs: &[Run<'a>]) -> Option<Vec<&'a Act>> {
    let total: usize = runs.iter().map(|run| run.acts.len()).sum();
    if total <= FLOOD {
        return None;
    }
    // Even gaps could fall in step with the runs, and sample only the oldest act of each.
    let gaps = (0_u64..).map(|draw| xxh3_64(&draw.to_le_bytes()) as usize % (2 * total / SAMPLE));
    let mut acts = runs.iter().flat_map(|run| run.acts);
    let mut times: Vec<Reverse<Time>> = gaps.map_while(|gap| acts.nth(gap)).map(|act| Reverse(act.time)).collect();
    let place = times.len() * LATEST / total;
    let Reverse(recent) = *times.select_nth_unstable(place).1;

    let favourites = favourites(scene);
    let (mut kept, mut favoured, mut others) = (Vec::with_capacity(2 * LATEST), Vec::new(), Vec::<&Act>::new());
    for run in runs {
        let (earlier, latest) =
            run.acts.split_at(run.acts.len() - run.acts.iter().rev().take_while(|act| act.time >= recent).count());
        kept.extend(latest);
        if run.source.is_some_and(|source| favourites.contains(&source)) {
            favoured.extend(earlier);
        } else if scene.question == Question::CatchUp {
            others.extend(earlier);
        }
    }
    let key = |act: &Act| (scene.post(act.post).key, scene.history().user(act.user).key, act.time, act.kind);
    kept.extend(best(favoured, FROM_FAVOURITES, |act| act.time, key));
    let responses = |act: &Act| scene.post(act.post).responses.before(scene.at).len();
    others.retain(|act| responses(act) > 0);
    kept.extend(best(others, MOST_ANSWERED, responses, key));
    Some(kept)
}

/// What one followed account did, or what a source gave the reader.
pub(super) struct Run<'a> {
    pub source: Option<UserIx>,
    pub acts: &'a [Act],
}

fn favourites(scene: &Scene<'_>) -> FxHashSet<UserIx> {
    let until = scene.habits_until;
    let responses = scene.reader_facts().map_or(&[][..], |reader| reader.responses.latest(until, RESPONSES_CONSULTED));
    responses.iter().map(|act| scene.post(act.post)).filter(|post| post.known < until).map(|post| post.author).collect()
}

fn best<M: Ord, T: Ord>(
    mut acts: Vec<&Act>,
    count: usize,
    merit: impl Fn(&Act) -> M,
    tiebreak: impl Fn(&Act) -> T,
) -> Vec<&Act> {
    if acts.len() > count {
        acts.select_nth_unstable_by(count, |a, b| merit(b).cmp(&merit(a)).then_with(|| tiebreak(a).cmp(&tiebreak(b))));
        acts.truncate(count);
    }
    acts
}
