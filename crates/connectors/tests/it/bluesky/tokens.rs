use ebbtide_connectors::bluesky::token::{BadToken, verify};
use serde_json::{Value, json};

use super::*;

const METHOD: &str = "app.bsky.feed.getFeedSkeleton";

async fn check(rig: &Rig, token: &str) -> Result<String, BadToken> {
    verify(token, &rig.bluesky.settings().service_did(), METHOD, rig.bluesky.directory()).await
}

#[tokio::test]
async fn each_flaw_has_its_own_refusal() {
    let rig = Rig::new(|_| {}).await;
    let cases = [
        ("aud", json!("did:web:feed.example.com#bsky_fg"), None),
        ("kid", json!("#atproto"), None),
        ("alg", json!("none"), Some(BadToken::Malformed)),
        ("alg", json!("HS256"), Some(BadToken::Malformed)),
        ("kid", json!("#atproto_label"), Some(BadToken::Malformed)),
        ("exp", Value::Null, Some(BadToken::Malformed)),
        ("typ", json!("at+jwt"), Some(BadToken::Type)),
        ("exp", json!(1_700_000_000), Some(BadToken::Expired)),
        ("aud", json!("did:web:other.example.com"), Some(BadToken::Audience)),
        ("aud", json!("did:web:feed.example.com#bsky_chat"), Some(BadToken::Audience)),
        ("lxm", json!("app.bsky.feed.sendInteractions"), Some(BadToken::Method)),
        ("lxm", Value::Null, Some(BadToken::Method)),
        ("iss", json!("ana.test"), Some(BadToken::Issuer)),
        ("iss", json!("did:key:ana"), Some(BadToken::Issuer)),
        ("iss", json!(BO), Some(BadToken::Signature)),
        ("alg", json!("ES256"), Some(BadToken::Signature)),
    ];
    for (field, value, refusal) in cases {
        let token = rig.network.altered_token(ANA, METHOD, |header, claims| {
            let part = if ["alg", "typ", "kid"].contains(&field) { header } else { claims };
            part[field] = value.clone();
        });
        assert_eq!(check(&rig, &token).await, refusal.map_or(Ok(ANA.into()), Err), "{field}: {value}");
    }
}

#[tokio::test]
async fn no_damaged_token_passes() {
    let rig = Rig::new(|_| {}).await;
    let token = rig.network.token(ANA, METHOD);
    for place in (0..token.len()).step_by(7) {
        let mut changed = token.clone();
        changed.replace_range(place..=place, if token.as_bytes()[place] == b'A' { "B" } else { "A" });
        assert!(check(&rig, &changed).await.is_err() && check(&rig, &token[..place]).await.is_err(), "{changed}");
    }
}

#[tokio::test]
async fn a_rotated_key_is_fetched_once_and_the_old_one_stops_working() {
    let rig = Rig::new(|_| {}).await;
    let old = rig.network.token(ANA, METHOD);
    for _ in 0..2 {
        assert_eq!(check(&rig, &old).await.as_deref(), Ok(ANA));
    }
    rig.network.rotate_key(ANA);
    assert_eq!(check(&rig, &rig.network.token(ANA, METHOD)).await.as_deref(), Ok(ANA));
    for _ in 0..5 {
        assert_eq!(check(&rig, &old).await, Err(BadToken::Signature));
    }
    assert_eq!(rig.network.requests(ANA).len(), 2);
}

#[tokio::test]
async fn an_identity_event_revokes_a_cached_key() {
    let mut rig = Rig::new(|_| {}).await;
    rig.start();
    let old = rig.network.token(ANA, METHOD);
    assert!(check(&rig, &old).await.is_ok());
    rig.network.rotate_key(ANA);
    rig.network.announce(ANA, "identity", json!({}));
    rig.settle().await;
    assert_eq!(check(&rig, &old).await, Err(BadToken::Signature));
}

#[tokio::test]
async fn a_failing_directory_is_left_alone_and_known_keys_keep_working() {
    let rig = Rig::new(|_| {}).await;
    let [ana, bo] = [ANA, BO].map(|did| rig.network.token(did, METHOD));
    assert!(check(&rig, &ana).await.is_ok());
    rig.network.fail("/did:plc:", [503; 100]);
    let forged = rig.network.altered_token(CY, METHOD, |_, claims| claims["iss"] = ANA.into());
    for _ in 0..3 {
        assert_eq!(
            [check(&rig, &bo).await, check(&rig, &forged).await],
            [Err(BadToken::Issuer), Err(BadToken::Signature)]
        );
    }
    assert!(check(&rig, &ana).await.is_ok());
    assert_eq!(rig.network.requests(BO).len(), 2);
}
