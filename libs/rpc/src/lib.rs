//! Serving and calling RPCs. A caller holds the generated client, and cannot tell a local service from a remote one.

mod credentials;
pub mod edge;
mod forwarded;
mod jobs;
pub mod metrics;
mod peer;
pub mod telemetry;
mod transport;

pub use credentials::{Credentials, is_loopback};
pub use jobs::{blocking, every};
// The macros below name these.
pub use transport::{Server, Transport};
#[doc(hidden)]
pub use {powercontext_model as model, powercontext_proto as proto, tonic};

pub type CatalogClient = proto::scope_catalog_client::ScopeCatalogClient<Transport>;
pub type ContinuityClient = proto::continuity_client::ContinuityClient<Transport>;
pub type HandoffReadClient = proto::handoff_read_client::HandoffReadClient<Transport>;
pub type ActivityClient = proto::activity_ingest_client::ActivityIngestClient<Transport>;
pub type AssemblerClient = proto::report_assembler_client::ReportAssemblerClient<Transport>;

/// The header that carries a request's id from one service to the next, and back to its caller.
pub const REQUEST_ID: &str = "x-powercontext-request-id";
/// With the value `true`, this header lets a request store what looks like a credential.
pub const ALLOW_SECRET: &str = "x-powercontext-allow-secret";
/// The largest request, in bytes.
pub const REQUEST_LIMIT: usize = 16 << 20;
/// The largest reply between services. A summary report reads more content than it shows.
pub const REPLY_LIMIT: usize = 96 << 20;

pub fn allows_secrets(headers: &http::HeaderMap) -> bool {
    let value = headers.get(ALLOW_SECRET);
    value.is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"true"))
}

/// A generated client over a [`Transport`].
#[macro_export]
macro_rules! client {
    ($client:ty, $transport:expr) => {
        <$client>::new($transport.clone()).max_decoding_message_size($crate::REPLY_LIMIT)
    };
}

/// A future for the reply to `client.method(request)`.
#[macro_export]
macro_rules! call {
    ($client:expr, $method:ident($request:expr)) => {{
        let (mut client, request) = ($client.clone(), $request);
        async move {
            client
                .$method(request)
                .await
                .map(|reply| reply.into_inner())
                .map_err($crate::model::Error::from)
        }
    }};
}

/// Checks a request's field rules and, if its RPC may write, that it holds no credential.
#[doc(hidden)]
pub fn check_request(method: &str, request: &mut (impl proto::Check + proto::Texts)) -> model::Result<()> {
    request.check()?;
    if proto::METHODS.iter().any(|it| it.name == method && !it.read_only) {
        model::secret::refuse(request)?;
    }
    Ok(())
}

/// Implements a generated service trait. Each RPC checks its request and runs its handler. A function after `then`
/// has the last word on the reply.
#[macro_export]
macro_rules! rpc {
    ($api:path, $server:ident for $service:ident { $($method:ident($request:ty) -> $reply:ty = $handler:path $(, then $then:path)?;)* }) => {
        impl $service {
            pub fn into_server(self) -> $crate::Server {
                $crate::Server::new($server::new(self).max_decoding_message_size($crate::REQUEST_LIMIT))
            }
        }

        #[$crate::tonic::async_trait]
        impl $api for $service {
            $(async fn $method(&self, request: tonic::Request<$request>) -> tonic::Result<tonic::Response<$reply>> {
                let mut request = request.into_inner();
                $crate::check_request(stringify!($method), &mut request)?;
                let reply = $handler(self, request).await?;
                $(let reply = $then(self, reply).await?;)?
                Ok(tonic::Response::new(reply))
            })*
        }
    };
}
