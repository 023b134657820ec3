//! A server's answer, read whole.

use bytes::Bytes;
use ebbtide_events::Time;
use ebbtide_events::excerpt;
use reqwest::header::{HeaderMap, LINK, LOCATION};
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Failure, HttpError};

/// How much of a server's own words an error repeats.
const QUOTED_CHARS: usize = 200;

/// A successful answer.
pub struct Reply {
    /// The status code.
    pub status: StatusCode,
    /// The body, unpacked.
    pub body: Bytes,
    /// When the request went out, after any wait for the allowance.
    pub asked: Time,
    url: Url,
    headers: HeaderMap,
}

impl Reply {
    pub(super) async fn read(mut response: Response, asked: Time, limit: usize) -> Result<Self, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Failure::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Self { status: response.status(), body: body.into(), asked, url: response.url().clone(), headers })
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        serde_json::from_slice(&self.body)
            .map_err(|cause| HttpError::new(&self.url, Failure::Malformed(excerpt(&cause.to_string(), QUOTED_CHARS))))
    }

    /// The page that the `Link` header calls `relation`, such as `next`. Only the link's query is taken: servers
    /// behind a proxy often misname themselves, and a link must not lead a token elsewhere.
    pub fn link(&self, relation: &str) -> Option<Url> {
        let links = self.headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
        let (target, _) = links
            .flat_map(|value| value.split('<'))
            .filter_map(|link| link.split_once('>'))
            .find(|(_, parameters)| has_relation(parameters, relation))?;
        let mut page = self.url.clone();
        page.set_query(self.url.join(target).ok()?.query());
        Some(page)
    }

    pub(super) fn refusal(&self) -> Failure {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let field = |name: &str| body[name].as_str().map(|words| excerpt(words, QUOTED_CHARS));
        let redirect = || {
            let target = self.url.join(self.headers.get(LOCATION)?.to_str().ok()?).ok()?;
            Some(format!("it points to {}", target.origin().ascii_serialization()))
        };
        let message = field("message").or_else(|| field("error_description")).or_else(redirect);
        Failure::Status { status: self.status, error: field("error"), message }
    }
}

fn has_relation(parameters: &str, relation: &str) -> bool {
    let mut pairs = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    pairs.any(|(name, value)| name.trim() == "rel" && value.trim().trim_matches('"') == relation)
}
