//! Which failed calls are sent again.

use std::{error::Error, iter, sync::Arc, time::Duration};

use bytes::Bytes;
use http::Request;
use powercontext_proto::Method;
use tokio::time::{Sleep, sleep};
use tower::{
    BoxError,
    retry::{
        Policy,
        budget::{Budget, TpsBudget},
    },
};

/// The balancer picks at random, so it may take several tries to get past the replicas that are down.
const MOST_RETRIES: u32 = 16;
/// A channel takes a moment to learn that its connection has closed.
const PAUSE: Duration = Duration::from_millis(5);

/// One call's policy. Its clones share a budget, so that retries cannot multiply the load on a service that is failing.
#[derive(Clone)]
pub struct Retries {
    service: &'static str,
    budget: Arc<TpsBudget>,
    made: u32,
}

impl Retries {
    pub fn new(service: &'static str) -> Self {
        // Over ten seconds: a fifth of the calls, and enough besides for all that were in flight when a replica died.
        let budget = TpsBudget::new(Duration::from_secs(10), 100, 0.2);
        Self {
            service,
            budget: Arc::new(budget),
            made: 0,
        }
    }
}

fn causes(error: &BoxError) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(Some(&**error as &(dyn Error + 'static)), |error| (*error).source())
}

impl<Reply> Policy<Request<Bytes>, Reply, BoxError> for Retries {
    type Future = Sleep;

    fn retry(&mut self, request: &mut Request<Bytes>, result: &mut Result<Reply, BoxError>) -> Option<Sleep> {
        let Err(error) = result else {
            self.budget.deposit();
            return None;
        };
        // A call that was never sent has cost the service nothing, and is safe to send whatever it does.
        let was_never_sent = causes(error).any(|cause| cause.is::<tonic::ConnectError>());
        let is_repeatable = Method::at(request.uri().path()).is_some_and(|method| method.repeatable);
        let tries_again = self.made < MOST_RETRIES && (was_never_sent || (is_repeatable && self.budget.withdraw()));
        if self.made == 0 {
            let cause = causes(error).last().map(ToString::to_string);
            tracing::warn!(service = self.service, cause, "a call failed");
        }
        self.made += 1;
        tries_again.then(|| sleep(PAUSE))
    }

    fn clone_request(&mut self, request: &Request<Bytes>) -> Option<Request<Bytes>> {
        Some(request.clone())
    }
}
