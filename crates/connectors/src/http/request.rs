//! One request, through pacing and retries.

use ebbtide_events::Time;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Client, Failure, HttpError, Priority, Reply};

/// A request that has not been sent.
#[must_use]
pub struct Request<'a> {
    client: &'a Client,
    method: Method,
    url: Url,
    /// The media type and the content.
    body: Option<(&'static str, String)>,
    priority: Priority,
    attempts: u32,
}

impl<'a> Request<'a> {
    pub(super) fn new(client: &'a Client, method: Method, url: Url) -> Self {
        Self { client, method, url, body: None, priority: Priority::Routine, attempts: 1 }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.url.query_pairs_mut().append_pair(name, value.as_ref());
        self
    }

    /// Sends these fields as a form.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        Self { body: Some(("application/x-www-form-urlencoded", form)), ..self }
    }

    /// Sends this as JSON.
    pub fn json(self, value: &Value) -> Self {
        Self { body: Some(("application/json", value.to_string())), ..self }
    }

    /// Sets the priority, which is [`Priority::Routine`] by default.
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    /// Says that sending it twice does no harm, so it may be retried.
    pub fn repeatable(self) -> Self {
        Self { attempts: self.client.settings.attempts, ..self }
    }

    /// Sends it. Any status but 2xx is an error.
    pub async fn send(self) -> Result<Reply, HttpError> {
        let mut backoff = self.client.backoff();
        // A person would rather hear of a failure than sit through every retry.
        let mut attempts = if self.priority == Priority::Interactive { self.attempts.min(2) } else { self.attempts };
        loop {
            match self.attempt().await.map_err(|failure| HttpError::new(&self.url, failure)) {
                Err(error) if error.is_transient() && attempts > 1 => tracing::debug!(%error, "retrying"),
                outcome => return outcome,
            }
            attempts -= 1;
            backoff.wait().await;
        }
    }

    async fn attempt(&self) -> Result<Reply, Failure> {
        let Client { settings, pacer, .. } = self.client;
        let mut request = self.client.prepare(self.method.clone(), &self.url)?;
        if let Some((media_type, content)) = &self.body {
            request = request.header(CONTENT_TYPE, *media_type).body(content.clone());
        }
        pacer.admit(&self.url, self.priority).await?;
        let exchange = async {
            let asked = Time::now();
            let response = request.send().await?;
            pacer.observe(&self.url, response.status(), response.headers());
            Reply::read(response, asked, settings.max_body_bytes).await
        };
        let reply = tokio::time::timeout(settings.timeout, exchange).await.map_err(|_| Failure::Timeout)??;
        if reply.status.is_success() { Ok(reply) } else { Err(reply.refusal()) }
    }
}
