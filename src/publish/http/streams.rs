//! Answers that go on: events as server-sent events, and masks on a WebSocket.

use std::time::Duration;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt, stream};
use serde::Deserialize;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::sleep;

use super::Shared;
use super::auth::Pass;
use super::cameras::Camera;
use super::error::ApiResult;
use crate::publish::live::{FrameFormat, Notice, Subscription};

/// Clients have nothing to say beyond control frames.
const MAX_INCOMING_BYTES: usize = 1024;
/// A client with which nothing is exchanged is pinged this often, so that TCP finds out if it is gone.
const PROBE_PACE: Duration = Duration::from_secs(30);

pub(super) async fn events(State(api): Shared, Extension(pass): Extension<Pass>) -> ApiResult<Response> {
    let client = (api.hub.listen(), api.hub.seat()?);
    let events = stream::unfold(client, |(mut notices, seat)| async move {
        let item = loop {
            match notices.recv().await {
                Ok(Notice::Event(event)) => break Event::default().json_data(&*event),
                Err(RecvError::Lagged(count)) => break Ok(Event::default().event("skipped").data(count.to_string())),
                Ok(Notice::Closing) | Err(RecvError::Closed) => return None,
                Ok(_) => {}
            }
        };
        Some((item, (notices, seat)))
    });
    // A first line at once gets the headers through proxies.
    let events = stream::iter([Ok(Event::default().comment("connected"))]).chain(events).take_until(pass.ended());
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

#[derive(Deserialize)]
pub(super) struct MaskOptions {
    frame: Option<FrameFormat>,
}

pub(super) async fn masks(
    State(api): Shared,
    Extension(pass): Extension<Pass>,
    Camera(feed): Camera,
    options: Result<Query<MaskOptions>, QueryRejection>,
    upgrade: WebSocketUpgrade,
) -> ApiResult<Response> {
    let (seat, masks) = (api.hub.seat()?, feed.subscribe(options?.frame));
    let upgrade = upgrade.read_buffer_size(MAX_INCOMING_BYTES);
    let upgrade = upgrade.max_message_size(MAX_INCOMING_BYTES).max_frame_size(MAX_INCOMING_BYTES);
    Ok(upgrade.on_upgrade(|socket| async move {
        tokio::select! {
            _ = send_masks(socket, masks) => {}
            () = pass.ended() => {}
        }
        drop(seat);
    }))
}

/// A ping follows each mask, and the pong shows that the client has read it. Without that, hundreds of masks would
/// wait in the kernel's buffers, and a slow client would read old ones.
async fn send_masks(mut socket: WebSocket, mut masks: Subscription) -> Result<(), axum::Error> {
    let (mut sent, mut has_read) = (0_u64, true);
    let receipt = |sent: u64| Bytes::from(sent.to_string());
    loop {
        tokio::select! {
            message = masks.next(), if has_read => {
                let (Some(message), Ok(frame)) = (message, masks.frame().await) else {
                    return socket.send(Message::Close(None)).await;
                };
                (sent, has_read) = (sent + 1, false);
                socket.feed(Message::Binary(message.into())).await?;
                if let Some(frame) = frame {
                    socket.feed(Message::Binary(frame)).await?;
                }
                socket.send(Message::Ping(receipt(sent))).await?;
            }
            incoming = socket.recv() => match incoming.transpose()? {
                Some(Message::Pong(answer)) => has_read |= answer == receipt(sent),
                Some(_) => {}
                None => return Ok(()),
            },
            // A client may answer only the last of several pings, so this one asks for the same receipt.
            () = sleep(PROBE_PACE) => socket.send(Message::Ping(receipt(sent))).await?,
        }
    }
}
