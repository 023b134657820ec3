use ebbtide_events::Span;
use ebbtide_formats::jetstream::Collection;
use serde_json::json;

use super::*;

fn without_appview(settings: &mut Settings) {
    settings.appview = None;
}

/// A network whose stream has forgotten all this.
async fn with_history(adjust: impl FnOnce(&mut Settings)) -> Rig {
    let rig = Rig::new(adjust).await;
    let network = &rig.network;
    network.set_lag(Span::DAY * 20);
    network.post(BO, "ancient");
    network.follow(ANA, BO);
    network.set_lag(Span::HOUR);
    network.like(ANA, &network.post(CY, "liked"));
    network.repost(BO, &network.post(DI, "reposted"));
    network.post(BO, "recent");
    network.post(CY, "unrelated");
    network.write(ANA, Collection::Block, json!({"subject": "did:plc:troll"}));
    network.expire_stream();
    rig
}

const HISTORY: [&str; 7] = [
    "block ana troll",
    "follow ana bo",
    "like ana 2",
    "post bo recent",
    "post cy liked",
    "post di reposted",
    "repost bo 4",
];

#[tokio::test]
async fn a_new_reader_gets_their_history_with_or_without_an_appview() {
    for adjust in [without_appview, |_: &mut Settings| {}] {
        let mut rig = with_history(adjust).await;
        rig.bluesky.visit(ANA, Time::now()).unwrap();
        assert!(!rig.is_personal(ANA));
        rig.start();
        rig.join(ANA).await;
        rig.expect("post di reposted").await;
        assert_eq!(rig.lines(), HISTORY);
    }
}

#[tokio::test]
async fn refusals_are_waited_out_and_finished_followees_are_not_fetched_again() {
    let mut rig = with_history(|_| {}).await;
    rig.network.follow(ANA, "did:plc:eve");
    rig.network.fail("listRecords", [429, 503, 502, 500, 429]);
    rig.network.fail("getPosts", [429, 500]);
    rig.network.fail("actor=did:plc:bo", [503; 6]);
    rig.start();
    rig.join(ANA).await;
    rig.expect("post bo recent").await;
    assert!(HISTORY.iter().all(|line| rig.lines().contains(&line.to_string())));
    assert_eq!(rig.network.requests("actor=did:plc:eve").len(), 1);
}

#[tokio::test]
async fn short_pages_are_followed_to_the_end_and_a_future_date_is_not_believed() {
    let rig = Rig::new(|_| {}).await;
    (0..90).for_each(|number| drop(rig.network.follow(ANA, &format!("did:plc:friend{number}"))));
    rig.network.write(ANA, Collection::Follow, json!({"subject": BO, "createdAt": "3000-01-01T00:00:00Z"}));
    rig.network.write(ANA, Collection::Follow, json!({"subject": ["not", "a", "DID"]}));
    rig.network.fail("actor=did:plc:bo", [400]);
    rig.bluesky.backfill(ANA).await.unwrap();
    assert_eq!(rig.lines().len(), 91);
    assert!(rig.held.log.lock().iter().all(|event| event.time() <= Time::now()));
}

#[tokio::test]
async fn an_older_post_is_fetched_when_a_followee_reposts_it() {
    let mut rig = with_history(|_| {}).await;
    let old = rig.network.post(DI, "old news");
    rig.network.expire_stream();
    rig.start();
    rig.join(ANA).await;
    rig.network.set_lag(Span::ZERO);
    rig.network.repost(BO, &old);
    rig.expect("post di old news").await;
}

#[tokio::test]
async fn a_server_at_a_private_address_is_not_contacted() {
    let rig = with_history(|settings| settings.allow_private = false).await;
    let error = rig.bluesky.backfill(ANA).await.unwrap_err().to_string();
    assert!(error.contains("not a public HTTPS address"), "{error}");
    assert_eq!(rig.network.requests("listRecords"), [""; 0]);
}

#[tokio::test]
async fn readers_are_capped_and_the_idle_make_room() {
    let mut rig = Rig::new(|settings| settings.max_readers = 1).await;
    let is_reader = |rig: &Rig, did| rig.bluesky.reader(did, Time::now()).unwrap().is_some();
    rig.bluesky.visit(ANA, Time::now() - Span::DAY * 31).unwrap();
    rig.bluesky.visit(BO, Time::now()).unwrap();
    assert!(is_reader(&rig, ANA) && !is_reader(&rig, BO));
    rig.start();
    rig.bluesky.visit(BO, Time::now()).unwrap();
    assert!(!is_reader(&rig, ANA) && is_reader(&rig, BO));
}
