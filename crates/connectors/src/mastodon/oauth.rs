//! Signing in with OAuth's authorization code and PKCE.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rand::distr::{Alphanumeric, SampleString};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use url::Url;

use super::api::Instance;
use super::error::Result;
use super::{Access, Account, MastodonError, Server};
use crate::http::{Client, HttpError, Priority, Reply, Secret};
use crate::{Change, Sink};

const APPS: &str = "mastodon-app";
/// The redirect that makes the server show the code, for pasting.
const OUT_OF_BAND: &str = "urn:ietf:wg:oauth:2.0:oob";

/// Ebbtide's registration with one server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct App {
    client_id: String,
    client_secret: Secret,
}

/// A sign-in that waits for the reader to approve it in a browser.
#[derive(Debug)]
pub struct SignIn {
    server: Server,
    access: Access,
    redirect: String,
    app: App,
    state: String,
    verifier: Secret,
}

#[derive(Deserialize)]
struct Grant {
    access_token: Secret,
    scope: Option<String>,
}

impl SignIn {
    /// Registers with the server if need be. Without a `redirect` the server shows the code instead of sending it.
    pub async fn begin(
        client: &Client,
        sink: &Arc<dyn Sink>,
        server: Server,
        access: Access,
        redirect: Option<&Url>,
    ) -> Result<Self> {
        Instance::fetch(client, &server).await?;
        let redirect = redirect.map_or(OUT_OF_BAND, Url::as_str).to_owned();
        let key = app_key(&server, access, &redirect);
        let app = match sink.load(APPS, &key)? {
            Some(app) => app,
            None => App::register(client, &server, access, &redirect).await?,
        };
        // That the server has dropped a registration shows only in the browser. So it is kept only if it works.
        sink.commit(Vec::new(), vec![Change::remove(APPS, key)]).await?;
        let random = || Alphanumeric.sample_string(&mut rand::rng(), 64);
        Ok(Self { server, access, redirect, app, state: random(), verifier: Secret::new(&random()) })
    }

    /// The page on which the reader approves.
    pub fn page(&self) -> Url {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, self.verifier.expose().as_bytes()));
        let mut page = self.server.url(["oauth", "authorize"]);
        page.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.app.client_id),
            ("redirect_uri", &self.redirect),
            ("scope", scopes(self.access)),
            ("state", &self.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        page
    }

    /// The unguessable value that comes back with the code.
    pub fn state(&self) -> &str {
        &self.state
    }

    /// Trades the code for an account, which is not saved yet.
    pub async fn finish(self, client: &Client, sink: &Arc<dyn Sink>, code: &Secret) -> Result<Account> {
        let key = app_key(&self.server, self.access, &self.redirect);
        // snac shows `code&state=…`, and people paste all of it.
        let code = code.expose().split('&').next().unwrap_or_default();
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect),
            ("code_verifier", self.verifier.expose()),
        ];
        let grant: Grant = match self.app.call(client, &self.server, "token", &fields).await {
            Ok(reply) => reply.json()?,
            Err(error) if error.is_transient() => return Err(error.into()),
            Err(error) => return Err(MastodonError::BadCode(error)),
        };
        sink.commit(Vec::new(), vec![Change::put(APPS, key, self.app.to_json())]).await?;
        let narrowed = grant.scope.is_some_and(|scope| !scope.contains("write"));
        let access = if narrowed { Access::Read } else { self.access };
        let mut account = Account::verify(client, self.server, grant.access_token, access).await?;
        account.app = Some(self.app);
        Ok(account)
    }
}

impl App {
    async fn register(client: &Client, server: &Server, access: Access, redirect: &str) -> Result<Self, HttpError> {
        let fields = [("client_name", "Ebbtide"), ("redirect_uris", redirect), ("scopes", scopes(access))];
        client
            .post(server.url(["api", "v1", "apps"]))
            .form(&fields)
            .priority(Priority::Interactive)
            .send()
            .await?
            .json()
    }

    /// snac drops the registration along with the token, so it is not used again.
    pub async fn revoke(&self, client: &Client, sink: &Arc<dyn Sink>, server: &Server, token: &Secret) -> Result<()> {
        let saved = sink.list(APPS, &format!("{server} "))?.into_iter().filter(|(_, json)| *json == self.to_json());
        sink.commit(Vec::new(), saved.map(|(key, _)| Change::remove(APPS, key)).collect()).await?;
        self.call(client, server, "revoke", &[("token", token.expose())]).await?;
        Ok(())
    }

    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a registration is two strings")
    }

    async fn call(
        &self,
        client: &Client,
        server: &Server,
        path: &str,
        fields: &[(&str, &str)],
    ) -> Result<Reply, HttpError> {
        let own = [("client_id", self.client_id.as_str()), ("client_secret", self.client_secret.expose())];
        let form = [fields, &own].concat();
        client.post(server.url(["oauth", path])).form(&form).priority(Priority::Interactive).send().await
    }
}

/// Mastodon has no scope for boosting alone.
fn scopes(access: Access) -> &'static str {
    match access {
        Access::Read => "read",
        Access::Write => "read write:favourites write:bookmarks write:statuses",
    }
}

fn app_key(server: &Server, access: Access, redirect: &str) -> String {
    format!("{server} {redirect} {}", scopes(access))
}
