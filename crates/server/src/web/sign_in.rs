//! Signing in with a token, a link or a Mastodon account, and out again.

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::frame::bare_page;
use super::readers::showcase;
use crate::{App, Caller, Problem};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn {
    refusal: Option<&'static str>,
    offers_mastodon: bool,
}

#[derive(Deserialize)]
pub struct Link {
    code: Option<String>,
}

#[derive(Deserialize)]
pub struct Token {
    token: String,
}

/// The path that signs in the bearer of a [`Kind::Link`](crate::Kind::Link) secret.
pub fn sign_in_path(secret: &str) -> String {
    format!("/sign-in?code={secret}")
}

pub async fn show(State(app): State<App>, headers: HeaderMap, Query(link): Query<Link>) -> Result<Response, Problem> {
    let Some(code) = link.code else { return form(&app, &headers, None) };
    let response = attempt(&app, &headers, code, "That link has been used or has expired.").await?;
    // A link works once, and whoever follows it twice is usually signed in by the first time.
    let signed_in_before = response.status() == StatusCode::UNAUTHORIZED && app.caller(&headers).is_ok();
    Ok(if signed_in_before { Redirect::to("/").into_response() } else { response })
}

pub async fn with_token(
    State(app): State<App>,
    headers: HeaderMap,
    Form(given): Form<Token>,
) -> Result<Response, Problem> {
    attempt(&app, &headers, given.token, "That token is unknown or has been revoked.").await
}

pub async fn sign_out(State(app): State<App>, caller: Caller) -> Result<Response, Problem> {
    Ok(([(SET_COOKIE, app.sign_out(caller).await?)], Redirect::to("/sign-in")).into_response())
}

fn form(app: &App, headers: &HeaderMap, refusal: Option<&'static str>) -> Result<Response, Problem> {
    // A real account has no place in a store that is made up, and goes when the demo ends.
    let offers_mastodon = showcase(app)?.is_none() && app.offers_mastodon(headers);
    bare_page("Sign in", SignIn { refusal, offers_mastodon })
}

async fn attempt(app: &App, headers: &HeaderMap, secret: String, refusal: &'static str) -> Result<Response, Problem> {
    match app.sign_in(secret).await {
        Ok(cookie) => Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response()),
        Err(problem) if problem.status == StatusCode::UNAUTHORIZED => {
            Ok((problem.status, form(app, headers, Some(refusal))?).into_response())
        }
        Err(problem) => Err(problem),
    }
}
