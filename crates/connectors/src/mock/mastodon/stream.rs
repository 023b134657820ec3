//! The WebSocket stream.

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde_json::json;
use tokio::sync::mpsc::unbounded_channel;

use super::{Shared, World};

pub(super) enum Order {
    Send(String),
    Hang,
}

impl World {
    /// Sends `update`, `status.update` or `delete` for a status on the latest stream.
    pub fn announce(&self, event: &str, id: u64) {
        let payload = self.render(id).filter(|_| event != "delete").map_or(id.to_string(), |status| status.to_string());
        self.send_frame(&json!({"stream": ["user"], "event": event, "payload": payload}).to_string());
    }

    /// Sends any text on the latest stream.
    pub fn send_frame(&self, text: &str) {
        self.order(Order::Send(text.to_owned()));
    }

    /// Keeps the latest stream open, but has it send nothing more and answer no ping.
    pub fn hang_stream(&self) {
        self.order(Order::Hang);
    }

    fn order(&self, order: Order) {
        // As on a real server, what nobody listens to is lost.
        _ = self.listener.as_ref().map(|listener| listener.send(order));
    }
}

pub(super) async fn open(
    State(world): State<Shared>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, StatusCode> {
    let mut world = world.lock();
    world.scopes(&headers).ok_or(StatusCode::UNAUTHORIZED)?;
    let (listener, mut orders) = unbounded_channel();
    world.listener = Some(listener);
    world.streams_opened += 1;
    Ok(upgrade.on_upgrade(async move |mut socket: WebSocket| {
        loop {
            tokio::select! {
                order = orders.recv() => match order {
                    Some(Order::Send(text)) => _ = socket.send(Message::text(text)).await,
                    Some(Order::Hang) => std::future::pending().await,
                    None => return,
                },
                // Reading is what answers pings.
                frame = socket.recv() => if !matches!(frame, Some(Ok(_))) { return },
            }
        }
    }))
}
