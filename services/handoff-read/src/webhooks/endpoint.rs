//! Posting to the receiver, signed as Standard Webhooks prescribes.

use std::time::Duration;

use powercontext_model::{Error, Result, clock::SECOND};
use reqwest::{Client, Url, header::CONTENT_TYPE, redirect::Policy};
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook};

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Endpoint {
    client: Client,
    /// A chat tool's URL is itself a credential, so no message or log shows it.
    url: Url,
    signer: Webhook,
}

impl Endpoint {
    pub fn new(url: &str, secret: &str) -> Result<Self> {
        let url = match Url::parse(url.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return Err(Error::invalid("--webhook-url", "must be an http or https URL")),
        };
        let secret = secret.trim();
        let signer = match Webhook::new(secret) {
            Ok(signer) if !matches!(secret, "" | "whsec_") => signer,
            _ => {
                let rule = "must be a key in Base64, with or without whsec_ before it. \
                    Make one with `echo whsec_$(openssl rand -base64 32)`";
                return Err(Error::invalid("--webhook-secret", rule));
            }
        };
        let client = Client::builder()
            .redirect(Policy::none())
            .timeout(TIMEOUT)
            .user_agent(concat!("powercontext/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| Error::invalid("--webhook-url", &format!("cannot be used: {error}")))?;
        Ok(Self { client, url, signer })
    }

    /// Only a 2xx answer is a delivery. The error is a cause for the log.
    pub(super) async fn post(&self, id: &str, body: &str, now: i64) -> Result<(), String> {
        let timestamp = now / SECOND;
        let signature = self
            .signer
            .sign(id, timestamp, body.as_bytes())
            .map_err(|error| error.to_string())?;
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, id)
            .header(HEADER_WEBHOOK_TIMESTAMP, timestamp)
            .header(HEADER_WEBHOOK_SIGNATURE, signature)
            .body(body.to_owned());
        match request.send().await {
            Ok(reply) if reply.status().is_success() => Ok(()),
            Ok(reply) => Err(format!("the receiver answered {}", reply.status())),
            Err(error) if error.is_timeout() => Err("the receiver did not answer in time".into()),
            Err(error) if error.is_connect() => Err("no connection to the receiver could be made".into()),
            Err(error) => Err(error.without_url().to_string()),
        }
    }
}
