//! The stylesheet, script and logo, built into the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use xxhash_rust::xxh3::xxh3_64;

const STYLES: &str =
    concat!(include_str!("assets/base.css"), include_str!("assets/posts.css"), include_str!("assets/panels.css"));

/// Path, media type and content.
const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/reader.css", "text/css; charset=utf-8", STYLES),
    ("/assets/reader.js", "text/javascript; charset=utf-8", include_str!("assets/reader.js")),
    ("/assets/logo.svg", "image/svg+xml", include_str!("assets/logo.svg")),
];

/// Pages add this to each asset's address, so that browsers may keep an asset for good.
pub fn version() -> u64 {
    static VERSION: LazyLock<u64> = LazyLock::new(|| xxh3_64(ASSETS.map(|(.., content)| content).concat().as_bytes()));
    *VERSION
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    ASSETS.into_iter().fold(Router::new(), |router, (path, media_type, content)| {
        let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
        router.route(path, get(async move || (headers, content)))
    })
}
