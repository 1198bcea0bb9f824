//! What differs between two states of the same Scopes, field by field. No I/O.

use std::{
    collections::{BTreeMap, HashSet},
    sync::LazyLock,
};

use powercontext_proto::{
    ArtifactRef, BoundaryBasis, Changes, Citation, Disposition, EventCount, FieldChange, FrozenTotals, HandoffContent,
    HandoffView, Membership, Named, Period, PeriodEntry, PeriodTotals, Presence, ScopeChange, ScopeKind, SourceCount,
    SourceTotal,
};

use crate::{
    frozen::{Described, Frozen, Row, timed},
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
        let presence = row.presence();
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

/// The fields found to differ so far. Each method takes the two sides, and how to read the field from one.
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

/// How one Scope's membership, description and Handoff differ.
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
    if let Some((before, after)) = views
        && start.handoff_ref != end.handoff_ref
    {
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
        change.membership() != Membership::Unchanged
            || change.new_revision_count > 0
            || change.new_activity_count > 0
            || !change.fields.is_empty()
            || !change.work_records.is_empty()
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

/// `None` unless the selection is of a period.
pub fn over_period(frozen: &Frozen) -> Option<Changes> {
    let period = frozen.envelope.period.as_ref()?;
    let changes = collect(entries(frozen).map(|(row, entry)| ScopeChange {
        new_revision_count: entry.new_revision_count,
        observations: entry.observations.clone(),
        ..between(&row.entry.scope_id, Side::start(row, entry), Side::end(row))
    }));
    let previous = frozen.envelope.previous_period.as_ref().map(|previous| {
        let totals = frozen.envelope.previous_totals.clone().unwrap_or_else(|| {
            // An envelope of 0.1.0 has the previous period's counts in its entries.
            totals(
                frozen,
                previous,
                |entry| entry.previous_revision_count,
                |row| &row.previous_events,
            )
        });
        shown(previous, totals)
    });
    Some(Changes {
        current_period: Some(shown(period, totals_to_freeze(frozen, period))),
        previous_period: previous,
        ..changes
    })
}

/// The totals of a selection's own period, in the form that the next period's envelope keeps.
pub fn totals_to_freeze(frozen: &Frozen, period: &Period) -> FrozenTotals {
    frozen.envelope.totals.clone().unwrap_or_else(|| FrozenTotals {
        shipped_count: frozen.shipped.count,
        ..totals(
            frozen,
            period,
            |entry| entry.new_revision_count,
            |row| &row.events.counts,
        )
    })
}

fn entries(frozen: &Frozen) -> impl Iterator<Item = (&Row, &PeriodEntry)> {
    frozen
        .rows
        .iter()
        .filter_map(|row| Some((row, row.entry.period.as_ref()?)))
}

fn totals(
    frozen: &Frozen,
    period: &Period,
    revisions: fn(&PeriodEntry) -> i64,
    events: fn(&Row) -> &[EventCount],
) -> FrozenTotals {
    let mut by_source = BTreeMap::new();
    for count in frozen.rows.iter().flat_map(|row| timed(events(row))) {
        *by_source.entry(count.source).or_default() += count.count;
    }
    FrozenTotals {
        new_revision_count: entries(frozen).map(|(_, entry)| revisions(entry)).sum(),
        scopes_with_new_revisions: entries(frozen).filter(|(_, entry)| revisions(entry) > 0).count() as i64,
        activity_by_source: by_source
            .into_iter()
            .map(|(source, count)| SourceTotal { source, count })
            .collect(),
        activity_purged: frozen.rows.iter().any(|row| status::is_purged(row, Some(period))),
        shipped_count: 0,
    }
}

fn shown(period: &Period, totals: FrozenTotals) -> PeriodTotals {
    let by_source = totals.activity_by_source.iter();
    PeriodTotals {
        period: Some(period.clone()),
        new_revision_count: totals.new_revision_count,
        scopes_with_new_revisions: totals.scopes_with_new_revisions,
        activity_count: by_source.clone().map(|total| total.count).sum(),
        activity_by_source: by_source
            .map(|&SourceTotal { source, count }| SourceCount { source, count })
            .collect(),
        activity_purged: totals.activity_purged,
        shipped_count: totals.shipped_count,
    }
}
