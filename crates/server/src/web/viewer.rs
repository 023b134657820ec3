//! Who is looking at a page, and as whom.

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ebbtide_events::Span;
use serde::{Deserialize, Serialize};

use crate::{App, Caller, Problem};

const CHOICE_COOKIE: &str = "reader";
const CHOICE_LIFETIME: Span = Span::DAY.times(90);

/// Anyone who is signed in.
#[derive(Clone)]
pub struct Viewer {
    pub caller: Caller,
    /// Their own id, or the one that the operator chose.
    pub reader: Option<String>,
    /// The operator is only looking, so nothing may be recorded for the reader.
    pub preview: bool,
}

/// A viewer with a reader. As an extractor it sends an operator who has none to choose one.
pub struct Reader {
    pub id: String,
    pub viewer: Viewer,
}

/// Whom the operator reads as. It lives in a cookie that counts only beside the operator's session.
#[derive(Serialize, Deserialize)]
pub struct Choice {
    pub reader: String,
    #[serde(default)]
    pub preview: bool,
}

impl Viewer {
    pub fn of(caller: Caller, app: &App, headers: &HeaderMap) -> Self {
        match (caller.reader.clone(), Choice::read(app, headers)) {
            (None, Some(Choice { reader, preview })) => Self { caller, reader: Some(reader), preview },
            (reader, _) => Self { caller, reader, preview: false },
        }
    }
    pub fn is_operator(&self) -> bool {
        self.caller.reader.is_none()
    }
}

impl Reader {
    pub fn must_not_be_preview(&self) -> Result<(), Problem> {
        if self.viewer.preview { Err(Problem::forbidden("this is a preview, so nothing is recorded")) } else { Ok(()) }
    }
}

impl Choice {
    /// The `Set-Cookie` header's value.
    pub fn cookie(&self, app: &App) -> String {
        let value = BASE64_URL_SAFE_NO_PAD.encode(postcard::to_stdvec(self).expect("a choice is plain data"));
        app.cookie(CHOICE_COOKIE, &value, CHOICE_LIFETIME.seconds())
    }

    fn read(app: &App, headers: &HeaderMap) -> Option<Self> {
        postcard::from_bytes(&BASE64_URL_SAFE_NO_PAD.decode(app.read_cookie(headers, CHOICE_COOKIE)?).ok()?).ok()
    }
}

impl FromRequestParts<App> for Viewer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        Ok(Self::of(app.caller(&parts.headers)?, app, &parts.headers))
    }
}

impl FromRequestParts<App> for Reader {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let viewer = Viewer::from_request_parts(parts, app).await.map_err(Problem::into_response)?;
        let id = viewer.reader.clone().ok_or_else(|| Redirect::to("/readers").into_response())?;
        Ok(Self { id, viewer })
    }
}
