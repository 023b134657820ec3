//! Browsers' sessions, and the cookies that carry them.

use axum::http::HeaderMap;
use axum::http::header::COOKIE;

use super::{Caller, Kind};
use crate::{App, Problem};

pub(super) const SESSION_COOKIE: &str = "session";

impl App {
    /// Exchanges a token or a sign-in link's secret for a session, and returns the `Set-Cookie` header's value.
    pub async fn sign_in(&self, secret: String) -> Result<String, Problem> {
        let session = self.blocking(move |app| {
            if let Ok(caller) = app.identify(&secret, Kind::Token) {
                return Ok(app.credentials().issue_for(&caller, caller.reader.as_deref(), Kind::Session)?.0);
            }
            let Caller { reader, fingerprint } = app.identify(&secret, Kind::Link)?;
            app.credentials().revoke(&fingerprint)?;
            Ok(app.credentials().issue(reader.as_deref(), Kind::Session, "")?.0)
        });
        let lifetime = Kind::Session.lifetime().map_or(0.0, |span| span.seconds());
        Ok(self.cookie(SESSION_COOKIE, &session.await?, lifetime))
    }

    /// Ends the caller's session, and returns the `Set-Cookie` header's value.
    pub async fn sign_out(&self, caller: Caller) -> Result<String, Problem> {
        self.blocking(move |app| Ok(app.credentials().revoke(&caller.fingerprint)?)).await?;
        Ok(self.cookie(SESSION_COOKIE, "", 0.0))
    }

    /// A `Set-Cookie` header's value.
    pub(crate) fn cookie(&self, purpose: &str, value: &str, seconds: f64) -> String {
        let secure = self.config.server.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
        let secure = if secure { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.cookie_name(purpose))
    }

    pub(crate) fn read_cookie<'a>(&self, headers: &'a HeaderMap, purpose: &str) -> Option<&'a str> {
        let prefix = format!("{}=", self.cookie_name(purpose));
        let lines = headers.get_all(COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        lines.flat_map(|line| line.split(';')).find_map(|cookie| cookie.trim().strip_prefix(&prefix))
    }

    /// Browsers share cookies between the ports of a host, so two servers there need two names.
    fn cookie_name(&self, purpose: &str) -> String {
        format!("ebbtide_{purpose}_{}", &self.operator.fingerprint[..4])
    }
}
