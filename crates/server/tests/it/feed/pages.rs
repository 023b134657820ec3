use ebbtide_events::{Event, Span};
use ebbtide_formats::jetstream::Collection;

use super::*;

fn with_cursor(page: &Value) -> Option<String> {
    Some(format!("limit=4&cursor={}", page.get("cursor")?.as_str().unwrap()))
}

#[tokio::test]
async fn the_first_viewer_of_an_empty_store_gets_their_own_posts_or_an_empty_page() {
    let mut post = String::new();
    let history = |network: &Network| {
        network.follow(ANA, BO);
        post = network.post(BO, "from before the feed");
    };
    let rig = Rig::after(history, |_| {}).await;
    assert_eq!(rig.page(None, Feed::Now, "").await, json!({"feed": []}));
    assert_eq!(rig.page(Some(CY), Feed::CatchUp, "").await, json!({"feed": []}));
    let own = json!({"feed": [{"post": post, "feedContext": "personal"}]});
    let first = rig.page(Some(ANA), Feed::Now, "").await;
    // On a very slow machine the request's patience ends before the backfill does.
    assert!(first == own || first == json!({"feed": []}), "{first}");
    rig.await_records("bluesky.backfill").await;
    assert_eq!(rig.page(Some(ANA), Feed::Now, "").await, own);
}

#[tokio::test]
async fn a_new_viewer_reads_the_general_page_until_their_history_is_in() {
    let mut own = String::new();
    let history = |network: &Network| {
        network.follow(ANA, BO);
        own = network.post(BO, "for followers");
        network.fail("listRecords", [503; 1000]);
    };
    let rig = Rig::after(history, |_| {}).await;
    let general = sorted((0..6).map(|number| rig.network.post(&format!("did:plc:writer{number}"), "hello")));
    rig.network.label(&rig.network.post(CY, "for adults"));
    rig.settle().await;
    let first = rig.page(Some(ANA), Feed::Now, "limit=4").await;
    assert_eq!(first["feed"][0]["feedContext"], "general");

    rig.network.fail("listRecords", []);
    rig.await_records("bluesky.backfill").await;
    let second = rig.page(Some(ANA), Feed::Now, &with_cursor(&first).unwrap()).await;
    assert_eq!(sorted([posts(&first), posts(&second)].concat()), general);
    assert_eq!(rig.posts(Some(ANA), Feed::Now).await, [&*own]);

    rig.interact(ANA, &own, "interactionSeen").await;
    assert_eq!(rig.posts(Some(ANA), Feed::Now).await, general);
}

#[tokio::test]
async fn the_general_page_follows_language_and_approval_and_drops_what_is_withdrawn() {
    let rig = Rig::after(|_| {}, |_| {}).await;
    let [ana, bo, cy] = [ANA, BO, CY].map(|did| rig.network.post(did, "hello"));
    let portuguese = rig.network.write("did:plc:di", Collection::Post, json!({"text": "maré", "langs": ["pt"]}));
    (0..60).for_each(|fan| drop(rig.network.like(&format!("did:plc:fan{fan}"), &ana)));
    rig.settle().await;
    for feed in Feed::ALL {
        assert_eq!(posts(&rig.page(None, feed, "").await)[0], ana);
    }
    let (_, page) = rig.send(rig.skeleton(None, Feed::Now, "").header("accept-language", "pt-BR"), ()).await;
    assert_eq!(posts(&page), [&*portuguese]);
    assert_eq!(rig.posts(Some(CY), Feed::Now).await, sorted([&ana, &bo, &portuguese]));

    rig.network.delete(&ana);
    rig.network.announce(BO, "account", json!({"active": false, "status": "takendown"}));
    rig.settle().await;
    assert_eq!(rig.posts(None, Feed::Now).await, [cy, portuguese]);
}

#[tokio::test]
async fn a_walk_neither_repeats_nor_skips_while_posts_arrive_and_the_server_restarts() {
    let mut rig = Rig::with_reader().await;
    let written = sorted((0..10).map(|number| rig.network.post(BO, &format!("post {number}"))));
    rig.settle().await;
    let mut page = rig.page(Some(ANA), Feed::Now, "limit=4").await;
    let (mut walked, stolen) = (posts(&page), with_cursor(&page).unwrap());
    assert_eq!(rig.send(rig.skeleton(Some(CY), Feed::Now, &stolen), ()).await.0, 400);
    while let Some(query) = with_cursor(&page) {
        rig.network.post(BO, "latecomer");
        rig.restart();
        rig.settle().await;
        page = rig.page(Some(ANA), Feed::Now, &query).await;
        walked.extend(posts(&page));
    }
    assert_eq!(sorted(walked), written);
}

#[tokio::test]
async fn reposts_are_credited_and_only_bluesky_posts_for_followers_show() {
    let rig = Rig::with_reader().await;
    let (network, foreign) = (&rig.network, Event::post("not-an-at-uri", BO, "imported", Time::now()));
    rig.app.append(vec![foreign]).await.unwrap();
    let (own, strangers) = (network.post(BO, "thread"), network.post(CY, "far away"));
    let reply =
        |to: &str| network.write(BO, Collection::Post, json!({"text": "yes", "reply": {"parent": {"uri": to}}}));
    let (in_thread, _to_stranger, repost) = (reply(&own), reply(&strangers), network.repost(BO, &strangers));
    rig.settle().await;
    let page = rig.page(Some(ANA), Feed::Now, "").await;
    assert_eq!(sorted(posts(&page)), sorted([&own, &in_thread, &strangers]));
    let reasons: Vec<&Value> = page["feed"].as_array().unwrap().iter().filter_map(|item| item.get("reason")).collect();
    assert_eq!(reasons, [&json!({"$type": "app.bsky.feed.defs#skeletonReasonRepost", "repost": repost})]);

    network.delete(&repost);
    rig.settle().await;
    assert_eq!(rig.posts(Some(ANA), Feed::Now).await, [own, in_thread]);
}

#[tokio::test]
async fn what_was_seen_stays_away_and_a_like_counts_once() {
    let mut rig = Rig::with_reader().await;
    let [seen, liked, unread] = ["seen", "liked", "unread"].map(|text| rig.network.post(BO, text));
    rig.network.like(ANA, &liked);
    rig.settle().await;
    rig.interact(ANA, &seen, "interactionSeen").await;
    rig.interact(ANA, &liked, "interactionLike").await;
    rig.restart();
    assert_eq!(rig.posts(Some(ANA), Feed::Now).await, [unread]);
    assert_eq!(rig.app.service.engine().history().stats().likes, 1);
}

#[tokio::test]
async fn catch_up_reaches_back_to_the_last_visit() {
    let mut written = vec![];
    let history = |network: &Network| {
        network.set_lag(Span::DAY * 9);
        network.follow(ANA, BO);
        for days in [8, 4, 0] {
            network.set_lag(Span::DAY * days);
            written.push(network.post(BO, "tide"));
        }
    };
    let rig = Rig::after(history, |_| {}).await;
    let bluesky = ebbtide_server::feed::Generator::open(&rig.app).unwrap().unwrap().bluesky;
    bluesky.visit(ANA, Time::now() - Span::DAY * 5).unwrap();
    rig.await_records("bluesky.backfill").await;
    for _ in 0..2 {
        assert_eq!(rig.posts(Some(ANA), Feed::CatchUp).await, written[1..]);
    }
}
