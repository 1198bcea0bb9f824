//! The dashboard's static files. They hold no data, so they need no token.

use axum::{
    Router,
    body::Body,
    extract::Path,
    response::{IntoResponse, Response},
    routing::get,
};
use http::header;
use include_dir::{Dir, include_dir};
use powercontext_model::{json, words::Locale};
use powercontext_rpc::edge::{Refusal, no_such_path};

pub const PATHS: [&str; 3] = ["/", "/handoff-reports", "/assets/{*path}"];

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/dashboard/src");

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub fn routes() -> Router {
    let [home, reports, assets] = PATHS;
    let index = get(async || file("index.html"));
    Router::new()
        .route(home, index.clone())
        .route(reports, index)
        .route(assets, get(async |Path(path): Path<String>| file(&path)))
}

fn file(path: &str) -> Result<Response, Refusal> {
    let (stem, extension) = path.rsplit_once('.').unwrap_or_default();
    let content_type = match extension {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        "json" => "application/json",
        _ => return Err(no_such_path().into()),
    };
    let body = match stem
        .strip_prefix("locales/")
        .and_then(|tag| Locale::parse("", tag).ok())
    {
        Some(locale) => Body::from(words(locale, path)?),
        None => Body::from(FILES.get_file(path).ok_or_else(no_such_path)?.contents()),
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, body).into_response())
}

/// The shared catalog of words, with the dashboard's own labels from the file at `path`.
fn words(locale: Locale, path: &str) -> Result<String, Refusal> {
    let labels = FILES.get_file(path).ok_or_else(no_such_path)?.contents();
    let mut words = locale.catalog().clone();
    words.append(&mut json::parse(path, labels)?);
    Ok(json::write(&words)?)
}
