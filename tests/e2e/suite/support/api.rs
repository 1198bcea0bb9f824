//! An HTTP client, and assertions on its replies.

use std::{sync::LazyLock, time::Duration};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, blocking::Client, header::HeaderMap, redirect};

use super::{Json, Value, json};

static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    #[expect(deprecated, reason = "reqwest needs a provider, although these tests speak no TLS")]
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        .timeout(Duration::from_secs(120))
        .build()
        .unwrap()
});

/// Text as one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[derive(Clone)]
pub struct Api {
    pub url: String,
    headers: HeaderMap,
}

impl Api {
    pub fn at(url: &str) -> Self {
        Self {
            url: url.trim_end_matches('/').to_owned(),
            headers: HeaderMap::new(),
        }
    }

    pub fn header(&self, name: &'static str, value: &str) -> Self {
        let mut api = self.clone();
        api.headers.insert(name, value.parse().unwrap());
        api
    }

    /// Any request. No test expects a 500, so one fails here.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Option<Vec<u8>>) -> Reply {
        let request = format!(
            "{method} {path} {:.2000}",
            String::from_utf8_lossy(body.as_deref().unwrap_or_default())
        );
        let mut builder = CLIENT.request(
            Method::from_bytes(method.as_bytes()).unwrap(),
            format!("{}{path}", self.url),
        );
        if let Some(body) = body {
            builder = builder.header("content-type", "application/json").body(body);
        }
        let response = builder.headers(self.headers.clone()).send().expect(&request);
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let reply = Reply {
            request,
            status,
            headers,
            text: response.text().unwrap(),
        };
        assert_ne!(status, 500, "{reply}");
        reply
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, None)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, Some(body.to_string().into()))
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, Some(body.to_string().into()))
    }

    /// An operation under `/v1/handoff-reports/`.
    #[track_caller]
    pub fn reports(&self, operation: &str, body: Value) -> Reply {
        self.post(&format!("/v1/handoff-reports/{operation}"), body)
    }

    /// The canonical JSON report.
    #[track_caller]
    pub fn report(&self, request: Value) -> Value {
        self.reports("get", request.with(json!({"format": "json"}))).ok()["report"].take()
    }

    #[track_caller]
    pub fn replay(&self, report: &Value, options: Value) -> Value {
        self.report(options.with(json!({"exact_selection": report["exact_selection"]})))
    }

    #[track_caller]
    pub fn compare(&self, baseline: &Value, end: &Value, options: Value) -> Reply {
        let sides = json!({"baseline": baseline["exact_selection"], "end": end["exact_selection"], "format": "json"});
        self.reports("compare", sides.with(options))
    }

    /// Every item of a list that is read with GET, two to a page. The path ends in `?` or `&`.
    pub fn list(&self, path: &str) -> Value {
        pages(|cursor| {
            let cursor = cursor.as_str().map(|cursor| format!("&cursor={}", escaped(cursor)));
            self.get(&format!("{path}limit=2{}", cursor.unwrap_or_default()))
        })
    }

    /// The same for a list under `/v1/handoff-reports/`.
    pub fn list_reports(&self, operation: &str, request: Value) -> Value {
        pages(|cursor| self.reports(operation, request.with(json!({"limit": 2, "cursor": cursor}))))
    }
}

fn pages(read: impl Fn(&Value) -> Reply) -> Value {
    let (mut items, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = read(&cursor).ok();
        assert!(page["items"].items().len() <= 2, "a page is over its limit: {page}");
        items.extend_from_slice(page["items"].items());
        if page["next_cursor"].is_null() {
            return items.into();
        }
        assert_ne!(page["next_cursor"], cursor, "the cursor is stuck");
        cursor = page["next_cursor"].clone();
    }
}

pub struct Reply {
    request: String,
    headers: HeaderMap,
    pub status: u16,
    pub text: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON body of a reply that has this status.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self}");
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(200)
    }

    #[track_caller]
    pub fn markdown(self) -> String {
        assert_eq!(
            (self.status, self.header("content-type")),
            (200, "text/markdown; charset=utf-8"),
            "{self}"
        );
        self.text
    }

    /// The details of an error that has this status and code, in the one envelope.
    #[track_caller]
    pub fn error(&self, status: u16, code: &str) -> Value {
        let mut body = self.is(status);
        assert_eq!(body["error"]["code"], code, "{self}");
        assert_eq!(
            (body.keys(), body["error"].keys()),
            (vec!["error"], vec!["code", "details", "message"]),
            "{self}"
        );
        body["error"]["details"].take()
    }

    /// A refusal that names this field, and a rule.
    #[track_caller]
    pub fn invalid(&self, field: &str) {
        let details = self.error(422, "invalid_request");
        assert!(
            details["field"].text().contains(field),
            "it should name {field}: {self}"
        );
        assert!(!details["reason"].text().is_empty(), "{self}");
    }

    /// A typed 503 that invites a retry.
    #[track_caller]
    pub fn unavailable(&self, codes: &[&str]) {
        assert!(codes.contains(&self.is(503)["error"]["code"].text()), "{self}");
        assert!(
            self.header("retry-after").parse::<u32>().is_ok(),
            "no Retry-After: {self}"
        );
    }
}

impl std::fmt::Display for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}\n=> {} {:.2000}", self.request, self.status, self.text)
    }
}
