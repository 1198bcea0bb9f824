//! What differs between two states of the same Scopes, field by field. No I/O.

use std::{
    collections::{BTreeMap, HashSet},
    sync::LazyLock,
};

use powercontext_proto::*;

use crate::{
    frozen::{Described, Row, total},
    status,
};

static NO_HANDOFF: LazyLock<HandoffView> = LazyLock::new(HandoffView::default);

/// One Scope at one of the two times.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub presence: Presence,
    pub described: Option<&'a Described>,
    pub handoff_ref: Option<&'a ArtifactRef>,
    /// `None` if it is not known which Handoff stood, if any.
    pub view: Option<&'a HandoffView>,
}

impl<'a> Side<'a> {
    pub const ABSENT: Self = Self {
        presence: Presence::Absent,
        described: None,
        handoff_ref: None,
        view: None,
    };

    pub fn end(row: &'a Row) -> Self {
        let current = if row.entry.archived {
            Presence::Archived
        } else {
            Presence::Selected
        };
        let presence = row.entry.period.as_ref().map_or(current, PeriodEntry::end_presence);
        let described = (presence != Presence::Absent).then_some(&row.described);
        Self {
            presence,
            described,
            handoff_ref: row.entry.handoff_ref.as_ref(),
            view: (!row.end_is_unknown()).then_some(&row.view),
        }
    }

    fn start(row: &'a Row, period: &'a PeriodEntry) -> Self {
        let view = (period.baseline_basis() != BoundaryBasis::BaselineUnknown)
            .then(|| row.baseline_view.as_deref().unwrap_or(&NO_HANDOFF));
        Self {
            presence: period.baseline_presence(),
            described: row.baseline.as_deref(),
            handoff_ref: period.baseline_handoff_ref.as_ref(),
            view,
        }
    }
}

#[derive(Default)]
pub struct Fields(pub Vec<FieldChange>);

impl Fields {
    pub fn value<'a, T>(&mut self, field: &str, sides: [&'a T; 2], read: impl Fn(&'a T) -> Option<&'a str>) {
        let [before, after] = sides.map(read);
        if before != after {
            let [before, after] = [before, after].map(|text| text.map(str::to_owned));
            self.0.push(FieldChange {
                field: field.into(),
                before,
                after,
                ..Default::default()
            });
        }
    }

    fn list<T>(&mut self, field: &str, sides: [&T; 2], read: impl Fn(&T) -> Vec<String>) {
        let [before, after] = sides.map(read);
        let only_in = |these: &[String], those: &[String]| {
            let those: HashSet<_> = those.iter().collect();
            these
                .iter()
                .filter(|item| !those.contains(item))
                .cloned()
                .collect::<Vec<_>>()
        };
        let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
        if !added.is_empty() || !removed.is_empty() {
            self.0.push(FieldChange {
                field: field.into(),
                added,
                removed,
                ..Default::default()
            });
        }
    }

    fn catalog(&mut self, sides: [&Described; 2]) {
        let (scopes, profiles) = (sides.map(|side| &side.scope), sides.map(|side| &side.profile));
        self.value("title", scopes, |scope| Some(&scope.title));
        self.value("summary", scopes, |scope| Some(&scope.summary));
        self.value("parent_scope_id", scopes, |scope| scope.parent_scope_id.as_deref());
        self.list("context_references", scopes, |scope| scope.context_references.clone());
        self.list("external_references", scopes, |scope| {
            scope
                .external_references
                .iter()
                .map(|reference| format!("{}: {}", reference.kind, reference.value))
                .collect()
        });
        self.value("key", profiles, |profile| profile.key.as_deref());
        self.value("kind", profiles, |profile| profile.kind.and_then(ScopeKind::name_of));
        self.list("labels", profiles, |profile| profile.labels.clone());
        self.value("default_locale", profiles, |profile| profile.default_locale.as_deref());
        self.value("timezone", profiles, |profile| profile.timezone.as_deref());
    }

    fn handoff(&mut self, views: [&HandoffView; 2]) {
        let none = HandoffContent::default();
        let sides = views.map(|view| view.content.as_ref().unwrap_or(&none));
        self.value("objective", sides, |content| {
            Some(content.objective.as_str()).filter(|text| !text.is_empty())
        });
        self.value("disposition", sides, |content| {
            Disposition::name_of(content.disposition)
        });
        self.list("state", sides, |content| {
            content.state.iter().map(|statement| statement.text.clone()).collect()
        });
        self.value("next_action", sides, HandoffContent::next_text);
        self.list("omissions", sides, |content| {
            content.omissions.iter().map(|omission| omission.text.clone()).collect()
        });
        self.list("evidence", sides, |content| {
            content.citations().into_iter().map(Citation::label).collect()
        });
    }
}

pub fn between(scope_id: &str, start: Side, end: Side) -> ScopeChange {
    let membership = match (start.presence, end.presence) {
        (before, after) if before == after => Membership::Unchanged,
        (_, Presence::Absent) => Membership::Removed,
        (Presence::Absent, _) => Membership::Added,
        (_, Presence::Archived) => Membership::Archived,
        _ => Membership::Unarchived,
    };
    let mut fields = Fields::default();
    if let (Some(before), Some(after)) = (start.described, end.described) {
        fields.catalog([before, after]);
    }
    let views = start.view.zip(end.view);
    if let Some((before, after)) = views.filter(|_| start.handoff_ref != end.handoff_ref) {
        fields.handoff([before, after]);
    }
    ScopeChange {
        scope_id: scope_id.into(),
        membership: membership.into(),
        baseline_scope: start.described.map(|described| described.scope.clone()),
        end_scope: end.described.map(|described| described.scope.clone()),
        baseline_handoff_ref: start.handoff_ref.cloned(),
        end_handoff_ref: end.handoff_ref.cloned(),
        comparable: views.is_some(),
        fields: fields.0,
        ..Default::default()
    }
}

/// Keeps the Scopes in which anything changed.
pub fn collect(all: impl Iterator<Item = ScopeChange>) -> Changes {
    let changed = |change: &ScopeChange| {
        change.membership() != Membership::Unchanged || change.new_revision_count > 0 || !change.fields.is_empty()
    };
    let scopes: Vec<_> = all.filter(changed).collect();
    let ids = |test: &dyn Fn(&ScopeChange) -> bool| {
        scopes
            .iter()
            .filter(|change| test(change))
            .map(|change| change.scope_id.clone())
            .collect()
    };
    let with = |membership| ids(&|change| change.membership() == membership);
    let completes = |field: &FieldChange| field.field == "disposition" && field.after() == Disposition::Complete.name();
    Changes {
        added: with(Membership::Added),
        removed: with(Membership::Removed),
        archived: with(Membership::Archived),
        unarchived: with(Membership::Unarchived),
        completed: ids(&|change| change.fields.iter().any(completes)),
        scopes,
        ..Default::default()
    }
}

pub fn over_period(rows: &[Row], period: &Period, previous: Option<&Period>) -> Changes {
    let entries = || rows.iter().filter_map(|row| Some((row, row.entry.period.as_ref()?)));
    let changes = collect(entries().map(|(row, entry)| ScopeChange {
        new_revision_count: entry.new_revision_count,
        observations: entry.observations.clone(),
        ..between(&row.entry.scope_id, Side::start(row, entry), Side::end(row))
    }));
    let totals = |period: &Period, revisions: fn(&PeriodEntry) -> i64, events: fn(&Row) -> &[EventCount]| {
        let counts = || rows.iter().flat_map(|row| status::timed(events(row)));
        let mut by_source = BTreeMap::new();
        counts().for_each(|count| *by_source.entry(count.source).or_default() += count.count);
        PeriodTotals {
            period: Some(period.clone()),
            new_revision_count: entries().map(|(_, entry)| revisions(entry)).sum(),
            scopes_with_new_revisions: entries().filter(|(_, entry)| revisions(entry) > 0).count() as i64,
            activity_count: total(counts()),
            activity_by_source: by_source
                .into_iter()
                .map(|(source, count)| SourceCount { source, count })
                .collect(),
            activity_purged: rows.iter().any(|row| status::is_purged(row, Some(period))),
        }
    };
    Changes {
        current_period: Some(totals(
            period,
            |entry| entry.new_revision_count,
            |row| &row.events.counts,
        )),
        previous_period: previous.map(|period| {
            totals(
                period,
                |entry| entry.previous_revision_count,
                |row| &row.previous_events,
            )
        }),
        ..changes
    }
}
