//! Loading a new account.

use ebbtide_connectors::mock::mastodon::Fault;
use ebbtide_events::{Time, WordUse};
use serde_json::json;

use super::*;

#[tokio::test]
async fn everything_is_loaded_through_short_pages_and_only_once() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(30);
    let [own, favourite, bookmark] = {
        let mut world = rig.server.world();
        world.page_length = Some(7);
        let ids = ["ana", "cy", "cy"].map(|author| world.write(author, "long ago", Span::DAY * 100));
        world.engaged("favourite").insert(ids[1]);
        world.engaged("bookmark").insert(ids[2]);
        world.set_accounts("mutes", &["loud@far.example"]);
        world.set_accounts("blocks", &["rude"]);
        let filter = |context, word| json!({"context": [context], "keywords": [{"keyword": word}]});
        world.lists.insert("filters", vec![filter("home", "Spoilers"), filter("notifications", "kelp")]);
        ids.map(|id| world.uri(id))
    };
    rig.load(IDLE).await;

    assert_eq!(rig.delivered(), home);
    assert!(rig.log_mentions(&own));
    assert_eq!(rig.actions(Verb::Like, false), [favourite]);
    assert_eq!(rig.actions(Verb::Bookmark, false), [bookmark]);
    assert_eq!(rig.targets(Tie::Follow), [rig.server.user("bo")]);
    assert_eq!(rig.targets(Tie::Mute), ["acct:loud@far.example"]);
    assert_eq!(rig.targets(Tie::Block), [rig.server.user("rude")]);
    assert!(rig.log_mentions("spoilers") && !rig.log_mentions("kelp"));
    let events = rig.store.events();
    for event in &events {
        match event {
            Event::Relation(it) if it.tie == Tie::Follow => assert!(it.time < Time::now() - Span::DAY * 100),
            Event::Action(it) if it.verb == Verb::Deliver => assert!(it.time < Time::now() - Span::MINUTE),
            Event::Action(it) => assert!(it.time_estimated),
            Event::Word(it) => assert_eq!(it.usage, WordUse::Mute),
            _ => {}
        }
    }

    rig.start(IDLE).await;
    rig.catch_up().await;
    assert_eq!(rig.store.events(), events);
}

#[tokio::test]
async fn direct_messages_filtered_posts_and_unreadable_items_are_left_out() {
    let mut rig = Rig::new().await;
    let mut home = rig.post_many(2);
    {
        let mut world = rig.server.world();
        world.page_length = Some(1);
        let [direct, filtered, unreadable, private] =
            ["secret", "spoiler", "garbled", "friends"].map(|text| world.post("bo", text, Span::SECOND));
        world.set(direct, "visibility", "direct");
        world.engaged("bookmark").insert(direct);
        world.set(filtered, "filtered", json!([{"filter": {"context": ["home"], "filter_action": "hide"}}]));
        world.set(unreadable, "created_at", "yesterday");
        world.set(private, "visibility", "private");
        home.push(world.uri(private));
    }
    rig.load(IDLE).await;
    assert_eq!(rig.delivered(), home);
    assert!(!["secret", "spoiler", "garbled"].iter().any(|text| rig.log_mentions(text)));
    rig.expect("an audience", |event| matches!(event, Event::Post(it) if it.audience.is_some())).await;
}

#[tokio::test]
async fn snacs_private_posts_are_left_out_since_they_may_be_direct() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(1);
    {
        let mut world = rig.server.world();
        world.version = "4.0.0 (not true; really snac/2.75)";
        let direct = world.post("bo", "secret", Span::SECOND);
        world.set(direct, "visibility", "private");
    }
    rig.load(IDLE).await;
    assert!(rig.delivered() == home && !rig.log_mentions("secret"));
}

#[tokio::test]
async fn the_first_page_does_not_wait_for_history() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(50);
    rig.server.world().broken.insert("home?limit=40&max_id".into(), Fault::Stall);
    rig.connect(Access::Read, IDLE).await;
    eventually("the top page", || rig.delivered() == home[10..]).await;
    assert!(rig.status().1.loading_history);
}

#[tokio::test]
async fn trends_and_the_readers_tags_bring_posts_but_no_deliveries() {
    let mut rig = Rig::new().await;
    {
        let mut world = rig.server.world();
        let [trending, ..] =
            ["all the rage", "#bigwaves today", "#knitting"].map(|it| world.write("cy", it, Span::HOUR));
        world.trends.insert(trending);
    }
    rig.load(IDLE).await;
    assert!(rig.log_mentions("all the rage") && rig.log_mentions("#bigwaves") && !rig.log_mentions("#knitting"));
    assert!(rig.delivered().is_empty());
}
