//! Who may reach what.

use axum::body::Body;
use axum::http::Request;
use ebbtide_events::{Event, Forget, Post, Tie, Time, Verb};
use ebbtide_server::Kind;
use serde_json::json;

use crate::support::*;

const OWN_ROUTES: [&str; 5] = [
    "GET /v1/readers/ana/timeline",
    "POST /v1/readers/ana/rank",
    "POST /v1/readers/ana/feedback",
    "GET /v1/readers/ana/profile",
    "GET /v1/readers/ana/tokens",
];
const OPERATORS_ROUTES: [&str; 4] =
    ["POST /v1/events", "POST /v1/readers/ana/tokens", "GET /v1/status", "GET /metrics"];

async fn browse(site: &Site, line: &str, headers: &[(&str, &str)]) -> Reply {
    let (method, path) = line.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(path);
    let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    site.send(request.body(Body::from(r#"{"type":"tag","word":"tides"}"#)).unwrap()).await
}

async fn session(site: &Site, secret: &str) -> String {
    let cookie = site.app.sign_in(secret.to_owned()).await.unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite"));
    cookie.split(';').next().unwrap().to_owned()
}

#[tokio::test]
async fn every_documented_route_but_health_needs_a_token() {
    let site = Site::with([]).await;
    let document = browse(&site, "GET /openapi.json", &[]).await.ok();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() >= 12);
    for (path, methods) in paths.iter().filter(|(path, _)| *path != "/health") {
        for method in methods.as_object().unwrap().keys() {
            let line = format!("{} {}", method.to_uppercase(), path.replace("{id}", "ana"));
            browse(&site, &line, &[]).await.problem(401);
            site.call("wrong", &line, "").await.problem(401);
        }
    }
    assert_eq!(browse(&site, "GET /health", &[]).await.ok()["status"], "ok");
}

#[tokio::test]
async fn a_readers_token_reaches_only_that_reader() {
    let site = Site::with(timeline_of(5)).await;
    let (ana, bo, body) = (site.token("ana").await, site.token("bo").await, json!({ "type": "seen", "posts": [] }));
    for line in OWN_ROUTES {
        site.call(&ana, line, &body).await.ok();
        site.call(&bo, line, &body).await.problem(403);
    }
    for line in OPERATORS_ROUTES {
        site.call(&ana, line, "").await.problem(403);
    }
    site.call(&ana, &format!("GET /v1/readers/ana/timeline?at={}", ago(60)), "").await.problem(403);
    site.call(&ana, &format!("GET /v1/readers/ana/timeline?cursor=&at={}", ago(60)), "").await.problem(403);
    site.call(&ana, &format!("GET /v1/readers/ana/timeline?at={}", ago(0)), "").await.ok();
}

#[tokio::test]
async fn revoking_a_token_ends_it_and_its_sessions_and_no_file_holds_it() {
    let site = Site::with([]).await;
    let (ana, bo) = (site.token("ana").await, site.token("bo").await);
    let cookie = session(&site, &ana).await;
    browse(&site, OWN_ROUTES[0], &[("cookie", &format!("theme=dark; {cookie}"))]).await.ok();
    for file in std::fs::read_dir(site.folder.path()).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(&ana));
    }

    let listed = site.call(&ana, "GET /v1/readers/ana/tokens", "").await.ok();
    let revoke = format!("DELETE /v1/tokens/{}", listed["tokens"][0]["id"].as_str().unwrap());
    site.call(&bo, &revoke, "").await.problem(404);
    site.call(&ana, &revoke, "").await.ok();
    site.call(&ana, OWN_ROUTES[0], "").await.problem(401);
    browse(&site, OWN_ROUTES[0], &[("cookie", &cookie)]).await.problem(401);

    site.add([Event::Forget(Forget { user: "bo".into(), time: Time::now() })]).await;
    site.call(&bo, "GET /v1/topics", "").await.problem(401);
    site.app.service.close().unwrap();
    site.call(&bo, "GET /v1/topics", "").await.problem(401);
}

#[tokio::test]
async fn a_link_signs_in_once_and_no_secret_passes_for_another_kind() {
    let site = Site::with([]).await;
    let [link, feed] =
        [Kind::Link, Kind::Feed].map(|kind| site.app.credentials().issue(Some("ana"), kind, "").unwrap().0);
    for secret in [&link, &feed] {
        site.call(secret, OWN_ROUTES[0], "").await.problem(401);
    }
    let cookie = session(&site, &link).await;
    browse(&site, OWN_ROUTES[0], &[("cookie", &cookie)]).await.ok();
    browse(&site, "GET /v1/readers/bo/timeline", &[("cookie", &cookie)]).await.problem(403);
    for spent in [link, feed] {
        assert_eq!(site.app.sign_in(spent).await.unwrap_err().status, 401);
    }
}

#[tokio::test]
async fn another_site_can_neither_read_nor_act() {
    let site = Site::with([]).await;
    let cookie = session(&site, OPERATOR).await;
    let ask = async |line, header| browse(&site, line, &[("cookie", &cookie), header]).await;
    for line in [OWN_ROUTES[0], OWN_ROUTES[2]] {
        ask(line, ("origin", "https://other.example")).await.problem(403);
        ask(line, ("sec-fetch-site", "same-site")).await.problem(403);
        ask(line, ("host", "rebound.example:7447")).await.problem(403);
        let own = ask(line, ("sec-fetch-site", "same-origin")).await;
        assert!(own.status == 200 && own.headers["cache-control"] == "no-store");
        assert!(!own.headers.contains_key("access-control-allow-origin"));
    }
}

#[tokio::test]
async fn a_followers_only_post_reaches_only_those_entitled_to_it() {
    let private = (0..12).flat_map(|n| {
        let (id, audience) = (format!("secret{n}"), Some("followers".into()));
        let text = "Surprise party at the lighthouse #zanzibar".into();
        [Post { text, audience, ..post(&id, "diarist", 30 + n) }.into(), Event::action(Verb::Repost, "w1", id, ago(9))]
    });
    let others = [
        Post { quote_of: Some("secret0".into()), reply_to: Some("secret1".into()), ..post("public", "w2", 2) }.into(),
        follows("friend", "diarist"),
        Event::action(Verb::Deliver, "guest", "secret0", ago(5)),
    ];
    let site = Site::with(timeline_of(40).chain(private).chain(others)).await;
    site.train(1);
    assert_eq!(ids(&site.page("friend", "").await).len(), 12);
    assert_eq!(ids(&site.page("guest", "").await), ["secret0"]);

    site.add([Event::relation(Tie::Follow, "friend", "diarist", Time::now()).undone()]).await;
    for reader in ["ana", "stranger", "friend"] {
        let (token, base) = (site.token(reader).await, format!("/v1/readers/{reader}"));
        for verb in ["more", "like"] {
            site.call(&token, &format!("POST {base}/feedback"), json!({ "type": verb, "post": "secret0" }))
                .await
                .problem(404);
        }
        site.call(&token, "GET /v1/posts/secret0", "").await.problem(404);
        for line in [
            format!("GET {base}/timeline?limit=200"),
            format!("GET {base}/timeline?limit=200&scope=discover"),
            format!("GET {base}/timeline?limit=200&since=2020-01-01&plain=true"),
            format!("POST {base}/rank"),
            format!("GET {base}/profile"),
            "GET /v1/topics".to_owned(),
        ] {
            let reply = site.call(&token, &line, json!({ "posts": ["secret0", "public"] })).await.ok().to_string();
            assert!(["secret", "lighthouse", "zanzibar"].iter().all(|word| !reply.contains(word)), "{line}: {reply}");
        }
    }
}

#[tokio::test]
async fn a_profile_and_an_undo_tell_nothing_of_a_post_that_is_no_longer_the_readers_to_see() {
    let secret =
        Post { text: "Party #zanzibar".into(), audience: Some("followers".into()), ..post("7", "diarist", 30) };
    let site =
        Site::with([secret.into(), follows("ana", "diarist"), Event::action(Verb::Like, "ana", "7", ago(9))]).await;
    let token = site.token("ana").await;
    let profile = async || site.call(&token, "GET /v1/readers/ana/profile", "").await.ok()["entities"].to_string();
    assert!(profile().await.contains("zanzibar"));
    let ranked = site.call(&token, "POST /v1/readers/ana/rank", json!({ "posts": [7] })).await.ok();
    assert_eq!(ids(&ranked), ["7"]);

    site.add([Event::relation(Tie::Follow, "ana", "diarist", Time::now()).undone()]).await;
    assert!(!profile().await.contains("zanzibar"));
    for post in ["7", "unknown"] {
        site.call(&token, "POST /v1/readers/ana/feedback", json!({ "type": "more", "post": post, "undo": true }))
            .await
            .ok();
    }
}
