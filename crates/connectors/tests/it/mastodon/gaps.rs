//! Catching up after an absence.

use ebbtide_connectors::mock::mastodon::{FEED_LENGTH, Fault};
use ebbtide_events::Time;

use super::*;

const FOLLOWEES: [&str; 5] = ["bo", "cy", "di", "ed", "flo"];

/// Syncs, then has the followees write 1,500 posts in the ten hours after the last one seen. Gives all the posts.
async fn sleep_for_ten_hours(rig: &mut Rig) -> Vec<String> {
    rig.server.world().set_accounts("following", &FOLLOWEES);
    let last_seen = rig.server.world().post("bo", "good night", Span::MINUTE * 601);
    rig.load(IDLE).await;
    rig.stop().await;

    let mut world = rig.server.world();
    let write = |(step, author): (i64, &&str)| world.post(author, "overnight", Span::SECOND * 24 * (1500 - step));
    let ids: Vec<u64> = (0..1500).zip(FOLLOWEES.iter().cycle()).map(write).collect();
    assert!(ids.len() > FEED_LENGTH);
    // Home never showed these.
    let aside = world.write("bo", "to a stranger", Span::HOUR * 9);
    world.set(aside, "in_reply_to_account_id", "stranger");
    let direct = world.write("bo", "secret", Span::HOUR * 9);
    world.set(direct, "visibility", "direct");
    [last_seen].into_iter().chain(ids).map(|id| world.uri(id)).collect()
}

#[tokio::test]
async fn what_fell_off_the_home_feed_is_fetched_from_followees() {
    let mut rig = Rig::new().await;
    let posts = sleep_for_ten_hours(&mut rig).await;
    rig.start(IDLE).await;
    rig.catch_up().await;
    assert_eq!(rig.delivered(), posts);
    assert_eq!(rig.status().1, Progress::default());
    assert!(!rig.log_mentions("secret"));
    // Half of what Mastodon allows in a quarter of an hour.
    assert!(rig.server.world().count("max_id") < 150);
}

#[tokio::test]
async fn a_gap_that_cannot_be_filled_is_shown() {
    let mut rig = Rig::new().await;
    let posts = sleep_for_ten_hours(&mut rig).await;
    rig.server.world().broken.insert("accounts/cy/statuses".into(), Fault::Status(500));
    rig.start(IDLE).await;
    rig.catch_up().await;
    assert_eq!(rig.delivered().len(), posts.len() - (1500 - FEED_LENGTH) / FOLLOWEES.len());
    let Progress { gap, missed, .. } = rig.status().1;
    assert_eq!(missed, [format!("@cy@{}", rig.server.address().host())]);
    let gap = gap.unwrap();
    assert!(gap.contains(&(Time::now() - Span::HOUR * 8)) && !gap.contains(&(Time::now() - Span::HOUR * 4)));
}

#[tokio::test]
async fn an_absence_that_the_feed_covers_asks_no_followee() {
    let mut rig = Rig::new().await;
    rig.server.world().post("bo", "good night", Span::HOUR * 10);
    rig.load(IDLE).await;
    rig.stop().await;
    rig.post_many(100);
    rig.start(IDLE).await;
    rig.catch_up().await;
    assert_eq!((rig.delivered().len(), rig.server.world().count("accounts/bo")), (101, 0));
}
