//! Which failed calls are sent again.

use std::{error::Error, iter, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use powercontext_proto::Method;
use tokio::time::{Sleep, sleep};
use tonic::{Code, Status};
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
    /// An earlier try of a write may have reached its service.
    may_be_stored: bool,
}

impl Retries {
    pub fn new(service: &'static str) -> Self {
        // Over ten seconds: a fifth of the calls, and enough besides for all that were in flight when a replica died.
        let budget = TpsBudget::new(Duration::from_secs(10), 100, 0.2);
        Self {
            service,
            budget: Arc::new(budget),
            made: 0,
            may_be_stored: false,
        }
    }
}

fn causes(error: &BoxError) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(Some(&**error as &(dyn Error + 'static)), |error| (*error).source())
}

fn is_refusal<Body>(reply: &Response<Body>) -> bool {
    Status::from_header_map(reply.headers()).is_some_and(|status| status.code() != Code::Ok)
}

impl<Body> Policy<Request<Bytes>, Response<Body>, BoxError> for Retries {
    type Future = Sleep;

    fn retry(&mut self, request: &mut Request<Bytes>, result: &mut Result<Response<Body>, BoxError>) -> Option<Sleep> {
        let error = match result {
            // Others may have written since the first try, so this refusal does not show that it stored nothing.
            Ok(reply) if self.may_be_stored && is_refusal(reply) => {
                *result = Err("a write was cut off, and its repeat was refused".into());
                return None;
            }
            Ok(_) => {
                self.budget.deposit();
                return None;
            }
            Err(error) => error,
        };
        // A call that was never sent has cost the service nothing, and is safe to send whatever it does.
        let was_never_sent = causes(error).any(|cause| cause.is::<tonic::ConnectError>());
        let method = Method::at(request.uri().path());
        let is_repeatable = method.is_some_and(|method| method.repeatable);
        self.may_be_stored |= !was_never_sent && method.is_some_and(|method| !method.read_only);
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

#[cfg(test)]
mod tests {
    use super::*;

    const WRITE: &str = "/powercontext.v1.Continuity/ReportOutcome";
    const READ: &str = "/powercontext.v1.Continuity/ResumeWork";

    /// Whether the caller is given `reply`, when it follows that many tries that were cut off.
    fn is_passed_on(path: &str, cut_off: usize, reply: Response<()>) -> bool {
        let mut retries = Retries::new("continuity");
        let mut request = Request::post(path).body(Bytes::new()).unwrap();
        for _ in 0..cut_off {
            let mut result: Result<Response<()>, BoxError> = Err("connection reset".into());
            assert!(retries.retry(&mut request, &mut result).is_some());
        }
        let mut result = Ok(reply);
        assert!(retries.retry(&mut request, &mut result).is_none());
        result.is_ok()
    }

    #[tokio::test]
    async fn a_write_that_may_be_stored_is_never_said_to_be_refused() {
        let refusal = || Status::aborted("someone else has written").into_http();
        assert!(!is_passed_on(WRITE, 1, refusal()));
        assert!(is_passed_on(WRITE, 1, Response::new(())));
        assert!(is_passed_on(WRITE, 0, refusal()));
        assert!(is_passed_on(READ, 1, refusal()));
    }
}
