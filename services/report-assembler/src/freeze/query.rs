//! What a report asks for, and the steps of freezing that the present and a period share.

use std::collections::{BTreeSet, HashSet};

use powercontext_model::Result;
use powercontext_proto::{
    Among, Catalog, Detail, ExactSelection, Mark, ReportFilters, ReportRequest, ResolveCatalogRequest, ScopeIds,
    ScopeSelection,
};
use powercontext_rpc::call;

use super::brief;
use crate::{
    Service, filters,
    frozen::{Extras, Frozen, Row, total},
    limits::{self, Breadth, MOST_CANDIDATES, MOST_SCOPES},
};

pub struct Query {
    pub selection: ScopeSelection,
    pub filters: ReportFilters,
    pub detail: Detail,
    pub now: i64,
}

/// One spelling for selections that mean the same, so that they give one digest. Who asks is no part of it.
pub fn normalized(mut selection: ScopeSelection) -> ScopeSelection {
    selection.scope_ids.sort();
    selection.visibility = None;
    selection
}

impl Query {
    pub fn new(request: &ReportRequest, detail: Detail, now: i64) -> Self {
        Self {
            selection: request.selection.clone().unwrap_or_else(ScopeSelection::all),
            filters: filters::normalized(request.filters.clone().unwrap_or_default()),
            detail,
            now,
        }
    }

    pub fn is_brief(&self) -> bool {
        self.detail == Detail::Brief
    }

    /// An envelope with no Scopes yet.
    pub fn envelope(&self) -> ExactSelection {
        ExactSelection {
            schema: ExactSelection::SCHEMA.into(),
            selection: Some(normalized(self.selection.clone())),
            filters: Some(self.filters.clone()),
            brief: self.is_brief(),
            ..Default::default()
        }
    }

    /// Whether a Scope is shown as far as archiving goes.
    pub fn includes(&self, row: &Row) -> bool {
        self.filters.include_archived || !row.entry.archived
    }

    /// A brief counts no other Scopes. One of all projects still asks them for their language and time zone.
    pub fn among(&self, candidates: Option<&BTreeSet<String>>) -> Option<Among> {
        candidates.map(|ids| Among {
            scope_ids: ids.iter().cloned().collect(),
            counts_the_rest: !self.is_brief() || self.selection.root_scope_id.is_none(),
        })
    }

    /// The selection's Scopes today, archived ones too. The catalog may give only the candidates.
    pub async fn resolve(&self, service: &Service, candidates: Option<&BTreeSet<String>>) -> Result<Catalog> {
        let request = ResolveCatalogRequest {
            selection: Some(self.selection.clone()),
            include_archived: true,
            as_of: None,
            among: self.among(candidates),
        };
        call!(service.catalog, resolve_catalog(request)).await
    }

    /// Reads how far each row's Scope has reached.
    pub async fn heads(&self, service: &Service, rows: &[Row]) -> Result<Vec<Mark>> {
        limits::check_scopes(rows.len(), MOST_CANDIDATES, self.breadth())?;
        let scope_ids = rows.iter().map(|row| row.entry.scope_id.clone()).collect();
        Ok(call!(service.handoffs, freeze_marks(ScopeIds { scope_ids }))
            .await?
            .marks)
    }

    /// Refuses a selection that no later step can make small enough.
    pub fn check_early(&self, certain_scopes: usize) -> Result<()> {
        if self.breadth() == Breadth::Narrowed {
            return Ok(());
        }
        limits::check_scopes(certain_scopes, MOST_SCOPES, Breadth::Everything)
    }

    /// Keeps the rows whose work stands as the filters ask.
    pub async fn filter_work(&self, service: &Service, frozen: &mut Frozen) -> Result<()> {
        if self.breadth() == Breadth::Narrowed {
            frozen.read_handoffs(service, Extras::default()).await?;
            frozen.rows.retain(|row| filters::match_work(&self.filters, row));
        }
        Ok(())
    }

    /// Completes an envelope once its rows' events have been counted.
    pub fn finish(&self, frozen: &mut Frozen) -> Result<()> {
        if self.is_brief() {
            brief::keep_what_is_told(frozen, &self.selection);
        }
        limits::check_scopes(frozen.rows.len(), MOST_SCOPES, self.breadth())?;
        for row in &mut frozen.rows {
            row.entry.activity_count = total(&row.events.counts);
        }
        if !frozen.rows.is_empty() {
            frozen.envelope.locale = None;
        }
        let roots: HashSet<_> = frozen.rows.iter().map(|row| &row.entry.root_scope_id).collect();
        frozen
            .envelope
            .adapters
            .retain(|adapter| roots.contains(&adapter.root_scope_id));
        frozen
            .envelope
            .shipped
            .retain(|mark| roots.contains(&mark.root_scope_id));
        Ok(())
    }

    fn breadth(&self) -> Breadth {
        if self.is_brief() || filters::concern_work(&self.filters) {
            Breadth::Narrowed
        } else {
            Breadth::Everything
        }
    }
}
