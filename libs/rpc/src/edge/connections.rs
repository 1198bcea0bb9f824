//! Closing connections that send nothing, or take nothing.

use std::{io, pin::Pin, time::Duration};

use axum_server::accept::Accept;
use futures_util::future::BoxFuture;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{net::TcpStream, time::timeout};
use tokio_io_timeout::TimeoutStream;

const FIRST_BYTE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Timeouts {
    /// For a client to send anything. It also runs while the client waits for a reply.
    pub silence: Duration,
    /// For a client to take any part of its reply.
    pub stall: Duration,
}

impl<S: Send + 'static> Accept<TcpStream, S> for Timeouts {
    type Stream = Pin<Box<TimeoutStream<TcpStream>>>;
    type Service = S;
    type Future = BoxFuture<'static, io::Result<(Self::Stream, S)>>;

    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        let Self { silence, stall } = *self;
        Box::pin(async move {
            stream.set_nodelay(true)?;
            timeout(FIRST_BYTE_TIMEOUT.min(silence), stream.readable()).await??;
            let mut stream = TimeoutStream::new(stream);
            stream.set_read_timeout(Some(silence));
            stream.set_write_timeout(Some(stall));
            Ok((Box::pin(stream), service))
        })
    }
}

/// The usual soft limit is 1,024 files, which idle connections could use up.
pub fn raise_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    ) {
        tracing::debug!(%error, "the limit on open files stays as it is");
    }
}
