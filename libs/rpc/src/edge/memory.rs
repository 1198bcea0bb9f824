//! Bounding memory by bytes: large uploads take turns, and large replies that nobody reads cannot pile up.
//!
//! Small bodies are not counted, so that commits go on whatever the large ones do. Nor is gRPC, which only the operator
//! and the gateway call.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use bytes::Bytes;
use futures_util::StreamExt;
use http::{HeaderMap, header};
use http_body_util::BodyExt;
use powercontext_model::{Code, Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::{
    refusal::Refusal,
    route::{Class, Named, header_text},
};
use crate::REQUEST_LIMIT;

const SMALL_UPLOAD: usize = 32 << 10;
/// Of uploads that are arriving, or waiting for their turn.
const RECEIVED_BYTES: usize = 160 << 20;
/// One upload of the largest size. Parsed, a body takes about twelve times its bytes.
const HANDLED_BYTES: usize = REQUEST_LIMIT;
const SMALL_REPLY: usize = 64 << 10;
const UNSENT_REPLY_BYTES: usize = 128 << 20;

/// A permit is a byte.
#[derive(Clone)]
pub struct Budget {
    received: Arc<Semaphore>,
    handled: Arc<Semaphore>,
    replies: Arc<Semaphore>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            received: Arc::new(Semaphore::new(RECEIVED_BYTES)),
            handled: Arc::new(Semaphore::new(HANDLED_BYTES)),
            replies: Arc::new(Semaphore::new(UNSENT_REPLY_BYTES)),
        }
    }
}

pub async fn bound(State(budget): State<Budget>, request: Request, next: Next) -> Result<Response, Refusal> {
    let Named { route, is_grpc, .. } = Named::of(&request);
    // Anyone may send a probe or ask for a page, and neither has a body to read.
    if is_grpc || matches!(route.class, Class::Probe | Class::Page) {
        return Ok(next.run(request).await);
    }
    // A body takes its turn only once it has arrived, so that a slow sender holds up nobody.
    let (head, body) = request.into_parts();
    let (body, _received) = receive(&budget, &head.headers, body, route.body_limit).await?;
    let weight = body.len() * (HANDLED_BYTES / route.body_limit);
    let mut _turn = None;
    if weight > SMALL_UPLOAD {
        let turn = budget.handled.acquire_many(weight as u32).await;
        _turn = Some(turn.map_err(Error::internal)?);
    }
    let request = Request::from_parts(head, body.into());
    let response = next.run(request).await;
    if route.is_read_only {
        Ok(hold_reply(&budget, response)?)
    } else {
        Ok(response)
    }
}

/// Reads a whole body, and counts a large one against the budget as it arrives.
async fn receive<'a>(
    budget: &'a Budget,
    headers: &HeaderMap,
    body: Body,
    limit: usize,
) -> Result<(Vec<u8>, SemaphorePermit<'a>)> {
    let too_large = || Code::RequestTooLarge.at("body", &format!("must be at most {} MiB", limit >> 20));
    if header_text(headers, header::CONTENT_LENGTH)
        .parse()
        .is_ok_and(|length: usize| length > limit)
    {
        return Err(too_large());
    }
    let busy = |_| Code::ServerOverloaded.error("The server is busy with other large uploads. Try again.");
    let mut held = budget.received.try_acquire_many(0).map_err(busy)?;
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Error::invalid("body", "was cut off"))?;
        let length = bytes.len() + chunk.len();
        if length > limit {
            return Err(too_large());
        }
        if length > SMALL_UPLOAD {
            held.merge(budget.received.try_acquire_many(chunk.len() as u32).map_err(busy)?);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok((bytes, held))
}

/// Counts a large reply against the budget until its last byte has been written.
fn hold_reply(budget: &Budget, response: Response) -> Result<Response> {
    let bytes = axum::body::HttpBody::size_hint(response.body()).lower() as usize;
    if bytes <= SMALL_REPLY {
        return Ok(response);
    }
    let Ok(permit) = budget
        .replies
        .clone()
        .try_acquire_many_owned(bytes.min(UNSENT_REPLY_BYTES) as u32)
    else {
        return Err(Code::ServerOverloaded.error("The server is busy sending other large replies. Try again."));
    };
    let permit = Arc::new(permit);
    let hold = move |bytes| {
        Bytes::from_owner(Held {
            bytes,
            _permit: permit.clone(),
        })
    };
    let (mut head, body) = response.into_parts();
    head.headers.insert(header::CONTENT_LENGTH, bytes.into());
    Ok(Response::from_parts(
        head,
        Body::new(body.map_frame(move |frame| frame.map_data(&hold))),
    ))
}

/// The server takes a body's bytes long before the client does, so the permit has to go with the bytes.
struct Held {
    bytes: Bytes,
    _permit: Arc<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
