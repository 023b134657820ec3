//! A WebSocket that notices when it has gone dead.

use std::time::Duration;

use bytes::Bytes;
use ebbtide_events::Time;
use futures_util::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Method, StatusCode, Upgraded};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;

use super::{Client, Failure, HttpError, Priority, Reply};

/// What a socket must hear, and how often, to count as alive.
#[derive(Clone, Copy, Debug)]
pub enum Liveness {
    /// Messages, on a stream that is never quiet.
    Messages(Duration),
    /// Any frame, on a stream that may be quiet. The socket pings once before it gives up.
    Heartbeats(Duration),
}

/// An open WebSocket. After any error it is of no further use.
pub struct Socket {
    stream: WebSocketStream<Upgraded>,
    url: Url,
    liveness: Liveness,
    deadline: Instant,
    pinged: bool,
}

impl Client {
    /// Opens a `ws`, `wss`, `http` or `https` address, in one attempt.
    pub async fn socket(&self, url: &Url, liveness: Liveness) -> Result<Socket, HttpError> {
        let url = as_http(url);
        let connect = async {
            self.pacer.admit(&url, Priority::Routine).await?;
            timeout(self.settings.timeout, self.upgrade(&url)).await.map_err(|_| Failure::Timeout)?
        };
        let connection = connect.await.map_err(|failure| HttpError::new(&url, failure))?;
        let limit = Some(self.settings.max_body_bytes);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let stream = WebSocketStream::from_raw_socket(connection, Role::Client, Some(config)).await;
        Ok(Socket { stream, url, liveness, deadline: liveness.deadline(), pinged: false })
    }

    async fn upgrade(&self, url: &Url) -> Result<Upgraded, Failure> {
        let (key, asked) = (generate_key(), Time::now());
        let request = self.prepare(Method::GET, url)?.header(CONNECTION, "Upgrade").header(UPGRADE, "websocket");
        let response = request.header(SEC_WEBSOCKET_VERSION, "13").header(SEC_WEBSOCKET_KEY, &key).send().await?;
        self.pacer.observe(url, response.status(), response.headers());
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(Reply::read(response, asked, self.settings.max_body_bytes).await?.refusal());
        }
        if response
            .headers()
            .get(SEC_WEBSOCKET_ACCEPT)
            .is_none_or(|accept| *accept != derive_accept_key(key.as_bytes()))
        {
            return Err(Failure::Malformed("the WebSocket handshake is wrong".into()));
        }
        Ok(response.upgrade().await?)
    }
}

impl Socket {
    /// The next text or binary message. Closing and silence are errors. Cancelling this loses nothing.
    pub async fn receive(&mut self) -> Result<Bytes, HttpError> {
        loop {
            let heartbeats = matches!(self.liveness, Liveness::Heartbeats(_));
            match timeout_at(self.deadline, self.stream.next()).await {
                Ok(Some(Ok(message @ (Message::Text(_) | Message::Binary(_))))) => {
                    self.restart_clock(false);
                    return Ok(message.into_data());
                }
                Ok(None | Some(Ok(Message::Close(_)))) => return Err(self.broken("it closed the stream")),
                Ok(Some(Err(cause))) => return Err(self.broken(cause)),
                Ok(Some(Ok(_))) if heartbeats => self.restart_clock(false),
                Ok(Some(Ok(_))) => {}
                Err(_) if heartbeats && !self.pinged => {
                    self.restart_clock(true);
                    self.write(Message::Ping(Bytes::new())).await?;
                }
                Err(_) => return Err(HttpError::new(&self.url, Failure::Timeout)),
            }
        }
    }

    /// Sends a text message.
    pub async fn send(&mut self, text: String) -> Result<(), HttpError> {
        self.write(Message::text(text)).await
    }

    async fn write(&mut self, message: Message) -> Result<(), HttpError> {
        let sent = timeout_at(self.liveness.deadline(), self.stream.send(message)).await;
        sent.map_err(|_| HttpError::new(&self.url, Failure::Timeout))?.map_err(|cause| self.broken(cause))
    }

    fn restart_clock(&mut self, pinged: bool) {
        (self.deadline, self.pinged) = (self.liveness.deadline(), pinged);
    }

    fn broken(&self, cause: impl ToString) -> HttpError {
        HttpError::new(&self.url, Failure::Network(cause.to_string()))
    }
}

impl Liveness {
    fn deadline(self) -> Instant {
        let (Self::Messages(idle) | Self::Heartbeats(idle)) = self;
        Instant::now() + idle
    }
}

/// The address at which a WebSocket's handshake is made.
pub(super) fn as_http(url: &Url) -> Url {
    let mut url = url.clone();
    let scheme = match url.scheme() {
        "ws" => "http",
        "wss" => "https",
        _ => return url,
    };
    url.set_scheme(scheme).expect("these schemes are interchangeable");
    url
}
