//! Allowances, outages and revoked tokens.

use ebbtide_connectors::SourceState;
use ebbtide_connectors::mock::mastodon::Fault;
use ebbtide_events::Time;

use super::*;

const HOME_PAGING: &str = "home?limit=40&max_id";

#[tokio::test]
async fn history_leaves_room_for_other_apps_and_resumes_where_it_stopped() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(140);
    rig.server.world().page_length = Some(2);
    rig.server.world().allowance = Some(100);
    rig.connect(Access::Write, IDLE).await;
    eventually("half is used", || rig.server.world().used >= 50).await;
    // An import that ignored the allowance would use this pause to go on.
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert!(rig.server.world().used < 70 && rig.status().1.loading_history);
    rig.mastodon().mirror(&rig.reader, &home[139], Verb::Like, false).await.unwrap();

    rig.stop().await;
    rig.server.world().allowance = None;
    rig.start(IDLE).await;
    rig.catch_up().await;
    // Stopping may have cut off one page, which is then read again.
    assert_eq!(BTreeSet::from_iter(rig.delivered()), BTreeSet::from_iter(home));
    assert!(rig.server.world().count(HOME_PAGING) <= 71);
}

#[tokio::test]
async fn a_refused_request_waits_for_the_reset() {
    let mut rig = Rig::new().await;
    let home = rig.post_many(50);
    let reset = Time::now() + Span::SECOND * 2;
    rig.server.world().fail_once(HOME_PAGING, Fault::Limited(reset));
    rig.load(IDLE).await;
    assert_eq!(rig.delivered(), home);
    let world = rig.server.world();
    let (retried, _) = world.requests.iter().filter(|(_, address)| address.contains(HOME_PAGING)).nth(1).unwrap();
    assert!(*retried >= reset);
}

#[tokio::test]
async fn errors_stalls_and_a_feed_being_rebuilt_lose_nothing() {
    let mut rig = Rig::new().await;
    rig.settings.timeout = Duration::from_secs(1);
    let home = rig.post_many(90);
    for fault in [Fault::Empty(206), Fault::Status(502), Fault::Stall, Fault::Status(429)] {
        rig.server.world().fail_once("timelines/home", fault);
    }
    for _ in 0..6 {
        rig.server.world().fail_once(HOME_PAGING, Fault::Status(503));
    }
    rig.load(IDLE).await;
    assert_eq!(rig.delivered(), home);
}

#[tokio::test]
async fn health_shows_the_lag_of_an_outage_and_its_end() {
    let mut rig = Rig::new().await;
    rig.post_many(2);
    rig.load(BRISK).await;
    // A front server that answers 404 to everything must not look like deletes and unfollows.
    rig.server.world().broken.insert("/api/".into(), Fault::Status(404));
    eventually("the lag", || rig.status().0.lag_seconds >= Some(1.0) && rig.status().0.last_error.is_some()).await;
    assert_eq!(rig.status().0.state, SourceState::Retrying);
    rig.server.world().post("bo", "meanwhile", Span::ZERO);
    rig.server.world().broken.clear();
    eventually("recovery", || rig.status().0.state == SourceState::Polling && rig.delivered().len() == 3).await;
    assert_eq!(rig.targets(Tie::Follow).len(), 1);
    assert!(!rig.store.events().iter().any(|event| matches!(event, Event::Delete(_))));
}

#[tokio::test]
async fn an_empty_page_moves_no_position() {
    let mut rig = Rig::new().await;
    rig.server.world().post("bo", "first", Span::HOUR * 5);
    rig.load(BRISK).await;
    rig.server.world().broken.insert("timelines/home".into(), Fault::Empty(200));
    rig.let_run("timelines/home").await;
    rig.post_many(100);
    rig.let_run("timelines/home").await;
    rig.server.world().broken.clear();
    eventually("every post", || rig.delivered().len() == 101).await;
}

#[tokio::test]
async fn a_revoked_token_stops_the_sync_and_names_the_remedy() {
    let mut rig = Rig::new().await;
    rig.load(IDLE).await;
    rig.server.world().tokens.clear();
    rig.start(IDLE).await;
    eventually("stopping", || rig.status().0.state == SourceState::Stopped).await;
    let error = rig.status().0.last_error.unwrap();
    assert!(error.contains("connect the account again") && !error.contains(TOKEN), "{error}");
}
