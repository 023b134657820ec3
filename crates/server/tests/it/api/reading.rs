//! What a shaped page shows.

use ebbtide_events::{Event, Post, Time, Verb};
use serde_json::{Value, json};

use crate::support::*;

fn count(page: &Value, prefix: &str) -> usize {
    ids(page).iter().filter(|id| id.starts_with(prefix)).count()
}

/// Fifty posts that are newer than all of `timeline_of`.
fn flood(make: impl Fn(Post, usize) -> Vec<Event>) -> impl Iterator<Item = Event> {
    let posts = (0..50).flat_map(move |n| make(post(&format!("flood{n}"), &format!("w{}", n % 10), 1), n));
    timeline_of(30).chain([follows("ana", "loud")]).chain(posts)
}

#[tokio::test]
async fn seen_posts_give_way_to_unseen_ones_also_after_a_restart() {
    let site = Site::with(timeline_of(50)).await;
    let first = ids(&site.page("ana", "ranker=newest").await);
    assert_eq!(ids(&site.page("ana", "ranker=newest").await), first, "asking records nothing");

    site.feedback("ana", json!({ "type": "seen", "posts": first })).await;
    site.add([Event::action(Verb::Repost, "w5", &first[0], Time::now())]).await;
    let site = site.restarted(|_| {});
    let second = ids(&site.page("ana", "").await);
    assert!(second.len() == 20 && second.iter().all(|id| !first.contains(id)));
    assert_eq!(ids(&site.page("ana", "ranker=newest&plain=true").await), first, "plain order keeps them");

    site.feedback("ana", json!({ "type": "seen", "posts": first, "undo": true })).await;
    assert_eq!(ids(&site.page("ana", "ranker=newest").await), first);
}

#[tokio::test]
async fn a_post_that_arrives_many_ways_appears_once_with_its_reposters() {
    let reposts = [("w1", 4), ("w2", 3), ("w1", 2), ("unfollowed", 1)];
    let reposts = reposts.map(|(user, minutes)| Event::action(Verb::Repost, user, "p0", ago(minutes)));
    let page = Site::with(timeline_of(5).chain(reposts)).await.page("ana", "ranker=newest").await;
    assert_eq!(ids(&page), ["p0", "p1", "p2", "p3", "p4"]);
    assert_eq!(page["items"][0]["reposted_by"], json!([{ "id": "w1" }, { "id": "w2" }]));
}

#[tokio::test]
async fn a_loud_account_stays_under_an_adjustable_cap_and_keeps_its_best_posts() {
    let liked = |post: Post, n: usize| {
        let fans = (0..50 - n).map(|fan| Event::action(Verb::Repost, format!("fan{fan}"), &post.id, ago(0)));
        fans.chain([Post { author: "loud".into(), ..post.clone() }.into()]).collect()
    };
    let site = Site::with(flood(liked)).await;
    assert_eq!(count(&site.page("ana", "ranker=popular&plain=true").await, "flood"), 20);
    let page = site.page("ana", "ranker=popular").await;
    let kept: Vec<String> = ids(&page).into_iter().filter(|id| id.starts_with("flood")).collect();
    assert_eq!(kept, ["flood0", "flood1", "flood2", "flood3", "flood4", "flood5"]);
    assert_eq!(site.rest("ana", &page, 20).await.len(), 60, "the others only wait");

    let site = site.restarted(|config| config.timeline.account_share = 0.1);
    assert!(count(&site.page("ana", "").await, "flood") <= 2);
    assert_eq!(count(&site.page("ana", "ranker=popular").await, "flood"), 2);
}

#[tokio::test]
async fn no_reposter_story_link_or_conversation_takes_over() {
    let floods: [fn(Post, usize) -> Vec<Event>; 4] = [
        |post, n| {
            let repost = Event::action(Verb::Repost, "loud", &post.id, ago(0));
            vec![Post { author: format!("far{n}"), ..post }.into(), repost]
        },
        |post, n| {
            vec![Post { text: format!("Harbour bridge closed after ferry collision, says witness{n}"), ..post }.into()]
        },
        |post, _| vec![Post { text: format!("{} https://news.example/story", post.text), ..post }.into()],
        |post, n| vec![Post { reply_to: n.checked_sub(1).map(|parent| format!("flood{}", parent / 2)), ..post }.into()],
    ];
    for (kind, make) in floods.into_iter().enumerate() {
        let site = Site::with(flood(make)).await;
        assert_eq!(count(&site.page("ana", "ranker=newest&plain=true").await, "flood"), 20, "flood {kind}");
        assert_eq!(count(&site.page("ana", "ranker=newest").await, "flood"), 6, "flood {kind}");
    }
}

#[tokio::test]
async fn going_back_to_a_page_finds_the_same_order() {
    let site = Site::with(timeline_of(60)).await;
    let first = site.page("ana", "").await;
    let next = format!("cursor={}", first["cursor"].as_str().unwrap());
    let second = site.page("ana", &next).await;

    site.feedback("ana", json!({ "type": "seen", "posts": ids(&second) })).await;
    site.feedback("ana", json!({ "type": "like", "post": ids(&second)[3] })).await;
    site.add([post("new", "w1", 0).into()]).await;
    assert_eq!(site.page("ana", &next).await["items"], second["items"]);
    assert_eq!(site.page("ana", &format!("at={}", first["at"].as_str().unwrap())).await["items"], first["items"]);
}

#[tokio::test]
async fn a_quiet_window_reaches_back_unless_the_page_is_plain_or_a_catch_up() {
    let posts = [("today", 60), ("last-week", 7 * 1440), ("last-month", 30 * 1440)];
    let site =
        Site::with(posts.map(|(id, age)| post(id, "bo", age).into()).into_iter().chain([follows("ana", "bo")])).await;
    assert_eq!(ids(&site.page("ana", "ranker=newest").await), ["today", "last-week", "last-month"]);
    assert_eq!(ids(&site.page("ana", "plain=true").await), ["today"]);
    assert_eq!(ids(&site.page("ana", "ranker=newest&since=2000-01-01").await), ["today", "last-week"]);
    assert_eq!(ids(&site.page("ana", &format!("since={}", ago(30))).await), [""; 0]);
}

#[tokio::test]
async fn a_reader_with_no_history_gets_a_page_marked_as_not_personal() {
    let site = Site::with([]).await;
    assert_eq!(site.page("stranger", "").await["items"], json!([]));
    site.add(timeline_of(30)).await;
    site.train(1);
    for reader in ["stranger", "ana"] {
        let page = site.page(reader, "").await;
        assert_eq!((ids(&page).len(), &page["personal"]), (20, &json!(false)));
    }
    site.feedback("ana", json!({ "type": "like", "post": "p1" })).await;
    assert_eq!(site.page("ana", "").await["personal"], true);
}

#[tokio::test]
async fn ids_may_be_addresses_and_bad_parameters_are_named() {
    let site = Site::with([follows("https://a.example/@ana", "bo"), post("at://bo/1", "bo", 5).into()]).await;
    let reader = "https%3A%2F%2Fa.example%2F%40ana";
    assert_eq!(ids(&site.page(reader, "scope=following&at=2999-01-01T01:00:00+01:00").await), ["at://bo/1"]);
    assert_eq!(site.get("/v1/posts/at%3A%2F%2Fbo%2F1").await.ok()["author"]["id"], "bo");
    for bad in
        ["limit=0", "limit=201", "limit=x", "at=noon", "since=2026-03-01T09:00", "scope=x", "ranker=x", "plain=x"]
    {
        let detail = site.get(&format!("/v1/readers/ana/timeline?{bad}")).await.problem(400);
        assert!(detail.contains(bad.split_once('=').unwrap().0), "{bad}: {detail}");
    }
    assert_eq!(ids(&site.page(reader, "ranker=bow+personal-lifespan").await), ["at://bo/1"]);
    site.get("/v1/nothing").await.problem(404);
    site.get("/v1/events").await.problem(405);
}
