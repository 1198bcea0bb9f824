//! The one error type, and the one table from its codes to gRPC and HTTP.

use std::{collections::HashMap, fmt};

use powercontext_proto::Violation;
use serde_json::{Value, json};
use tonic::Status;
use tonic_types::{ErrorDetails, StatusExt};

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($code:ident $name:literal $grpc:ident $http:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($code,)* }

        const TABLE: &[(Code, &str, tonic::Code, u16)] = &[$((Code::$code, $name, tonic::Code::$grpc, $http),)*];
    };
}

codes! {
    InvalidRequest "invalid_request" InvalidArgument 422,
    // The original answers a bad page size under a Scope with 400.
    InvalidPageSize "invalid_request" OutOfRange 400,
    InvalidCursor "invalid_cursor" InvalidArgument 400,
    SecretDetected "secret_detected" InvalidArgument 422,
    Unauthorized "unauthorized" Unauthenticated 401,
    Forbidden "forbidden" PermissionDenied 403,
    NotFound "not_found" NotFound 404,
    MethodNotAllowed "method_not_allowed" Unimplemented 405,
    RequestTooLarge "request_too_large" ResourceExhausted 413,
    Internal "internal_error" Internal 500,
    ServerOverloaded "server_overloaded" Unavailable 503,
    ServiceUnavailable "service_unavailable" Unavailable 503,
    DatabaseUnavailable "database_unavailable" Unavailable 503,
    StoreDamaged "store_damaged" DataLoss 500,
    DeadlineExceeded "deadline_exceeded" DeadlineExceeded 503,
    InvalidAccessRequest "invalid_access_request" InvalidArgument 422,
    UserNotFound "user_not_found" NotFound 404,
    UserExists "user_exists" AlreadyExists 409,
    UserRevoked "user_revoked" FailedPrecondition 409,
    AccessChanged "access_changed" Aborted 409,
    AddresseeWithoutAccess "addressee_without_access" FailedPrecondition 422,
    AccessBindingNotFound "access_binding_not_found" NotFound 404,
    // The original spells these two with hyphens.
    AccessKeyConflict "idempotency-key" AlreadyExists 409,
    AccessVersionConflict "binding-version" Aborted 409,
    ScopeNotFound "scope_not_found" NotFound 404,
    ScopeIdempotencyConflict "scope_idempotency_conflict" AlreadyExists 409,
    ScopeVersionConflict "scope_version_conflict" Aborted 409,
    ScopeProfileConflict "scope_profile_conflict" Aborted 409,
    InvalidScopeRelationship "invalid_scope_relationship" InvalidArgument 422,
    WorkspaceNotBound "workspace_not_bound" NotFound 404,
    WorkspaceBindingAmbiguous "workspace_binding_ambiguous" FailedPrecondition 409,
    WorkspaceBindingConflict "workspace_binding_conflict" Aborted 409,
    WorkspaceDiverged "workspace_diverged" FailedPrecondition 409,
    SourceNotFound "source_not_found" NotFound 404,
    SourceConflict "source_conflict" AlreadyExists 409,
    SourceNotEligible "source_not_eligible" InvalidArgument 422,
    HandoffEvidenceNotFound "handoff_evidence_not_found" NotFound 404,
    InvalidHandoffGeneration "invalid_handoff_generation" InvalidArgument 422,
    RevisionConflict "revision_conflict" Aborted 409,
    WorkHeld "work_held" FailedPrecondition 409,
    WorkChanged "work_changed" Aborted 409,
    StaleEtag "revision_conflict" FailedPrecondition 412,
    PreconditionRequired "precondition_required" FailedPrecondition 428,
    ArtifactNotFound "artifact_not_found" NotFound 404,
    ArtifactPublicationConflict "artifact_publication_conflict" AlreadyExists 409,
    CandidateNotFound "candidate_not_found" NotFound 404,
    CandidateConflict "candidate_conflict" Aborted 409,
    CandidateTerminal "candidate_terminal" FailedPrecondition 409,
    ArtifactConflict "artifact_conflict" Aborted 409,
    GenerationUnavailable "generation_unavailable" Unavailable 503,
    ImportConflict "import_conflict" AlreadyExists 409,
    ProjectMoved "project_moved" FailedPrecondition 409,
    HandoffDataUnavailable "handoff_data_unavailable" Unavailable 503,
    HandoffReportInconsistent "handoff_report_inconsistent" Internal 500,
    HandoffReportBusy "handoff_report_busy" Unavailable 503,
    HandoffReportTooLarge "handoff_report_too_large" ResourceExhausted 413,
    SelectionNotResolvable "selection_not_resolvable" FailedPrecondition 422,
    InvalidReportPeriod "invalid_report_period" InvalidArgument 422,
    UnsupportedReportLocale "unsupported_report_locale" InvalidArgument 422,
    UnsupportedReportFormat "unsupported_report_format" InvalidArgument 422,
    ActivitySourceUnavailable "activity_source_unavailable" Unavailable 503,
    ActivityPermissionRequired "activity_permission_required" PermissionDenied 403,
    ActivityEventConflict "activity_event_conflict" AlreadyExists 409,
    AdapterConflict "adapter_conflict" Aborted 409,
}

impl Code {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn http_status(self) -> u16 {
        TABLE[self as usize].3
    }

    pub fn named(name: &str) -> Option<Self> {
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// What stands in for a code that a newer server sent with this HTTP status.
    pub fn nearest_to(http_status: u16) -> Option<Self> {
        TABLE.iter().find(|row| row.3 == http_status).map(|row| row.0)
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            details: None,
        }
    }

    /// An error that names a field and the rule that it breaks.
    pub fn at(self, field: &str, rule: &str) -> Error {
        self.error(format!("{field} {rule}"))
            .with(json!({"field": field, "reason": rule}))
    }
}

/// What a caller is told. A cause that is not for callers goes to the log instead.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub details: Option<Box<Value>>,
}

impl Error {
    pub fn invalid(field: &str, rule: &str) -> Self {
        Code::InvalidRequest.at(field, rule)
    }

    /// The one answer for a Scope that does not exist and for one that the caller may not read, so that nobody can
    /// tell them apart.
    pub fn no_scope(field: &str) -> Self {
        Code::ScopeNotFound.at(field, "names no Scope")
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, request_id = crate::context::id(), "internal error");
        Code::Internal.error("The server failed. Its log has the cause, under this request's id.")
    }

    /// Adds the members of a JSON object to the details.
    pub fn with(mut self, details: Value) -> Self {
        if let (Value::Object(known), Value::Object(more)) =
            (&mut **self.details.get_or_insert(json!({}).into()), details)
        {
            known.extend(more);
        }
        self
    }

    /// Trying again later may succeed.
    pub fn is_transient(&self) -> bool {
        self.code.http_status() == 503
    }

    pub fn envelope(&self) -> Value {
        json!({"error": {"code": self.code.name(), "message": self.message, "details": self.details}})
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        Self::invalid(&violation.field, &violation.rule)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let metadata: HashMap<_, _> = error
            .details
            .map(|d| ("details".to_owned(), d.to_string()))
            .into_iter()
            .collect();
        let info = ErrorDetails::with_error_info(error.code.name(), "powercontext", metadata);
        Status::with_error_details(TABLE[error.code as usize].2, error.message, info)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        let ours = status.get_details_error_info().and_then(|info| {
            let row = TABLE
                .iter()
                .find(|row| row.1 == info.reason && row.2 == status.code())?;
            let details = info
                .metadata
                .get("details")
                .and_then(|details| serde_json::from_str(details).ok());
            Some(Self {
                code: row.0,
                message: status.message().into(),
                details,
            })
        });
        ours.unwrap_or_else(|| match status.code() {
            tonic::Code::OutOfRange => Code::RequestTooLarge.error("A message between services is over its limit."),
            _ => Code::ServiceUnavailable.error("A call to another service was cut off. Try again."),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_survives_grpc() {
        for row in TABLE {
            let back = Error::from(Status::from(row.0.at("state[0].text", "is 空")));
            assert_eq!((back.code, back.message.as_str()), (row.0, "state[0].text is 空"));
            assert_eq!(back.details.unwrap()["field"], "state[0].text");
        }
    }
}
