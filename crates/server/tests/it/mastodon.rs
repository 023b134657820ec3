//! Signing in with Mastodon, and acting on the account, against a mock server.

use axum::body::Body;
use axum::http::Request;
use ebbtide_connectors::http::{Secret, Url};
use ebbtide_connectors::mastodon::{Access, Account};
use ebbtide_connectors::mock::eventually;
use ebbtide_connectors::mock::mastodon::{MockMastodon, TOKEN};
use ebbtide_events::Span;
use ebbtide_server::Config;

use crate::support::{Reply, Site};

/// What a browser sends: a form if there is one, else a `GET`.
async fn browse(site: &Site, cookie: &str, path: &str, form: Option<String>) -> Reply {
    let request = Request::builder().uri(path).header("host", "localhost:7447").header("cookie", cookie);
    let request = request.header("content-type", "application/x-www-form-urlencoded");
    let request = request.method(if form.is_some() { "POST" } else { "GET" });
    site.send(request.body(Body::from(form.unwrap_or_default())).unwrap()).await
}

fn cookie(reply: &Reply) -> &str {
    reply.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap()
}

async fn begin(site: &Site, server: &MockMastodon) -> Reply {
    browse(site, "", "/connect/mastodon", Some(format!("server={}&write=on", server.address()))).await
}

/// The path to which the server sends the browser once the reader has approved.
fn approve(server: &MockMastodon, begun: &Reply) -> String {
    let page: Url = begun.headers["location"].to_str().unwrap().parse().unwrap();
    let parameter = |name| page.query_pairs().find(|(key, _)| key == name).unwrap().1;
    let callback: Url = parameter("redirect_uri").parse().unwrap();
    format!("{}?code={}&state={}", callback.path(), server.approve(&page), parameter("state"))
}

async fn sign_in(site: &Site, server: &MockMastodon) -> Reply {
    let begun = begin(site, server).await;
    browse(site, cookie(&begun), &approve(server, &begun), None).await
}

fn make_public(config: &mut Config) {
    config.server.public_url = "https://tide.example".parse().ok();
}

#[tokio::test]
async fn a_reader_signs_in_reads_favourites_replies_and_disconnects() {
    let (site, server) = (Site::with([]).await, MockMastodon::start().await);
    let id = server.world().post("bo", "spring tide", Span::HOUR);
    let (reader, post) = (server.user("ana"), server.world().uri(id));
    let signed_in = sign_in(&site, &server).await;
    let visit = async |path: &str, form| browse(&site, cookie(&signed_in), path, form).await;
    eventually("the sync", || site.app.mastodon.has_caught_up(&reader).unwrap()).await;
    assert!(visit("/", None).await.text.contains("spring tide"));

    visit("/feedback", Some(format!("do=like&post={post}"))).await;
    assert!(server.world().engaged("favourite").contains(&id));
    // What the server refuses is not recorded here either.
    server.world().statuses.clear();
    assert_eq!(visit("/feedback", Some(format!("do=bookmark&post={post}"))).await.status, 404);
    let stats = site.app.service.engine().history().stats();
    assert_eq!((stats.likes, stats.bookmarks), (1, 0));

    let reply = visit(&format!("/connect/mastodon/reply?post={post}"), None).await;
    let page = format!("{}/authorize_interaction?uri=http%3A", server.address());
    assert!(reply.headers["location"].to_str().unwrap().starts_with(&page));

    visit("/connect/mastodon/disconnect", Some(String::new())).await;
    assert!(site.app.mastodon.account(&reader).is_none() && server.world().tokens.len() == 1);
}

#[tokio::test]
async fn an_approval_works_once_and_only_in_the_browser_that_asked() {
    let (site, server) = (Site::with([]).await, MockMastodon::start().await);
    let (own, other) = (begin(&site, &server).await, begin(&site, &server).await);
    let callback = approve(&server, &own);
    for (cookie, status) in [("", 400), (cookie(&other), 400), (cookie(&own), 303), (cookie(&own), 400)] {
        assert_eq!(browse(&site, cookie, &callback, None).await.status, status);
    }
    let declined = approve(&server, &other).replace("code=", "error=");
    assert!(browse(&site, cookie(&other), &declined, None).await.text.contains("not approved"));
}

#[tokio::test]
async fn a_public_server_admits_only_listed_servers_and_connected_accounts() {
    let (site, server) = (Site::configured([], make_public).await, MockMastodon::start().await);
    assert_eq!(begin(&site, &server).await.status, 403);
    assert!(server.world().requests.is_empty());

    let mastodon = &site.app.mastodon;
    let account = Account::verify(mastodon.client(), server.address(), Secret::new(TOKEN), Access::Read).await;
    mastodon.connect(&account.unwrap()).await.unwrap();
    assert_eq!(sign_in(&site, &server).await.status, 303);
    server.world().token_owner = "neighbour";
    let tokens = server.world().tokens.len();
    assert_eq!(sign_in(&site, &server).await.status, 403);
    assert_eq!(server.world().tokens.len(), tokens, "the refused token is revoked");

    let site = site.restarted(|config| config.mastodon.servers = vec![server.address()]);
    assert_eq!(sign_in(&site, &server).await.status, 303);
}
