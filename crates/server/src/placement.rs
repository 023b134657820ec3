//! In a cluster, a reader's pages and profile are worked out on that reader's node. This tells whose a request is.

use axum::extract::Request;
use axum::http::Method;
use ebbtide_connectors::bluesky::token::claimed_viewer;
use percent_encoding::percent_decode_str;

use crate::App;
use crate::access::bearer_token;
use crate::feed::SKELETON;
use crate::web::Viewer;

/// `None` for any request that it would do harm to answer twice. The node that answers checks the credentials.
pub(crate) fn reader_of(app: &App, request: &Request) -> Option<String> {
    let (method, path, headers) = (request.method(), request.uri().path(), request.headers());
    match (method, path, path.strip_prefix("/v1/readers/").and_then(|rest| rest.split_once('/'))) {
        (&Method::GET, _, Some((reader, "timeline" | "profile"))) | (&Method::POST, _, Some((reader, "rank"))) => {
            Some(percent_decode_str(reader).decode_utf8_lossy().into_owned())
        }
        (&Method::GET, SKELETON, _) => claimed_viewer(bearer_token(headers)?),
        (&Method::GET, "/" | "/discover" | "/catch-up" | "/interests", _) => {
            Viewer::of(app.sender(headers).ok()?, app, headers).reader
        }
        _ => None,
    }
}
