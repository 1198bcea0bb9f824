//! Listing work by its standing. The cost follows the open work and what is shown, and not all that the store holds.

use std::collections::HashMap;

use powercontext_db::{keys, rows, sql};
use powercontext_model::{Code, Error, Result, ScopeId, digest, json, page::Page};
use powercontext_proto::{
    CatalogEntry, DescribeScopesRequest, ListCatalogChangesRequest, ListWorkRequest, ScopeSelection, SelectionMode,
    Standing, StandingCount, Visibility, WorkEvent, WorkItem, WorkList,
};
use powercontext_rpc::call;
use prost::Message;

use crate::{
    Service,
    actor::{name_of, same_name},
    heads::{self, Head, select_heads, waiting_key},
    progress::standing_details,
};

const DEFAULT_LIMIT: i64 = 200;
/// Scopes are read from the catalog, and finished work from the index, this many at a time.
const BATCH: usize = 2000;

const OPEN: [Standing; 7] = [
    Standing::Question,
    Standing::Declined,
    Standing::Blocked,
    Standing::InReview,
    Standing::Ready,
    Standing::InProgress,
    Standing::NotStarted,
];

pub async fn list(service: &Service, mut request: ListWorkRequest) -> Result<WorkList> {
    let limit = request.limit.take().unwrap_or(DEFAULT_LIMIT) as usize;
    let (cursor, unless_version) = (request.cursor.take(), request.unless_version.take());
    let page = Page::new(json::write(&request)?, None, cursor.as_deref())?;
    let skipped = page.after_number()?.unwrap_or(0) as usize;
    let filter = Filter::new(service, &request).await?;

    service.upgrade_heads().await?;
    // Read before the items, so that a change in between shows in the next version.
    let asked = [request.encode_to_vec(), format!("{limit} {skipped}").into()].concat();
    let version = version(service, &filter, &asked).await?;
    let mut list = WorkList {
        trust: WorkList::TRUST.into(),
        unchanged: unless_version.as_ref() == Some(&version),
        version,
        ..Default::default()
    };
    if list.unchanged {
        return Ok(list);
    }
    if filter.standings.contains(&Standing::NotStarted) && request.waiting_on.is_none() {
        add_rows_for_new_scopes(service).await?;
    }
    let mut items = filter.apply(service, candidates(service, &filter).await?).await?;
    items.sort_by(|a, b| order(a).cmp(&order(b)));
    list.counts = count(&items);
    if filter.standings.contains(&Standing::Done) && filter.exact().is_none() && request.waiting_on.is_none() {
        add_finished(service, &filter, &mut items, skipped + limit + 1).await?;
    }
    list.next_cursor = (items.len() > skipped + limit).then(|| page.cursor(&(skipped + limit).to_string()));
    list.items = items.into_iter().skip(skipped).take(limit).collect();
    Ok(list)
}

/// A value that changes whenever the list may have, from a few rows whatever the store holds.
async fn version(service: &Service, filter: &Filter<'_>, asked: &[u8]) -> Result<String> {
    let no_changes = ListCatalogChangesRequest {
        after_revision: 0,
        limit: 0,
    };
    let catalog = call!(service.catalog, list_catalog_changes(no_changes)).await?.nonce;
    let query = match filter.exact() {
        Some(scope_ids) => sql!("SELECT nonce FROM scope_heads WHERE scope_id IN (?)", keys(scope_ids)),
        // No order spans Scopes, so a write may be committed after others that have a later time. It is among these.
        None => sql!("SELECT nonce FROM scope_heads WHERE changed_at > 0 ORDER BY changed_at DESC LIMIT 32"),
    };
    let nonces = service.db.read().await?.all(query, |row| row.int("nonce")).await?;
    let mixed = nonces.into_iter().fold(catalog, i64::wrapping_add);
    Ok(digest::hex_key(&[asked, &mixed.to_le_bytes()]))
}

/// Most urgent first, then the longest waiting. Finished work comes newest first.
fn order(item: &WorkItem) -> (i32, i64, &str, &str) {
    let since = item.since.unwrap_or(0);
    let age = if item.standing() == Standing::Done {
        -since
    } else {
        since
    };
    (item.standing, age, &item.title, &item.scope_id)
}

fn count(items: &[WorkItem]) -> Vec<StandingCount> {
    let count = |standing: Standing| StandingCount {
        standing: standing.into(),
        count: items.iter().filter(|item| item.standing() == standing).count() as i64,
    };
    OPEN.map(count).to_vec()
}

/// The heads that may match, from the narrowest index. Finished work is among them only if it is named.
async fn candidates(service: &Service, filter: &Filter<'_>) -> Result<Vec<Head>> {
    let mut connection = service.db.read().await?;
    if let Some(scope_ids) = filter.exact() {
        return heads::of_scopes(&mut connection, scope_ids).await;
    }
    let query = match &filter.request.waiting_on {
        Some(name) => sql!(select_heads!("WHERE waiting_on = ?"), waiting_key(name)),
        None => {
            let open = filter.standings.iter().filter(|standing| **standing != Standing::Done);
            sql!(
                select_heads!("WHERE standing IN (?)"),
                keys(open.map(|standing| *standing as i64))
            )
        }
    };
    connection.all(query, Head::read).await
}

/// Adds finished work, newest first, until there are `wanted` items.
async fn add_finished(service: &Service, filter: &Filter<'_>, items: &mut Vec<WorkItem>, wanted: usize) -> Result<()> {
    let mut offset = 0;
    while items.len() < wanted {
        // The first read is no larger than the page, which mostly is enough.
        let batch = if offset == 0 {
            (wanted - items.len()).min(BATCH)
        } else {
            BATCH
        };
        let query = sql!(
            select_heads!("WHERE standing = ? ORDER BY since DESC, scope_id DESC LIMIT ? OFFSET ?"),
            Standing::Done as i64,
            batch as i64,
            offset as i64
        );
        let heads = service.db.read().await?.all(query, Head::read).await?;
        let is_last = heads.len() < batch;
        items.extend(filter.apply(service, heads).await?);
        if is_last {
            break;
        }
        offset += batch;
    }
    Ok(())
}

/// Gives a head row to each Scope that the catalog has gained, so that the index on standings knows of it.
async fn add_rows_for_new_scopes(service: &Service) -> Result<()> {
    let query = sql!("SELECT revision FROM catalog_cursor WHERE id = 1");
    let mut after_revision = service
        .db
        .read()
        .await?
        .optional(query, |row| row.int("revision"))
        .await?
        .unwrap_or(0);
    loop {
        let request = ListCatalogChangesRequest {
            after_revision,
            limit: BATCH as i64,
        };
        let changes = call!(service.catalog, list_catalog_changes(request)).await?.changes;
        let Some(last) = changes.last() else { return Ok(()) };
        after_revision = last.catalog_revision;
        let new = changes
            .iter()
            .map(|change| [(&change.scope_id).into(), (Standing::NotStarted as i64).into()]);
        let mut transaction = service.db.write().await?;
        // This comes first, so that two callers take turns instead of locking the same rows in different orders.
        transaction
            .execute(sql!(
                "REPLACE INTO catalog_cursor (id, revision) VALUES (1, ?)",
                after_revision
            ))
            .await?;
        transaction
            .execute(sql!(
                "INSERT IGNORE INTO scope_heads (scope_id, standing) VALUES ?",
                rows(new)
            ))
            .await?;
        transaction.commit().await?;
        if changes.len() < BATCH {
            return Ok(());
        }
    }
}

struct Filter<'a> {
    request: &'a ListWorkRequest,
    standings: Vec<Standing>,
    /// The Scopes of the selection, unless it is `all`.
    selected: Option<Visibility>,
}

impl<'a> Filter<'a> {
    async fn new(service: &Service, request: &'a ListWorkRequest) -> Result<Self> {
        let selection = request.selection.clone().unwrap_or_else(ScopeSelection::all);
        let selected = match (selection.mode(), selection.scope_ids, selection.root_scope_id) {
            (SelectionMode::All, ids, None) if ids.is_empty() => None,
            (SelectionMode::Exact, scope_ids, None) if !scope_ids.is_empty() => Some(Visibility {
                scope_ids,
                subtrees: Vec::new(),
            }),
            (SelectionMode::Subtree, ids, Some(root)) if ids.is_empty() => {
                service
                    .read(ScopeId::new(&root))
                    .await
                    .map_err(|error| match error.code {
                        Code::ScopeNotFound => Error::no_scope("selection.root_scope_id"),
                        _ => error,
                    })?;
                Some(Visibility {
                    scope_ids: Vec::new(),
                    subtrees: vec![root],
                })
            }
            _ => {
                let rule = "must give scope_ids for exact, root_scope_id for subtree, and neither for all";
                return Err(Error::invalid("selection", rule));
            }
        };
        let standings = if request.standings.is_empty() {
            OPEN.to_vec()
        } else {
            request.standings().collect()
        };
        Ok(Self {
            request,
            standings,
            selected,
        })
    }

    fn exact(&self) -> Option<&[String]> {
        self.selected
            .as_ref()
            .map(|selected| &selected.scope_ids[..])
            .filter(|ids| !ids.is_empty())
    }

    /// The heads that match, in their order, with what the catalog says of them.
    async fn apply(&self, service: &Service, mut heads: Vec<Head>) -> Result<Vec<WorkItem>> {
        if self.selected.is_none() {
            // What has moved to a server goes on there, so it is listed only for those who name it.
            heads.retain(|head| head.moved_to.is_none());
        }
        let mut items: Vec<_> = heads.iter().map(item).filter(|item| self.matches_work(item)).collect();
        let mut entries = HashMap::new();
        for batch in items.chunks(BATCH) {
            let scope_ids = batch.iter().map(|item| item.scope_id.clone()).collect();
            for entry in call!(service.catalog, describe_scopes(DescribeScopesRequest { scope_ids }))
                .await?
                .entries
            {
                entries.insert(entry.scope.as_ref().map(|scope| scope.scope_id.clone()), entry);
            }
        }
        for item in &mut items {
            let entry = entries.remove(&Some(item.scope_id.clone()));
            let Some(CatalogEntry {
                scope: Some(scope),
                profile,
                path,
                archived,
                ..
            }) = entry
            else {
                return Err(
                    Code::StoreDamaged.error("A Scope that holds work is missing from the scope-catalog database.")
                );
            };
            item.title = scope.title;
            item.key = profile.and_then(|profile| profile.key);
            item.path = path;
            item.archived = archived;
        }
        items.retain(|item| self.matches_scope(item));
        Ok(items)
    }

    fn matches_work(&self, item: &WorkItem) -> bool {
        let is_named = |wanted: &Option<String>, name| wanted.is_none() || same_name(wanted.as_deref(), name);
        self.standings.contains(&item.standing())
            && is_named(&self.request.waiting_on, item.waiting_on.as_deref())
            && is_named(&self.request.author, name_of(&item.author))
    }

    fn matches_scope(&self, item: &WorkItem) -> bool {
        let allows = |scopes: &Option<Visibility>| {
            scopes
                .as_ref()
                .is_none_or(|scopes| scopes.allows(&item.scope_id, &item.path))
        };
        // A project's own Scope seldom holds work, and would otherwise stand in every list.
        let is_idle_project = item.path.is_empty() && item.standing() == Standing::NotStarted;
        allows(&self.selected)
            && allows(&self.request.visibility)
            && (self.request.include_archived || !item.archived)
            && (!is_idle_project || self.exact().is_some())
    }
}

/// As yet without what the catalog says of the Scope.
fn item(head: &Head) -> WorkItem {
    let details = standing_details(&head.progress);
    let (author, recorded_at) = match (
        head.progress.head.as_ref().and_then(|head| head.stamp.clone()),
        details.contract,
    ) {
        (Some(stamp), _) => (stamp.author, stamp.recorded_at),
        (None, Some(contract)) => (contract.author, contract.recorded_at),
        (None, None) => (None, None),
    };
    WorkItem {
        scope_id: head.mark.scope_id.clone(),
        standing: details.standing,
        since: details.since,
        waiting_on: details.waiting_on,
        reason: details.reason,
        revision: head.progress.head.as_ref().map(|head| head.revision),
        holder: details
            .holder
            .as_deref()
            .and_then(WorkEvent::answerer)
            .map(str::to_owned),
        outcome: details.outcome.and_then(|outcome| outcome.status),
        position: head.position(),
        author,
        recorded_at,
        ..Default::default()
    }
}
