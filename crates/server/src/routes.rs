//! Puts the parts of the server together.

use std::time::Instant;

use axum::Router;
use axum::extract::{DefaultBodyLimit, MatchedPath, Request, State};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};

use crate::limits::SMALL_BODY_BYTES;
use crate::{App, Problem, StartError, guard};

/// Every route. Call it once, within a runtime, since the parts also start their background tasks.
pub fn router(app: &App) -> Result<Router, StartError> {
    // These accept the session cookie, so other sites are kept out.
    let mut guarded = Router::new();
    guarded = guarded.merge(crate::api::routes(app));
    guarded = guarded.merge(crate::mastodon::routes(app));
    guarded = guarded.merge(crate::web::routes(app)).layer(from_fn(crate::web::explain_problems));

    let mut all = guarded.layer(from_fn_with_state(app.clone(), guard::same_site));
    // Those below check credentials of their own, and never read the cookie.
    all = all.merge(crate::feed::start(app)?);

    all = all.layer(DefaultBodyLimit::max(SMALL_BODY_BYTES));
    Ok(all.layer(from_fn_with_state(app.clone(), admit)))
}

/// Sheds overload, checks the host, and records the outcome.
async fn admit(State(app): State<App>, request: Request, next: Next) -> Response {
    let (start, method) = (Instant::now(), request.method().clone());
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let answer = async {
        // The feed's public name is not among the server's own, so a proxy that passes it on exposes nothing else.
        if !crate::feed::PATHS.contains(&route) {
            guard::check_host(&app.config.server, request.headers())?;
        }
        // A busy server is not a dead one, so its health check is never shed.
        let _admitted = (route != "/health").then(|| app.limits.admit()).transpose()?;
        Ok::<_, Problem>(next.run(request).await)
    };
    let response = answer.await.into_response();
    let (status, taken) = (response.status(), start.elapsed());
    app.metrics.observe(route, status, taken);
    tracing::debug!(%method, route, status = status.as_u16(), micros = taken.as_micros() as u64, "answered");
    response
}
