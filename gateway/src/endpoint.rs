//! Where an operation lives in the REST API.

pub struct Endpoint {
    pub verb: http::Method,
    /// `{name}` stands for a field of the request.
    pub path: &'static str,
}

impl Endpoint {
    /// It has the reports' limits.
    pub fn is_report(&self) -> bool {
        self.needs_reports() || ["/v1/statistics", "/v1/experience/generate"].contains(&self.path)
    }

    /// It is gone when reports are switched off.
    pub fn needs_reports(&self) -> bool {
        self.path.starts_with("/v1/handoff-reports/") || self.path == "/v1/search"
    }

    pub fn path_fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.path
            .split('/')
            .filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
    }
}
