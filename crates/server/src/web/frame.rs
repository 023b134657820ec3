//! What surrounds every page: navigation, the content security policy, and errors as pages.

use askama::Template;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::header::{ACCEPT, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use ebbtide_engine::{History, Person};
use ebbtide_events::Time;
use serde::Deserialize;

use super::viewer::Viewer;
use super::{connection, readers, wording};
use crate::{App, Problem, problem};

/// Pictures are the only thing that a page loads from elsewhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https:; \
                      connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// Path, icon and title.
const SECTIONS: [(&str, &str, &str); 5] = [
    ("/", "now", "Now"),
    ("/catch-up", "catch-up", "Catch up"),
    ("/discover", "discover", "Discover"),
    ("/interests", "interests", "My interests"),
    ("/status", "status", "Status"),
];

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a, Content: Template> {
    title: &'a str,
    session: Option<Session<'a>>,
    content: Content,
}

struct Session<'a> {
    viewer: &'a Viewer,
    reader: Option<Person>,
    notices: Vec<String>,
}

/// One option of a switch.
pub struct Tab {
    pub label: &'static str,
    pub href: String,
    pub current: bool,
}

#[derive(Template, Deserialize)]
#[template(path = "problem.html")]
struct Explanation {
    #[serde(skip)]
    heading: &'static str,
    detail: String,
}

impl Viewer {
    /// A whole page around `content`. It reads the engine, so the caller must not hold that.
    pub fn page(&self, app: &App, title: &str, content: impl Template) -> Result<Response, Problem> {
        let notices = self.notices(app)?;
        let reader = self.reader.as_deref().map(|id| person(app.service.engine().history(), id));
        respond(&Layout { title, session: Some(Session { viewer: self, reader, notices }), content }, "'self'")
    }

    fn notices(&self, app: &App) -> Result<Vec<String>, Problem> {
        let simulated =
            readers::showcase(app)?.map(|_| "This community is simulated: every account and post is made up.");
        let preview =
            self.preview.then_some("This is a preview. Nothing you see or press is recorded for this reader.");
        let sync = self.reader.as_deref().map(|reader| app.mastodon.status(reader)).transpose()?.flatten();
        let sync = sync.into_iter().flat_map(|(source, progress)| connection::notices(&source, &progress, Time::now()));
        Ok(simulated.into_iter().chain(preview).map(str::to_owned).chain(sync).collect())
    }
}

/// A page without navigation. Its forms may lead elsewhere, as signing in with another server does.
pub fn bare_page(title: &str, content: impl Template) -> Result<Response, Problem> {
    respond(&Layout { title, session: None, content }, "'self' https: http:")
}

pub fn person(history: &History, id: &str) -> Person {
    let unknown = || Person { id: id.to_owned(), handle: None, name: None, avatar: None };
    history.find_user(id).map_or_else(unknown, |user| Person::of(history, user))
}

fn respond(page: &impl Template, form_targets: &str) -> Result<Response, Problem> {
    let policy = [(CONTENT_SECURITY_POLICY, format!("{POLICY}; form-action {form_targets}"))];
    Ok((policy, Html(page.render().map_err(Problem::internal)?)).into_response())
}

/// Shows a person who navigated here a page in place of an error meant for programs.
pub async fn explain_problems(request: Request, next: Next) -> Result<Response, Problem> {
    let for_person = names_html(request.headers(), ACCEPT) && !request.uri().path().starts_with("/v1/");
    let response = next.run(request).await;
    if !for_person || response.status().as_u16() < 400 || names_html(response.headers(), CONTENT_TYPE) {
        return Ok(response);
    }
    let (head, body) = problem::from_rejection(response).await.into_parts();
    let heading = match head.status {
        StatusCode::UNAUTHORIZED => return Ok(Redirect::to("/sign-in").into_response()),
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => "Try again in a moment",
        status if status.is_client_error() => "That did not work",
        _ => "Something went wrong",
    };
    let body = to_bytes(body, usize::MAX).await.map_err(Problem::internal)?;
    let explanation = Explanation { heading, ..serde_json::from_slice(&body).map_err(Problem::internal)? };
    Ok((head.status, bare_page(heading, explanation)?).into_response())
}

fn names_html(headers: &HeaderMap, name: HeaderName) -> bool {
    headers.get(name).is_some_and(|value| value.as_bytes().starts_with(b"text/html"))
}
