//! The token, `Host` and `Origin`, and what is refused at start.

use std::{net::TcpListener, thread};

use crate::support::*;

const TOKEN: &str = "a-token-made-up-for-this-test";

#[test]
fn with_a_token_every_operation_needs_it_and_health_does_not() {
    let guarded = shared().replica(&["--token", TOKEN]);
    let trusted = guarded.api.header("authorization", &format!("Bearer {TOKEN}"));
    let openapi = trusted.get("/openapi.json").ok();
    let mut routes = vec![
        ("GET".to_owned(), "/openapi.json"),
        ("GET".to_owned(), "/metrics"),
        ("POST".to_owned(), "/mcp"),
    ];
    for path in openapi["paths"]
        .keys()
        .into_iter()
        .filter(|path| !path.starts_with("/health/"))
    {
        routes.extend(
            openapi["paths"][path]
                .keys()
                .into_iter()
                .map(|method| (method.to_uppercase(), path)),
        );
    }
    assert!(routes.len() > 40);
    for (method, path) in routes {
        let reply = guarded.api.send(&method, &path.replace(['{', '}'], ""), None);
        reply.error(401, "unauthorized");
        assert_eq!(reply.header("www-authenticate"), "Bearer");
    }
    for wrong in [
        format!("Bearer {TOKEN}x"),
        format!("Bearer {}", &TOKEN[1..]),
        format!("Basic {TOKEN}"),
        "Bearer".into(),
    ] {
        guarded
            .api
            .header("authorization", &wrong)
            .get("/v1/scopes/default")
            .error(401, "unauthorized");
    }
    guarded.api.get("/health/live").ok();
    guarded.api.get("/health/ready").ok();

    // The services pass the token on, and a receiver still gives its own label.
    let scope = trusted.scope("Guarded");
    scope.hand_off(work("Behind a token"));
    scope.accept(1);
    scope
        .report()
        .has(json!({"scopes": [{"receipt": {"receiver": "codex"}, "observation": {"revision": 1}}]}));
}

#[test]
fn a_foreign_host_is_refused_but_for_health_probes() {
    let port = api().url.rsplit(':').next().unwrap();
    for host in [
        "rebound.example",
        "localhost.rebound.example",
        "127.0.0.1.rebound.example",
    ] {
        let rebound = api().header("host", &format!("{host}:{port}"));
        for path in ["/v1/scopes/default", "/", "/mcp", "/metrics"] {
            rebound.get(path).error(403, "forbidden");
        }
        rebound.get("/health/ready").ok();
    }
    for host in ["localhost", "127.0.0.1", "[::1]"] {
        api()
            .header("host", &format!("{host}:{port}"))
            .get("/v1/scopes/default")
            .ok();
    }
    let named = shared().replica(&["--no-reports", "--allowed-host", "context.example"]);
    named
        .api
        .header("host", "context.example")
        .get("/v1/scopes/default")
        .ok();
    named
        .api
        .header("host", "rebound.example")
        .get("/v1/scopes/default")
        .error(403, "forbidden");
}

#[test]
fn a_web_page_of_another_origin_cannot_drive_the_server() {
    let scope = scope("Origins");
    for origin in ["https://page.example", "null", "http://127.0.0.1:1"] {
        let reply = scope
            .through(&api().header("origin", origin))
            .capture("run", "from a page");
        reply.error(403, "forbidden");
        assert_eq!(reply.header("access-control-allow-origin"), "");
    }
    // A form can post this type with no preflight.
    scope
        .through(&api().header("content-type", "text/plain"))
        .capture("run", "from a form")
        .error(422, "invalid_request");
    assert_eq!(scope.sources(), json!([]));
    scope
        .through(&api().header("origin", &api().url))
        .capture("run", "from the dashboard")
        .is(202);
}

/// A loopback port that this test holds. `0.0.0.0` is not a loopback address, yet with this port a broken guard could
/// neither listen on it nor reach anything but the test.
fn held_port() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    (listener, port)
}

#[test]
fn an_address_off_loopback_without_a_token_is_refused_at_start() {
    let (_listener, port) = held_port();
    for service in [&[][..], &["--service", "scope-catalog"]] {
        let refusal = Process::refusal(server_command(&["run", "--host", "0.0.0.0", "--port", &port]).args(service));
        assert_mentions(&refusal, &["--token"]);
    }
}

#[test]
fn a_token_for_a_plain_http_peer_off_loopback_is_refused_at_start() {
    let (listener, port) = held_port();
    let peer = format!("--scope-catalog-url=http://0.0.0.0:{port}");
    let flags = ["--service", "continuity", "--token", TOKEN, &peer];
    let refusal = Process::refusal(&mut run_command(&flags));
    assert!(
        refusal.contains("--trusted-network") && !refusal.contains(TOKEN),
        "{refusal}"
    );
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "it connected all the same");

    // A new database joins its catalog at start, so the listener does see a process that is let through.
    thread::scope(|threads| {
        threads.spawn(|| listening(run_command(&flags).arg("--trusted-network")));
        eventually("the process connects", || listener.accept().ok());
        drop(listener);
    });
}
