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
use futures_util::{StreamExt, stream};
use http::header;
use http_body_util::BodyExt;
use powercontext_model::{Code, Error, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    refusal::Refusal,
    route::{Named, header_text},
};
use crate::REQUEST_LIMIT;

const SMALL_UPLOAD: usize = 32 << 10;
/// One upload of the largest size. Parsed, a body takes about twelve times its bytes.
const UPLOAD_BYTES: usize = REQUEST_LIMIT;
const SMALL_REPLY: usize = 64 << 10;
const UNSENT_REPLY_BYTES: usize = 128 << 20;

/// A permit is a byte.
#[derive(Clone)]
pub struct Budget {
    uploads: Arc<Semaphore>,
    replies: Arc<Semaphore>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            uploads: Arc::new(Semaphore::new(UPLOAD_BYTES)),
            replies: Arc::new(Semaphore::new(UNSENT_REPLY_BYTES)),
        }
    }
}

pub async fn bound(State(budget): State<Budget>, request: Request, next: Next) -> Result<Response, Refusal> {
    let Named { route, is_grpc, .. } = Named::of(&request);
    if is_grpc {
        return Ok(next.run(request).await);
    }
    let (request, bytes) = upload_size(request).await?;
    let weight = bytes.saturating_mul(route.body_weight);
    let mut _turn = None;
    // A body over the limit is refused unread, and needs no turn.
    if weight > SMALL_UPLOAD && bytes <= REQUEST_LIMIT {
        let turn = budget.uploads.acquire_many(weight.min(UPLOAD_BYTES) as u32).await;
        _turn = Some(turn.map_err(Error::internal)?);
    }
    let response = next.run(request).await;
    if route.is_read_only {
        Ok(hold_reply(&budget, response)?)
    } else {
        Ok(response)
    }
}

/// The body's length. One that is not declared is read until it ends or is no longer small, and then counts as the largest.
async fn upload_size(request: Request) -> Result<(Request, usize)> {
    if let Ok(length) = header_text(request.headers(), header::CONTENT_LENGTH).parse() {
        return Ok((request, length));
    }
    let (head, body) = request.into_parts();
    let (mut rest, mut start) = (body.into_data_stream(), Vec::new());
    while start.len() <= SMALL_UPLOAD {
        let Some(chunk) = rest.next().await else {
            let length = start.len();
            return Ok((Request::from_parts(head, start.into()), length));
        };
        start.extend_from_slice(&chunk.map_err(|_| Error::invalid("body", "was cut off"))?);
    }
    let whole = stream::once(async { Ok(Bytes::from(start)) }).chain(rest);
    Ok((Request::from_parts(head, Body::from_stream(whole)), REQUEST_LIMIT))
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
