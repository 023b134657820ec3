//! The service tokens with which a viewer's server vouches for them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ebbtide_events::{Span, Time};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::identity::Directory;
use super::key::PublicKey;
use super::syntax::is_did;

/// Real tokens have about 400 bytes.
const MAX_TOKEN_BYTES: usize = 8192;
/// Tokens made for other purposes, which must not pass for service tokens.
const OTHER_TYPES: [&str; 3] = ["at+jwt", "refresh+jwt", "dpop+jwt"];

/// Why a token proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum BadToken {
    #[error("the token is not a JWT signed with ES256K or ES256 by an #atproto key")]
    Malformed,
    #[error("the token is not a service token")]
    Type,
    #[error("the token has expired")]
    Expired,
    #[error("the token was made for another service")]
    Audience,
    #[error("the token was made for another method")]
    Method,
    #[error("the signing key of the token's issuer could not be found")]
    Issuer,
    #[error("the token's signature is not its issuer's")]
    Signature,
}

impl BadToken {
    /// The error's name in an XRPC reply.
    pub fn name(self) -> &'static str {
        match self {
            Self::Malformed => "BadJwt",
            Self::Type => "BadJwtType",
            Self::Expired => "JwtExpired",
            Self::Audience => "BadJwtAudience",
            Self::Method => "BadJwtLexiconMethod",
            Self::Issuer => "BadJwtIss",
            Self::Signature => "BadJwtSignature",
        }
    }
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    typ: Option<String>,
    kid: Option<String>,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    exp: f64,
    lxm: Option<String>,
}

struct Token<'a> {
    header: Header,
    claims: Claims,
    signed: &'a str,
    signature: Vec<u8>,
}

/// Checks that `token` lets its bearer call `method` on the feed generator `service`, and returns the viewer's DID.
///
/// All that can be checked offline is checked before the issuer is looked up.
pub async fn verify(token: &str, service: &str, method: &str, directory: &Directory) -> Result<String, BadToken> {
    let token = Token::parse(token).ok_or(BadToken::Malformed)?;
    token.check_claims(service, method, Time::now())?;
    let issuer = &token.claims.iss;
    let known = directory.resolve(issuer).await.map_err(|_| BadToken::Issuer)?;
    if token.check_signature(known.key.as_ref()).is_err() {
        // The key may have been rotated since it was cached.
        let fresh = directory.resolve_again(issuer).await.map_err(|_| BadToken::Issuer)?;
        token.check_signature(fresh.key.as_ref())?;
    }
    Ok(token.claims.iss)
}

/// Whom a token says that it is from. Nothing is checked, so this proves nothing.
pub fn claimed_viewer(token: &str) -> Option<String> {
    Token::parse(token).map(|token| token.claims.iss)
}

impl<'a> Token<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (signed, signature) = text.rsplit_once('.').filter(|_| text.len() <= MAX_TOKEN_BYTES)?;
        let (header, claims) = signed.split_once('.')?;
        let header: Header = decode(header)?;
        let usable =
            matches!(&*header.alg, "ES256K" | "ES256") && header.kid.as_ref().is_none_or(|id| id == "#atproto");
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        usable.then_some(Self { header, claims: decode(claims)?, signed, signature })
    }

    fn check_claims(&self, service: &str, method: &str, now: Time) -> Result<(), BadToken> {
        let Claims { iss, aud, exp, lxm } = &self.claims;
        if self.header.typ.as_ref().is_some_and(|typ| OTHER_TYPES.iter().any(|other| typ.eq_ignore_ascii_case(other))) {
            Err(BadToken::Type)
        } else if Time::default() + Span::SECOND * (*exp as i64) < now {
            Err(BadToken::Expired)
        } else if aud.strip_suffix("#bsky_fg").unwrap_or(aud) != service {
            Err(BadToken::Audience)
        } else if lxm.as_deref() != Some(method) {
            Err(BadToken::Method)
        } else if !is_did(iss) {
            Err(BadToken::Issuer)
        } else {
            Ok(())
        }
    }

    fn check_signature(&self, key: Option<&PublicKey>) -> Result<(), BadToken> {
        let key = key.ok_or(BadToken::Issuer)?;
        let genuine = key.algorithm() == self.header.alg && key.verifies(self.signed.as_bytes(), &self.signature);
        genuine.then_some(()).ok_or(BadToken::Signature)
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}
