//! Keeps other web pages in the same browser from reading or acting.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;

use crate::{App, Problem, config};

/// A handler may set any of these itself.
const SAFE_HEADERS: [(HeaderName, &str); 5] = [
    (CACHE_CONTROL, "no-store"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (X_FRAME_OPTIONS, "DENY"),
    // With `no-referrer`, browsers would send our own forms with `Origin: null`.
    (REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub(crate) async fn same_site(State(app): State<App>, request: Request, next: Next) -> Result<Response, Problem> {
    check_origin(&app.config.server, request.method(), request.headers())?;
    let mut response = next.run(request).await;
    for (name, value) in SAFE_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    Ok(response)
}

/// A page that rebinds its own name to this address still has to send that name.
pub(crate) fn check_host(server: &config::Server, headers: &HeaderMap) -> Result<(), Problem> {
    let Some(header) = headers.get(HOST) else { return Ok(()) };
    let host = Authority::try_from(header.as_bytes()).map_err(|_| Problem::bad_request("the Host is malformed"))?;
    let name = host.host().trim_end_matches('.');
    let public = server.public_url.as_ref().and_then(|url| url.host_str());
    let mut known = server.hosts.iter().map(String::as_str).chain(public).chain(["localhost"]);
    if name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || known.any(|known| known.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    Err(Problem::forbidden("this server does not answer to that host name; set public_url or hosts under [server]"))
}

/// Following a link is allowed from anywhere. Programs send neither header, and always pass.
fn check_origin(server: &config::Server, method: &Method, headers: &HeaderMap) -> Result<(), Problem> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own = |origin: &str| {
        origin.split_once("://").map(|(_, host)| host).is_some_and(|host| Some(host) == text(HOST.as_str()))
            || server.public_url.as_ref().is_some_and(|url| url.origin().ascii_serialization() == origin)
    };
    let allowed = match text("sec-fetch-site") {
        Some("same-origin" | "none") => true,
        Some(_) => method.is_safe() && text("sec-fetch-mode") == Some("navigate"),
        None => text(ORIGIN.as_str()).is_none_or(is_own),
    };
    if allowed { Ok(()) } else { Err(Problem::forbidden("requests from other sites are refused")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &'static str)]) -> HeaderMap {
        pairs.iter().map(|&(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))).collect()
    }

    fn server() -> config::Server {
        let public_url = "https://tide.example".parse().ok();
        config::Server { public_url, hosts: vec!["node1".into()], ..config::Server::default() }
    }

    #[test]
    fn only_addresses_and_chosen_names_are_answered() {
        let answered = |host| check_host(&server(), &headers(&[("host", host)])).is_ok();
        for host in ["localhost:7447", "LOCALHOST.", "127.0.0.1:1", "[::1]:7447", "tide.example", "node1:80"] {
            assert!(answered(host), "{host}");
        }
        for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example:7447", "a b", ""] {
            assert!(!answered(host), "{host}");
        }
    }

    #[test]
    fn other_sites_may_only_link_here() {
        let allowed = |method, pairs| check_origin(&server(), &method, &headers(pairs)).is_ok();
        assert!(allowed(Method::POST, &[]));
        assert!(allowed(Method::POST, &[("sec-fetch-site", "same-origin")]));
        assert!(allowed(Method::POST, &[("host", "localhost:1"), ("origin", "http://localhost:1")]));
        assert!(allowed(Method::POST, &[("host", "localhost:1"), ("origin", "https://tide.example")]));
        assert!(allowed(Method::GET, &[("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "navigate")]));

        assert!(!allowed(Method::POST, &[("sec-fetch-site", "same-site"), ("sec-fetch-mode", "navigate")]));
        assert!(!allowed(Method::GET, &[("sec-fetch-site", "cross-site"), ("sec-fetch-mode", "no-cors")]));
        assert!(!allowed(Method::POST, &[("host", "localhost:1"), ("origin", "http://localhost:2")]));
        assert!(!allowed(Method::POST, &[("host", "localhost:1"), ("origin", "null")]));
    }
}
