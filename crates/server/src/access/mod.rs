//! Who is calling, and what they may reach.

mod credentials;
mod operator;
mod session;

use axum::extract::{FromRef, FromRequestParts};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;

pub use credentials::{Credential, Credentials, Kind};
pub use operator::{keep_operator_token, operator_token};

use self::session::SESSION_COOKIE;
use crate::{App, Problem};

/// The bearer of a valid token or session cookie. As an extractor it answers 401, or 429 past a reader's rate.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The one reader whose data they may reach, or `None` for the operator.
    pub reader: Option<String>,
    /// The fingerprint of the secret that they showed.
    fingerprint: String,
}

impl Caller {
    /// Succeeds for the operator, and for this reader.
    pub fn may_reach(&self, reader: &str) -> Result<(), Problem> {
        match &self.reader {
            Some(own) if own != reader => Err(Problem::forbidden("this token is for another reader")),
            _ => Ok(()),
        }
    }

    /// Succeeds for the operator alone.
    pub fn must_be_operator(&self) -> Result<(), Problem> {
        self.reader.as_ref().map_or(Ok(()), |_| Err(Problem::forbidden("this needs the operator's token")))
    }
}

impl<S: Sync> FromRequestParts<S> for Caller
where
    App: FromRef<S>,
{
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        App::from_ref(state).caller(&parts.headers)
    }
}

impl App {
    /// Who sent these headers: the bearer of the token, or else of the session cookie.
    pub fn caller(&self, headers: &HeaderMap) -> Result<Caller, Problem> {
        self.count_request(self.sender(headers)?)
    }

    /// The bearer of a secret of this kind. The operator's token is a [`Kind::Token`].
    pub fn identify(&self, secret: &str, kind: Kind) -> Result<Caller, Problem> {
        self.count_request(self.bearer(secret, kind)?)
    }

    /// As [`caller`](Self::caller), but it does not count against their rate.
    pub(crate) fn sender(&self, headers: &HeaderMap) -> Result<Caller, Problem> {
        if headers.contains_key(AUTHORIZATION) {
            let token =
                bearer_token(headers).ok_or_else(|| Problem::unauthorized("send `Authorization: Bearer <token>`"))?;
            return self.bearer(token, Kind::Token);
        }
        match self.read_cookie(headers, SESSION_COOKIE) {
            Some(secret) => self.bearer(secret, Kind::Session),
            None => Err(Problem::unauthorized("this needs a token; send `Authorization: Bearer <token>`")),
        }
    }

    fn bearer(&self, secret: &str, kind: Kind) -> Result<Caller, Problem> {
        // Comparing hashes takes the same time however much of a guess is right.
        let fingerprint = fingerprint(secret.trim());
        if kind == Kind::Token && fingerprint == self.operator.fingerprint {
            return Ok(self.operator.clone());
        }
        let credentials = self.credentials();
        let refusal = || Problem::unauthorized("the token or session is unknown, expired or revoked");
        let credential = credentials.find(&fingerprint)?.filter(|found| found.kind == kind).ok_or_else(refusal)?;
        if let Some(parent) = credential.parent.as_ref().filter(|&parent| *parent != self.operator.fingerprint) {
            credentials.find(parent)?.ok_or_else(refusal)?;
        }
        // A forgotten reader's credentials stay in the store until the next scrub.
        if credential.reader.as_ref().is_some_and(|reader| self.service.has_forgotten(reader)) {
            return Err(refusal());
        }
        Ok(Caller { reader: credential.reader, fingerprint })
    }

    fn count_request(&self, caller: Caller) -> Result<Caller, Problem> {
        caller.reader.iter().try_for_each(|reader| self.throttle(reader))?;
        Ok(caller)
    }

    /// The operator.
    pub fn operator(&self) -> &Caller {
        &self.operator
    }
}

/// What follows `Authorization: Bearer`.
pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// 256 random bits, safe in a URL or a cookie.
pub(crate) fn new_secret() -> String {
    let bytes = ring::rand::generate::<[u8; 32]>(&SystemRandom::new()).expect("the system has a source of randomness");
    format!("ebb_{}", BASE64_URL_SAFE_NO_PAD.encode(bytes.expose()))
}

/// What is kept in place of a secret: half of its SHA-256, in hexadecimal.
fn fingerprint(secret: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, secret.as_bytes());
    format!("{:032x}", u128::from_be_bytes(*digest.as_ref().first_chunk().expect("a digest has 32 bytes")))
}
