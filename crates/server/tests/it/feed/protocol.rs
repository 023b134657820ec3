use ebbtide_events::Span;
use ebbtide_server::feed::bound_retention;

use super::*;

#[tokio::test]
async fn the_public_name_reaches_the_feed_and_nothing_else() {
    let rig = Rig::after(|_| {}, |_| {}).await;
    let get = async |path: &str| {
        rig.send(Request::get(path).header("host", HOSTNAME).header("authorization", "Bearer operator"), ()).await
    };
    let service =
        json!([{"id": "#bsky_fg", "type": "BskyFeedGenerator", "serviceEndpoint": "https://feed.example.com"}]);
    let (_, document) = get("/.well-known/did.json").await;
    assert_eq!([&document["id"], &document["service"]], [&json!("did:web:feed.example.com"), &service]);
    let (_, description) = get("/xrpc/app.bsky.feed.describeFeedGenerator").await;
    assert_eq!(description, json!({"did": "did:web:feed.example.com", "feeds": []}));
    for path in ["/", "/health", "/metrics", "/v1/readers/ana/timeline"] {
        assert_eq!(get(path).await.0, 403, "{path}");
    }
}

#[tokio::test]
async fn bad_requests_are_refused_by_name() {
    let rig = Rig::after(|_| {}, |_| {}).await;
    let skeleton = |query| rig.skeleton(None, Feed::Now, query);
    let bearing = |token: String| skeleton("").header("authorization", token);
    let altered = |field: &str, value: Value| {
        bearing(format!("Bearer {}", rig.network.altered_token(ANA, SKELETON, |_, claims| claims[field] = value)))
    };
    let interactions = |viewer| rig.request(viewer, INTERACTIONS, "").method("POST");
    let huge = " ".repeat(2 << 20);
    let cases = [
        (rig.request(None, SKELETON, ""), "", 400, "InvalidRequest"),
        (rig.request(None, SKELETON, "feed=at://did:plc:bo/app.bsky.feed.generator/cats"), "", 400, "UnknownFeed"),
        (skeleton("limit=0"), "", 400, "InvalidRequest"),
        (skeleton("limit=101"), "", 400, "InvalidRequest"),
        (skeleton("limit=many"), "", 400, "InvalidRequest"),
        (skeleton("cursor=g"), "", 400, "InvalidRequest"),
        (skeleton("cursor=%C3%A9"), "", 400, "InvalidRequest"),
        (skeleton("cursor=gAAAA"), "", 400, "InvalidRequest"),
        (bearing("Bearer operator".into()), "", 401, "BadJwt"),
        (bearing("Basic YTpi".into()), "", 401, "BadJwt"),
        (altered("exp", json!(1)), "", 401, "JwtExpired"),
        (altered("aud", json!("did:web:other.example.com")), "", 401, "BadJwtAudience"),
        (altered("lxm", json!(INTERACTIONS)), "", 401, "BadJwtLexiconMethod"),
        (altered("iss", json!(BO)), "", 401, "BadJwtSignature"),
        (interactions(None), r#"{"interactions":[]}"#, 401, "AuthMissing"),
        (interactions(Some(ANA)), r#"{"interactions":7}"#, 400, "InvalidRequest"),
        (interactions(Some(ANA)), &huge, 413, "PayloadTooLarge"),
    ];
    for (number, (request, body, status, name)) in cases.into_iter().enumerate() {
        let (answered, refusal) = rig.send(request, body.to_owned()).await;
        assert_eq!((answered.as_u16(), refusal["error"].as_str()), (status, Some(name)), "case {number}: {refusal}");
    }
    assert_eq!(rig.app.service.store().list("bluesky.reader", "").unwrap(), []);
}

#[tokio::test]
async fn a_viewer_whose_key_has_changed_keeps_reading() {
    let rig = Rig::with_reader().await;
    let post = rig.network.post(BO, "tide");
    rig.settle().await;
    rig.network.rotate_key(ANA);
    assert_eq!(rig.posts(Some(ANA), Feed::Now).await, [post]);
}

#[tokio::test]
async fn the_apps_check_for_news_makes_no_reader() {
    let rig = Rig::after(|_| {}, |_| {}).await;
    assert_eq!(rig.page(Some(ANA), Feed::Now, "limit=1").await, json!({"feed": []}));
    assert_eq!(rig.app.service.store().list("bluesky.reader", "").unwrap(), []);
}

#[tokio::test]
async fn a_feed_brings_a_retention_that_the_settings_can_override() {
    let rig = Rig::after(|_| {}, |settings| settings.keep_days = 3).await;
    for (configured, expected) in [(None, 3), (Some(30.0), 30)] {
        let mut config = Config::default();
        config.storage.retention_days = configured;
        bound_retention(&mut config, rig.app.service.store()).unwrap();
        assert_eq!(config.service().retention, Some(Span::DAY * expected));
    }
}
