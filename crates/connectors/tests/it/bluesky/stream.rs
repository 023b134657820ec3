use ebbtide_connectors::SourceState;
use ebbtide_events::Span;
use ebbtide_formats::jetstream::Collection;
use serde_json::json;

use super::*;

fn use_v1(settings: &mut Settings) {
    settings.jetstream.set_path("/subscribe");
}

/// Ana reads the feed and follows Bo. Nothing else has happened.
async fn running(adjust: impl FnOnce(&mut Settings)) -> Rig {
    let mut rig = Rig::new(adjust).await;
    rig.network.follow(ANA, BO);
    rig.start();
    rig.settle().await;
    rig.join(ANA).await;
    rig
}

#[tokio::test]
async fn both_versions_keep_only_what_the_readers_need() {
    for adjust in [use_v1, |_: &mut Settings| {}] {
        let rig = running(adjust).await;
        let network = &rig.network;
        let [tide, reposted, liked, other] =
            [(BO, "tide"), (CY, "reposted"), (DI, "liked"), (DI, "other")].map(|(did, text)| network.post(did, text));
        let repost = network.repost(BO, &reposted);
        network.like(ANA, &liked);
        network.like(CY, &tide);
        network.like(BO, &other);
        network.follow(BO, CY);
        network.write(CY, Collection::Block, json!({"subject": ANA}));
        network.write(CY, Collection::Block, json!({"subject": BO}));
        network.write(BO, Collection::Post, json!({"text": 7}));
        network.delete(&other);
        rig.settle().await;
        let kept = [
            "block cy ana",
            "follow ana bo",
            "like ana 4",
            "post bo tide",
            "post cy reposted",
            "post di liked",
            "repost bo 3",
        ];
        assert_eq!(rig.lines(), kept);
        assert_eq!(rig.likes(&tide), Some(1));
        assert_eq!(rig.bluesky.repost_uri(BO, &reposted).unwrap(), Some(repost));
        assert_eq!(network.requests("getPosts"), [""; 0]);
    }
}

#[tokio::test]
async fn everything_is_kept_on_request() {
    let rig = running(|settings| settings.keep_everything = true).await;
    rig.network.like(DI, &rig.network.post(CY, "far away"));
    rig.settle().await;
    assert_eq!(rig.lines(), ["follow ana bo", "like di 2", "post cy far away"]);
}

#[tokio::test]
async fn deletions_undo_their_records_even_after_a_restart() {
    let mut rig = running(|_| {}).await;
    let post = rig.network.post(BO, "tide");
    let records =
        [rig.network.like(ANA, &post), rig.network.repost(BO, &post), rig.network.follow(ANA, CY), post.clone()];
    rig.settle().await;
    rig.stop().await;
    records.iter().for_each(|record| rig.network.delete(record));
    rig.network.delete(&rig.network.follow(ANA, DI));
    rig.start();
    rig.settle().await;
    let undoings: Vec<_> =
        rig.lines().into_iter().filter(|line| line.starts_with("un-") || line.starts_with("delete")).collect();
    assert_eq!(undoings, ["delete 2", "un-follow ana cy", "un-follow ana di", "un-like ana 2", "un-repost bo 2"]);
    assert_eq!(rig.bluesky.repost_uri(BO, &post).unwrap(), None);
}

#[tokio::test]
async fn an_account_is_hidden_until_it_returns_and_forgotten_when_deleted() {
    let rig = running(|_| {}).await;
    let profile = || {
        rig.held.log.lock().iter().rev().find_map(|event| match event {
            Event::User(user) if user.id == BO => Some((user.handle.clone().unwrap(), user.hidden)),
            _ => None,
        })
    };
    rig.network.announce(BO, "account", json!({"active": false, "status": "takendown"}));
    rig.network.announce(BO, "identity", json!({"handle": "new.test"}));
    rig.settle().await;
    assert_eq!(profile(), Some(("new.test".into(), true)));
    rig.network.announce(BO, "account", json!({"active": true}));
    rig.network.repost(BO, &rig.network.post(CY, "last words"));
    for did in [CY, DI] {
        rig.network.announce(did, "account", json!({"active": false, "status": "deleted"}));
    }
    rig.settle().await;
    assert_eq!(profile(), Some(("new.test".into(), false)));
    assert!(rig.lines().contains(&"forget cy".into()) && !rig.held.names(DI));
}

#[tokio::test]
async fn a_silent_stream_is_reopened_without_loss_or_double_counting() {
    for adjust in [use_v1, |_: &mut Settings| {}] {
        let rig = running(|settings| {
            adjust(settings);
            settings.stall_seconds = 1;
        })
        .await;
        let post = rig.network.post(BO, "before");
        rig.network.like(CY, &post);
        rig.network.like(DI, &post);
        rig.settle().await;
        rig.network.stall();
        rig.network.post(BO, "during");
        rig.network.like(BO, &post);
        rig.settle().await;
        assert_eq!(rig.lines(), ["follow ana bo", "post bo before", "post bo during"]);
        assert_eq!(rig.likes(&post), Some(3));
    }
}

#[tokio::test]
async fn refusals_and_a_full_disk_delay_events_but_lose_none() {
    let mut rig = running(use_v1).await;
    let post = rig.network.post(BO, "before");
    rig.network.like(CY, &post);
    rig.settle().await;
    rig.stop().await;
    rig.network.fail("/subscribe", [503, 429, 500]);
    rig.network.post(BO, "after");
    rig.network.like(DI, &post);
    *rig.held.full.lock() = true;
    rig.start();
    eventually("a report", || {
        rig.status().is_some_and(|status| status.last_error.as_deref() == Some("the disk is full"))
    })
    .await;
    *rig.held.full.lock() = false;
    rig.settle().await;
    assert_eq!(rig.lines(), ["follow ana bo", "post bo after", "post bo before"]);
    assert_eq!(rig.likes(&post), Some(2));
}

#[tokio::test]
async fn health_shows_the_lag() {
    let mut rig = Rig::new(|_| {}).await;
    rig.network.set_lag(Span::MINUTE * 10);
    rig.start();
    rig.settle().await;
    let status = rig.status().unwrap();
    assert_eq!(status.state, SourceState::CatchingUp);
    assert!(status.lag_seconds >= Some(600.0));
}

#[tokio::test]
async fn a_gap_longer_than_the_archive_is_filled_from_the_repositories() {
    let mut rig = Rig::new(|_| {}).await;
    rig.network.set_lag(Span::MINUTE * 12);
    let follows = [BO, CY].map(|followee| rig.network.follow(ANA, followee));
    rig.start();
    rig.join(ANA).await;
    rig.settle().await;
    rig.stop().await;
    rig.network.delete(&follows[1]);
    rig.network.post(BO, "missed");
    rig.network.expire_stream();
    rig.network.set_lag(Span::ZERO);
    rig.start();
    rig.settle().await;
    rig.expect("un-follow ana cy").await;
    rig.expect("post bo missed").await;
}

#[tokio::test]
async fn another_host_is_asked_by_time_and_not_by_sequence_number() {
    let mut rig = running(|_| {}).await;
    rig.stop().await;
    let other = Network::start().await;
    let settings = Settings { jetstream: other.settings().jetstream, ..rig.bluesky.settings().clone() };
    rig.bluesky = Rig::open(settings, &rig.held);
    other.post(BO, "first on the other host");
    rig.start();
    rig.expect("post bo first on the other host").await;
}

#[tokio::test]
async fn a_famous_post_costs_few_events() {
    let rig = running(|_| {}).await;
    let post = rig.network.post(BO, "famous");
    (0..400).for_each(|fan| drop(rig.network.like(&format!("did:plc:fan{fan}"), &post)));
    rig.settle().await;
    assert!(rig.likes(&post).is_some_and(|likes| (320..=400).contains(&likes)));
    assert!(rig.held.log.lock().len() < 30);
}

#[tokio::test]
async fn interactions_are_stored_only_for_readers_and_held_posts_and_within_an_allowance() {
    let rig = running(|_| {}).await;
    let [held, other] = [BO, CY].map(|did| rig.network.post(did, "tide"));
    rig.settle().await;
    let send = |did, post: &str, event: &str, times| {
        let interaction = json!({"item": post, "event": format!("app.bsky.feed.defs#{event}")});
        let batch: Vec<_> = serde_json::from_value(vec![interaction; times].into()).unwrap();
        rig.bluesky.interact(did, &batch, Time::now()).unwrap();
    };
    for event in ["requestMore", "requestLess", "interactionLike", "somethingNew"] {
        send(ANA, &held, event, 1);
    }
    send(ANA, &other, "interactionSeen", 1);
    send(DI, &held, "interactionSeen", 1);
    send(ANA, &held, "interactionSeen", 5_000);
    assert_eq!(rig.lines(), ["follow ana bo", "less ana 2", "more ana 2", "post bo tide", "seen ana 2"]);
    assert!((2_000..2_500).contains(&rig.held.log.lock().len()));
}
