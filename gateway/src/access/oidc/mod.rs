//! Bearer tokens from one OpenID Connect provider: JWTs that its published keys have signed.

mod verifier;

use std::{
    sync::{Arc, RwLock},
    time::Duration,
};

use jsonwebtoken::{DecodingKey, Header, Validation, errors::ErrorKind, jwk::Jwk};
use powercontext_model::{Code, Error, Result};
use powercontext_rpc::is_loopback;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};
use url::Url;

/// A key that the provider has withdrawn stops working within this time.
const KEYS_LAST: Duration = Duration::from_secs(300);
/// Tokens with made-up keys cannot make this server ask the provider more often.
const FETCH_INTERVAL: Duration = Duration::from_millis(250);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
/// For clocks that differ, in seconds.
const LEEWAY: u64 = 2;

pub struct IssuerSettings {
    pub url: String,
    pub audience: String,
    /// The claim that holds a user's name.
    pub name_claim: String,
}

pub struct Issuer {
    settings: IssuerSettings,
    client: reqwest::Client,
    keys: RwLock<Arc<Keys>>,
    /// Held during a fetch, so that all who wait meanwhile share the next one.
    fetching: Mutex<()>,
}

#[derive(Default)]
struct Keys {
    /// With the id of each. After a failed fetch these are the earlier ones.
    keys: Vec<(Option<String>, DecodingKey)>,
    fetch_began: Option<Instant>,
    fetch_failed: bool,
}

enum Verdict {
    Valid(Value),
    Invalid,
    /// None of the keys has signed it.
    UnknownKey,
}

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

/// Whoever could change the keys on their way could be anyone.
fn secure_url(url: &str) -> Option<Url> {
    let url = Url::parse(url).ok()?;
    let is_local = url.scheme() == "http" && url.host_str().is_some_and(is_loopback);
    (url.scheme() == "https" || is_local).then_some(url)
}

impl Issuer {
    /// It asks the provider nothing until the first token comes, so the server starts while the provider is down.
    pub fn new(settings: IssuerSettings) -> Result<Arc<Self>> {
        let url = secure_url(&settings.url).ok_or_else(|| {
            Error::invalid(
                "--oidc-issuer",
                "must be an https:// URL, or an http:// one on loopback",
            )
        })?;
        verifier::install();
        let mut client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(FETCH_TIMEOUT);
        if url.scheme() == "http" {
            client = client.no_proxy().tls_certs_only([]);
        }
        Ok(Arc::new(Self {
            settings,
            client: client
                .build()
                .map_err(|error| Error::invalid("--oidc-issuer", &format!("cannot be used: {error}")))?,
            keys: RwLock::default(),
            fetching: Mutex::default(),
        }))
    }

    /// The name in a valid token, or `None` for any other.
    pub(super) async fn subject(self: &Arc<Self>, token: &str) -> Result<Option<String>> {
        let header = jsonwebtoken::decode_header(token).ok();
        let Some(header) = header.filter(|header| verifier::supports(header.alg)) else {
            return Ok(None);
        };
        let mut keys = self.keys();
        let mut verdict = self.verify(token, &header, &keys);
        if matches!(verdict, Verdict::UnknownKey) {
            keys = self.fetch_after(Instant::now()).await;
            verdict = self.verify(token, &header, &keys);
        }
        match verdict {
            Verdict::Valid(claims) => Ok(claims[&self.settings.name_claim].as_str().map(str::to_owned)),
            Verdict::UnknownKey if keys.fetch_failed => Err(Code::ServiceUnavailable
                .error("The token cannot be checked, because the OIDC provider's keys cannot be read. Try again.")),
            Verdict::UnknownKey | Verdict::Invalid => Ok(None),
        }
    }

    /// Reads the keys again and again, off the path of requests, so that a withdrawn key does not go on working.
    fn follow(self: &Arc<Self>) {
        let issuer = Arc::downgrade(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(KEYS_LAST).await;
                let Some(issuer) = issuer.upgrade() else { return };
                issuer.fetch().await;
            }
        });
    }

    fn keys(&self) -> Arc<Keys> {
        self.keys.read().expect("no holder panics").clone()
    }

    fn verify(&self, token: &str, header: &Header, keys: &Keys) -> Verdict {
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.settings.url]);
        validation.set_audience(&[&self.settings.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_nbf = true;
        validation.leeway = LEEWAY;
        for (_, key) in keys
            .keys
            .iter()
            .filter(|(id, _)| header.kid.is_none() || *id == header.kid)
        {
            match jsonwebtoken::decode::<Value>(token, key, &validation) {
                Ok(decoded) => return Verdict::Valid(decoded.claims),
                Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature | ErrorKind::InvalidKeyFormat) => {}
                Err(_) => return Verdict::Invalid,
            }
        }
        Verdict::UnknownKey
    }

    /// The keys of a fetch that began after `asked`.
    async fn fetch_after(self: &Arc<Self>, asked: Instant) -> Arc<Keys> {
        let _fetching = self.fetching.lock().await;
        match self.keys().fetch_began {
            Some(began) if began > asked => return self.keys(),
            Some(began) => tokio::time::sleep_until(began + FETCH_INTERVAL).await,
            None => self.follow(),
        }
        self.fetch().await;
        self.keys()
    }

    async fn fetch(&self) {
        let fetch_began = Some(Instant::now());
        let fetched = self.read_keys().await;
        if let Err(cause) = &fetched {
            tracing::warn!(cause, "the OIDC provider's keys cannot be read");
        }
        let keys = Keys {
            fetch_failed: fetched.is_err(),
            keys: fetched.unwrap_or_else(|_| self.keys().keys.clone()),
            fetch_began,
        };
        *self.keys.write().expect("no holder panics") = Arc::new(keys);
    }

    /// The error is for the log.
    async fn read_keys(&self) -> Result<Vec<(Option<String>, DecodingKey)>, String> {
        let issuer = &self.settings.url;
        let discovery: Discovery = self
            .get(&format!(
                "{}/.well-known/openid-configuration",
                issuer.trim_end_matches('/')
            ))
            .await?;
        if discovery.issuer != *issuer {
            return Err(format!(
                "it calls itself {:?}, and --oidc-issuer must be exactly that",
                discovery.issuer
            ));
        }
        let set: KeySet = self.get(&discovery.jwks_uri).await?;
        // A set may hold keys for encryption, and of kinds that are not known here.
        let signing = set.keys.into_iter().filter(|key| key["use"] != "enc");
        let parsed = signing.filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
        Ok(parsed
            .filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)))
            .collect())
    }

    async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T, String> {
        let url = secure_url(url).ok_or_else(|| format!("{url:?} is not an https:// URL"))?;
        let read = async { self.client.get(url).send().await?.error_for_status()?.json().await };
        read.await.map_err(|error: reqwest::Error| format!("{error:?}"))
    }
}
