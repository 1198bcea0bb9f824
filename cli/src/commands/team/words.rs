//! How these commands read and show times, roles and places.

use std::collections::{BTreeSet, HashMap};

use jiff::{Span, Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};
use powercontext_model::{Code, Result};
use powercontext_proto::{Grant, Named, ResolveSelectionRequest, Role, ScopeSelection};

use crate::{
    output::line,
    session::{Session, unless},
};

/// For clap: a length of time from now, an RFC 3339 time, or a date or time in this machine's zone.
pub fn parse_expiry(text: &str) -> Result<i64, &'static str> {
    let after = |span: Span| ZonedDateTime::now().checked_add(span).map(|time| time.timestamp());
    let local = |time: DateTime| TimeZone::system().to_timestamp(time);
    let time = text
        .parse::<Timestamp>()
        .or_else(|_| text.parse().and_then(local))
        .or_else(|_| text.parse().and_then(after));
    time.map(Timestamp::as_microsecond)
        .map_err(|_| "give a length of time such as 90d or 12h, a date such as 2027-06-30, or an RFC 3339 time")
}

/// In this machine's zone.
pub fn time(micros: i64) -> String {
    match Timestamp::from_microsecond(micros) {
        Ok(time) => time
            .to_zoned_datetime(TimeZone::system())
            .strftime("%F %R %Z")
            .to_string(),
        Err(_) => "an unknown time".into(),
    }
}

pub fn role(role: Role) -> &'static str {
    match role {
        Role::ServerAdmin => "server admin",
        Role::ServerObserver => "server observer",
        role => role.name().trim_start_matches("scope."),
    }
}

/// Who acted, where no name stands for the operator.
pub fn actor(name: &Option<String>) -> String {
    name.as_deref().map_or("the operator".into(), line)
}

/// The titles of some Scopes, as far as the caller may read them.
pub struct Titles(HashMap<String, String>);

impl Titles {
    pub async fn of(session: &Session<'_>, scope_ids: impl Iterator<Item = &String>) -> Result<Self> {
        let scope_ids: BTreeSet<_> = scope_ids.cloned().collect();
        if scope_ids.is_empty() {
            return Ok(Self(HashMap::new()));
        }
        let request = ResolveSelectionRequest {
            selection: Some(ScopeSelection::exact(scope_ids.into_iter().collect())),
            include_archived: true,
        };
        let page = unless(Code::ScopeNotFound, session.api.resolve_scope_selection(request).await)?;
        let scopes = page.into_iter().flat_map(|page| page.items);
        Ok(Self(scopes.map(|scope| (scope.scope_id, scope.title)).collect()))
    }

    /// A Scope's title, else its id; or the server.
    pub fn place(&self, scope_id: &Option<String>) -> String {
        match scope_id {
            Some(scope_id) => line(self.0.get(scope_id).unwrap_or(scope_id)),
            None => "the server".into(),
        }
    }

    /// Where a grant holds, and until when.
    pub fn extent(&self, grant: &Grant) -> String {
        let mut extent = self.place(&grant.scope_id);
        if grant.scope_id.is_some() {
            extent += if grant.subtree { " and all beneath it" } else { " alone" };
        }
        if let Some(end) = grant.expires_at {
            extent += &format!(", until {}", time(end));
        }
        extent
    }
}
