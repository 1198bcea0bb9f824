//! Who calls `/mcp`. The server keeps no session: the id that it gives a client holds all that it needs to know later.

use http::{HeaderMap, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use powercontext_model::{ids, text::clip};
use powercontext_rpc::edge::header_text;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub const HEADER: &str = "mcp-session-id";
const LONGEST_NAME: usize = 64;

#[derive(Clone)]
pub struct Session {
    /// `None` for a client of the revision of MCP that has no sessions.
    id: Option<String>,
    /// The name that the client gave when it began.
    client: String,
}

#[derive(Deserialize)]
struct Initialize {
    method: String,
    params: InitializeParams,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InitializeParams {
    client_info: ClientInfo,
}

#[derive(Deserialize)]
struct ClientInfo {
    name: String,
}

/// A new session's id, if this message begins one.
pub fn begun_by(message: &[u8]) -> Option<HeaderValue> {
    let message = serde_json::from_slice::<Initialize>(message).ok()?;
    if message.method != "initialize" {
        return None;
    }
    let client = clip(message.params.client_info.name.trim(), LONGEST_NAME);
    let id = format!(
        "{}.{}",
        ids::base32("mcp_"),
        utf8_percent_encode(&client, NON_ALPHANUMERIC)
    );
    HeaderValue::try_from(id).ok()
}

impl Session {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let (id, client) = header_text(headers, HEADER).split_once('.')?;
        Some(Self {
            id: Some(id.into()),
            client: percent_decode_str(client).decode_utf8().ok()?.into(),
        })
    }

    /// For a client that names itself in each request, and begins no session.
    pub fn of_client(name: &str) -> Self {
        Self {
            id: None,
            client: clip(name.trim(), LONGEST_NAME),
        }
    }

    /// Makes this session the actor of a step of the loop, as far as the arguments do not say otherwise.
    pub fn sign(&self, arguments: &mut Map<String, Value>) {
        if let Some(id) = &self.id {
            arguments.entry("session").or_insert_with(|| id.clone().into());
        }
        if self.client.is_empty() {
            return;
        }
        let author = arguments.entry("author").or_insert_with(|| self.client.clone().into());
        if author.is_string() {
            *author = json!({"name": author.take()});
        }
        if let Some(author) = author.as_object_mut() {
            author.entry("agent").or_insert_with(|| self.client.clone().into());
        }
    }
}
