//! Replays a reader's cases as a new account that follows the same people but has only their last few engagements.

use ebbtide_engine::cases::Case;
use ebbtide_engine::{Engine, History, UserIx};
use ebbtide_events::{Event, Forget, Tie, Time, Verb};
use rustc_hash::FxHashSet;

/// The community without these readers' engagements, which would otherwise be a perfect peer for their newcomers.
pub fn community_without(events: &[Event], full: &History, readers: &[UserIx]) -> History {
    let ids: FxHashSet<&str> = readers.iter().map(|&reader| full.user_id(reader)).collect();
    events.iter().filter(|event| !matches!(event, Event::Action(action) if ids.contains(&*action.user))).collect()
}

/// Adds a newcomer with `engagements` likes to `engine`, gives `visit` their version of a case in `full`, and
/// forgets them again. Returns `None` if the reader had fewer engagements than that.
pub fn with_newcomer<T>(
    engine: &mut Engine,
    full: &History,
    case: &Case,
    engagements: usize,
    visit: impl FnOnce(&Engine, &Case) -> T,
) -> Option<T> {
    let (reader, cutoff) = (full.user(case.reader), case.since.unwrap_or(case.at));
    let by_others = |act: &&ebbtide_engine::history::Act| full.post(act.post).author != act.user;
    let past =
        reader.responses.before(cutoff).iter().rev().filter(|act| act.kind.is_engagement() && full.counts(act, cutoff));
    let past: Vec<_> = past.filter(by_others).take(engagements).collect();
    if past.len() < engagements {
        return None;
    }
    let id = format!("newcomer {} {} {engagements} {:?}", reader.key, case.at, case.engaged);
    for (followee, held) in reader.follows.spans() {
        engine.apply(&Event::relation(Tie::Follow, &id, full.user_id(followee), held.start));
    }
    past.iter().for_each(|act| engine.apply(&Event::action(Verb::Like, &id, full.post_id(act.post), act.time)));
    let history = engine.history();
    let engaged = case.engaged.iter().filter_map(|&post| history.find_post(full.post_id(post))).collect();
    let result = history.find_user(&id).map(|reader| visit(engine, &Case { reader, engaged, ..case.clone() }));
    engine.apply(&Event::Forget(Forget { user: id, time: Time::MAX }));
    result
}
