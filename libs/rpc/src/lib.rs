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
/// The largest request, in bytes.
pub const REQUEST_LIMIT: usize = 16 << 20;
/// The largest reply between services. A summary report reads more content than it shows.
pub const REPLY_LIMIT: usize = 96 << 20;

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

/// Implements a generated service trait. Each RPC checks its request's field rules, then runs its handler.
#[macro_export]
macro_rules! rpc {
    ($api:path, $server:ident for $service:ident { $($method:ident($request:ty) -> $reply:ty = $handler:path;)* }) => {
        impl $service {
            pub fn into_server(self) -> $crate::Server {
                $crate::Server::new($server::new(self).max_decoding_message_size($crate::REQUEST_LIMIT))
            }
        }

        #[$crate::tonic::async_trait]
        impl $api for $service {
            $(async fn $method(&self, request: tonic::Request<$request>) -> tonic::Result<tonic::Response<$reply>> {
                let mut request = request.into_inner();
                $crate::proto::Check::check(&mut request).map_err($crate::model::Error::from)?;
                Ok(tonic::Response::new($handler(self, request).await?))
            })*
        }
    };
}
