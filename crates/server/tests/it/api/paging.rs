//! Cursors: nothing repeats, nothing is skipped, and nothing hidden is served.

use ebbtide_events::{Delete, Event, Forget, Post, Tie, Time, Verb, WordUse};
use serde_json::json;

use crate::support::*;

fn all_of(posts: i64) -> Vec<String> {
    sorted((0..posts).map(|n| format!("p{n}")).collect())
}

#[tokio::test]
async fn a_walk_is_whole_while_posts_arrive_and_scores_change() {
    for (reader, parameters) in [("ana", ""), ("ana", "plain=true"), ("ana", "ranker=random"), ("stranger", "")] {
        let site = Site::with(timeline_of(95)).await;
        let mut page = site.page(reader, &format!("limit=7&{parameters}")).await;
        let mut shown = ids(&page);
        while let Some(cursor) = page["cursor"].as_str() {
            let n = shown.len();
            let (new, backdated) = (post(&format!("new{n}"), "w1", 0), post(&format!("late{n}"), "w2", 30));
            let stir = |n| [Verb::Repost, Verb::Like].map(|verb| Event::action(verb, "w3", format!("p{n}"), ago(2)));
            site.add([[new.into(), backdated.into()], stir(n), stir(94 - n)].concat()).await;
            page = site.page(reader, &format!("limit=7&cursor={cursor}")).await;
            assert_eq!(ids(&page).len(), 7.min(95 - n), "{reader} {parameters}");
            shown.extend(ids(&page));
        }
        assert_eq!(sorted(shown), all_of(95), "{reader} {parameters}");
    }
}

#[tokio::test]
async fn small_pages_add_up_to_a_large_one_and_a_full_last_page_has_no_cursor() {
    let (site, at) = (Site::with(timeline_of(60)).await, Time::now());
    for parameters in ["plain=true", "ranker=newest", "ranker=random", "since=2020-01-01", ""] {
        let whole = site.page("ana", &format!("limit=60&at={at}&{parameters}")).await;
        assert!(whole.get("cursor").is_none());
        let first = site.page("ana", &format!("at={at}&{parameters}")).await;
        assert_eq!([ids(&first), site.rest("ana", &first, 20).await].concat(), ids(&whole), "{parameters}");
    }
}

#[tokio::test]
async fn a_cursor_outlives_a_restart_and_a_new_model() {
    let site = Site::simulated().await;
    let first = site.page("ana", "").await;
    let expected = sorted(site.rest("ana", &first, 50).await);
    assert!(expected.len() > 40);
    site.train(2);
    assert_eq!(sorted(site.restarted(|_| {}).rest("ana", &first, 30).await), expected);
}

#[tokio::test]
async fn a_post_hidden_after_it_was_ranked_is_served_by_no_path() {
    let quoting = Post { quote_of: Some("p20".into()), reply_to: Some("p21".into()), ..post("quote", "w9", 1) };
    let site = Site::with(timeline_of(60).chain([quoting.into()])).await;
    let (at, token) = (Time::now(), site.token("ana").await);
    let first = site.page("ana", "ranker=newest&limit=10").await;
    assert_eq!(first["items"][0]["quotes"]["post"], "p20");

    let now = Time::now();
    site.add([
        Event::Delete(Delete { post: "p20".into(), time: now }),
        Event::relation(Tie::Mute, "ana", "w1", now),
        Event::relation(Tie::Block, "w2", "ana", now),
        Event::Forget(Forget { user: "w3".into(), time: now }),
        Event::word(WordUse::Mute, "ana", "alphap24", now),
    ])
    .await;
    let hidden = ["p20", "p21", "p22", "p23", "p24"];
    let next = format!("limit=30&cursor={}", first["cursor"].as_str().unwrap());
    let mut replies = Vec::new();
    for parameters in
        [&next, "limit=30", "limit=30&plain=true", "limit=30&since=2020-01-01", &format!("limit=30&at={at}")]
    {
        let page = site.page("ana", parameters).await;
        assert_eq!(ids(&page).len(), 30, "other posts fill the page");
        replies.push(page.to_string());
    }
    replies.push(site.page("ana", "limit=200&scope=discover").await.to_string());
    replies.push(site.call(&token, "POST /v1/readers/ana/rank", json!({ "posts": all_of(60) })).await.ok().to_string());
    for id in hidden {
        assert!(replies.iter().all(|reply| !reply.contains(id)), "{id} was served");
        site.call(&token, &format!("GET /v1/posts/{id}"), "").await.problem(404);
    }
}

#[tokio::test]
async fn a_post_past_the_age_limit_leaves_a_walk_that_had_ranked_it() {
    let site = Site::with(timeline_of(60)).await;
    let first = site.page("ana", "ranker=newest&limit=10").await;
    // p29 is 150 minutes old, and p30 is 155.
    let site = site.restarted(|config| config.timeline.max_age_hours = Some(154.9 / 60.0));
    assert_eq!(sorted([ids(&first), site.rest("ana", &first, 10).await].concat()), all_of(30));
    for reader in ["ana", "stranger"] {
        assert_eq!(sorted(ids(&site.page(reader, "limit=200").await)), all_of(30), "reaching back stops there too");
    }
}

#[tokio::test]
async fn a_cursor_is_for_one_reader_and_cannot_be_altered() {
    let site = Site::with(timeline_of(30)).await;
    let cursor = site.page("ana", "").await["cursor"].as_str().unwrap().to_owned();
    for (reader, cursor) in [("bo", &cursor[..]), ("ana", &cursor[4..]), ("ana", &format!("AAAA{}", &cursor[4..]))] {
        let reply = site.get(&format!("/v1/readers/{reader}/timeline?cursor={cursor}")).await;
        assert!(reply.problem(400).contains("start again"));
    }
}

#[tokio::test]
async fn the_callers_own_candidates_are_ranked_and_paged() {
    let site = Site::with(timeline_of(40).chain([post("far", "nobody", 9000).into()])).await;
    let given = json!({ "posts": ["p3", "far", "missing", "p1", "p3"] });
    let rank = async |parameters: &str, body| {
        site.call(OPERATOR, &format!("POST /v1/readers/ana/rank?{parameters}"), body).await.ok()
    };
    let first = rank("ranker=newest&limit=2", &given).await;
    assert_eq!(ids(&first), ["p1", "p3"]);
    let last = rank(&format!("cursor={}", first["cursor"].as_str().unwrap()), &given).await;
    assert_eq!((ids(&last), last.get("cursor")), (vec!["far".to_owned()], None));
    assert_eq!(sorted(ids(&rank("", &json!({ "posts": all_of(40) })).await)), all_of(40));
    site.call(OPERATOR, "POST /v1/readers/ana/rank", "[[]]").await.problem(400);
}
