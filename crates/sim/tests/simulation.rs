//! The simulator keeps its promises: order, repeatability, settings and what it says it planted.

use std::collections::{BTreeSet, HashMap};

use ebbtide_events::{Action, Event, Post, Time};
use ebbtide_sim::{Mix, SUBJECTS, Settings, Simulation};

fn run(settings: &Settings) -> (Vec<Event>, Simulation) {
    let mut simulation = Simulation::new(settings).unwrap();
    (simulation.by_ref().collect(), simulation)
}

fn posts(events: &[Event]) -> impl Iterator<Item = &Post> {
    events.iter().filter_map(|event| if let Event::Post(post) = event { Some(&**post) } else { None })
}

fn engagements(events: &[Event]) -> impl Iterator<Item = &Action> {
    let actions = events.iter().filter_map(|event| if let Event::Action(action) = event { Some(action) } else { None });
    actions.filter(|action| action.verb.is_engagement())
}

fn types(events: &[Event]) -> Vec<&str> {
    events.iter().map(Event::type_name).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn events_are_valid_ordered_and_repeatable_at_any_size() {
    for (seed, (readers, authors)) in (0..).zip([(0, 1), (1, 1), (5, 2), (3, 4), (12, 40)]) {
        let settings = Settings { seed, readers, authors, posts: 300, ..Settings::tiny() };
        let (events, _) = run(&settings);
        assert!(events.is_sorted_by_key(Event::time));
        assert!(events.iter().all(|event| (settings.start()..settings.end).contains(&event.time())));
        assert!(events.iter().all(|event| event.validate().is_ok()));
        assert_eq!(posts(&events).filter(|post| post.reply_to.is_none() && post.quote_of.is_none()).count(), 300);
        assert_eq!(events, run(&settings).0);
        assert_ne!(events, run(&Settings { seed: 99, ..settings }).0);
    }
}

#[test]
fn posts_are_varied() {
    let (events, _) = run(&Settings::demo());
    assert_eq!(types(&events), ["bookmark", "follow", "like", "post", "repost", "seen", "user"]);
    let texts: BTreeSet<_> = posts(&events).map(|post| &post.text).collect();
    assert!(texts.len() * 10 > posts(&events).count() * 8, "only {} distinct texts", texts.len());
    assert!(texts.iter().all(|text| !text.contains(['{', '}', '|'])));
    let languages: BTreeSet<_> = posts(&events).filter_map(|post| post.lang.as_deref()).collect();
    assert_eq!(Vec::from_iter(languages), ["ar", "en", "pt", "zh"]);
    assert!(posts(&events).any(|post| post.warning.is_some()) && posts(&events).any(|post| !post.media.is_empty()));
}

#[test]
fn a_community_can_have_likes_and_nothing_else() {
    let mix = Mix { likes: 1.0, ..Mix::default() };
    let (events, _) = run(&Settings { mix, follows: 0, seen_per_visit: 0, ..Settings::tiny() });
    assert_eq!(types(&events), ["like", "post", "user"]);
    assert!(engagements(&events).count() > 500);
}

#[test]
fn engagements_follow_the_planted_interests_and_lifespans() {
    let (events, simulation) = run(&Settings::demo());
    let written: HashMap<&str, Time> = posts(&events).map(|post| (post.id.as_str(), post.time)).collect();
    let favourites: HashMap<_, _> = simulation.readers().map(|reader| (reader.id, reader.favourites)).collect();
    let subject = |action: &Action| simulation.subject_of(&action.post).unwrap();

    let suited = engagements(&events).filter(|action| favourites[&action.user].contains(&subject(action))).count();
    assert!(suited * 10 > engagements(&events).count() * 8);
    for planted in &SUBJECTS {
        let on_subject = engagements(&events).filter(|action| subject(action) == planted);
        let mut delays: Vec<_> = on_subject.map(|action| action.time - written[action.post.as_str()]).collect();
        delays.sort();
        let ratio = delays[delays.len() * 9 / 10].hours() / planted.lifespan.hours();
        assert!((0.65..1.5).contains(&ratio), "{} lasts {ratio} times its lifespan", planted.name);
    }
}

#[test]
fn some_readers_follow_very_many_and_some_authors_have_everyone() {
    let (events, _) =
        run(&Settings { readers: 1_000, authors: 30_000, posts: 0, days: 1, follows: 5, ..Settings::tiny() });
    let (mut following, mut followers) = (HashMap::new(), HashMap::new());
    for event in &events {
        if let Event::Relation(follow) = event {
            *following.entry(&follow.user).or_insert(0) += 1;
            *followers.entry(&follow.target).or_insert(0) += 1;
        }
    }
    assert_eq!((following.values().max(), followers.values().max()), (Some(&10_000), Some(&1_000)));
}

#[test]
fn impossible_settings_are_refused() {
    let refusal = |settings| Simulation::new(&settings).err().unwrap().to_string();
    assert!(refusal(Settings { authors: 0, ..Settings::tiny() }).contains("authors"));
    assert!(refusal(Settings { mix: Mix::default(), ..Settings::tiny() }).contains("mix"));
}
