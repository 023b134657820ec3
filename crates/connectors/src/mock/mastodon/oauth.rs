//! OAuth, which here insists on PKCE.

use std::collections::HashMap;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Form, Json, Router};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use url::Url;

use super::Shared;

const CLIENT_SECRET: &str = "a-client-secret";

type Fields = HashMap<String, String>;

/// The registered apps, whose ids are their places, and the approvals by their unused codes.
#[derive(Default)]
pub(super) struct Ledger {
    apps: Vec<Fields>,
    approvals: HashMap<String, Fields>,
}

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/api/v1/apps", post(register))
        .route("/oauth/token", post(grant))
        .route("/oauth/revoke", post(revoke))
}

impl Ledger {
    pub fn approve(&mut self, page: &Url) -> String {
        let asked: Fields = page.query_pairs().into_owned().collect();
        let app = &self.apps[asked["client_id"].parse::<usize>().expect("the app is registered")];
        assert_eq!((page.path(), &*asked["response_type"]), ("/oauth/authorize", "code"));
        assert_eq!((&asked["redirect_uri"], &asked["scope"]), (&app["redirect_uris"], &app["scopes"]));
        assert_eq!(asked["code_challenge_method"], "S256");
        let code = format!("code-{}", rand::random::<u64>());
        self.approvals.insert(code.clone(), asked);
        code
    }
}

async fn register(State(world): State<Shared>, Form(app): Form<Fields>) -> Json<Value> {
    let apps = &mut world.lock().oauth.apps;
    apps.push(app);
    Json(json!({"client_id": (apps.len() - 1).to_string(), "client_secret": CLIENT_SECRET}))
}

async fn grant(State(world): State<Shared>, Form(sent): Form<Fields>) -> (StatusCode, Json<Value>) {
    let mut world = world.lock();
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, sent["code_verifier"].as_bytes()));
    let is_sound = |approval: &Fields| {
        ["client_id", "redirect_uri"].iter().all(|&field| approval[field] == sent[field])
            && sent["client_secret"] == CLIENT_SECRET
            && (43..=128).contains(&sent["code_verifier"].len())
            && approval["code_challenge"] == challenge
    };
    let Some(approval) = world.oauth.approvals.remove(&sent["code"]).filter(is_sound) else {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"})));
    };
    let token = format!("granted-{}", rand::random::<u64>());
    world.tokens.insert(token.clone(), approval["scope"].clone());
    (StatusCode::OK, Json(json!({"access_token": token, "scope": approval["scope"]})))
}

async fn revoke(State(world): State<Shared>, Form(sent): Form<Fields>) -> Json<Value> {
    world.lock().tokens.remove(&sent["token"]);
    Json(json!({}))
}
