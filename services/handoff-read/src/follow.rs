//! Following continuity's changes, so that catching up costs what is new and not what the store holds.
//!
//! No order spans Scopes: a write may become visible after one that began later. So each pass starts a little before
//! the last one did, and now and then a pass reads every head. A follower must therefore expect to see a head again.

use powercontext_db::{Row, sql};
use powercontext_model::{Result, clock::DAY};
use powercontext_proto::{ChangedHead, ChangedHeads, ListChangedHeadsRequest, Mark, ScopeIds};
use powercontext_rpc::call;

use crate::Service;

/// With no server, a command pays for the full pass, which takes a second for every 100,000 Scopes.
const FULL_PASS_INTERVAL: i64 = 30 * DAY;

/// Something that is derived from continuity's heads, and keeps its own place in their changes.
#[derive(Clone, Copy)]
pub struct Follower {
    pub name: &'static str,
    /// How long before the last pass the next one starts, in microseconds.
    pub overlap: i64,
    pub page_size: usize,
}

impl Follower {
    /// Whether it has yet to read the changes up to a time.
    pub async fn is_behind(self, service: &Service, time: i64) -> Result<bool> {
        let query = sql!(
            "SELECT resume_at FROM followers WHERE name = ? AND resume_at >= ?",
            self.name,
            time
        );
        Ok(!service.db.read().await?.exists(query).await?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// The heads that changed since the last pass, or the rest of a pass that was cut off.
    Recent,
    /// Every head. The follower should first drop what it holds of Scopes that continuity does not have.
    Full,
    /// The same, because what the follower holds came from another store, or from before a restore.
    Rebuild,
}

/// A row of `followers`.
#[derive(Clone, Default, PartialEq)]
struct Bookmark {
    continuity_id: String,
    resume_at: i64,
    full_pass_at: i64,
    anchor_scope_id: String,
    anchor_position: i64,
}

impl Bookmark {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            continuity_id: row.text("continuity_id")?,
            resume_at: row.int("resume_at")?,
            full_pass_at: row.int("full_pass_at")?,
            anchor_scope_id: row.text("anchor_scope_id")?,
            anchor_position: row.int("anchor_position")?,
        })
    }
}

/// One reading of the changes. It may be dropped after any page, and the next pass goes on from that page.
pub struct Pass<'a> {
    pub extent: Extent,
    service: &'a Service,
    follower: Follower,
    bookmark: Bookmark,
    /// Every write that began before this time was visible when the pass began.
    settled_at: i64,
    /// The page that was read last, and whether the follower has been given it.
    page: Vec<ChangedHead>,
    is_page_given: bool,
}

impl<'a> Pass<'a> {
    pub async fn begin(service: &'a Service, follower: Follower) -> Result<Self> {
        let query = sql!(
            "SELECT continuity_id, resume_at, full_pass_at, anchor_scope_id, anchor_position FROM followers
             WHERE name = ?",
            follower.name
        );
        let saved = service.db.read().await?.optional(query, Bookmark::read).await?;
        let resume_at = saved.as_ref().map_or(0, |saved| saved.resume_at);
        let mut first = read_page(service, follower, resume_at, "").await?;
        let extent = match &saved {
            None => Extent::Full,
            Some(saved) if saved.continuity_id != first.database_id => Extent::Rebuild,
            Some(saved) if is_ahead(service, saved).await? => Extent::Rebuild,
            // A clock that was set back also leaves changes behind the bookmark.
            Some(saved) if first.read_at < saved.resume_at => Extent::Full,
            Some(saved) if first.read_at - saved.full_pass_at >= FULL_PASS_INTERVAL => Extent::Full,
            Some(_) => Extent::Recent,
        };
        if extent != Extent::Recent && resume_at > 0 {
            first = read_page(service, follower, 0, "").await?;
        }
        let bookmark = match saved {
            Some(saved) if extent == Extent::Recent => saved,
            _ => Bookmark {
                continuity_id: first.database_id,
                full_pass_at: first.read_at,
                ..Default::default()
            },
        };
        Ok(Self {
            extent,
            service,
            follower,
            bookmark,
            settled_at: first.read_at - follower.overlap,
            page: first.heads,
            is_page_given: false,
        })
    }

    /// The next heads, or `None` at the end. Asking says that the follower has stored what it needs of the last page.
    pub async fn next_page(&mut self) -> Result<Option<&[ChangedHead]>> {
        if self.is_page_given {
            self.move_anchor();
            let last = self.page.get(self.follower.page_size - 1).cloned();
            self.page = Vec::new();
            if let Some(ChangedHead {
                mark: Some(mark),
                changed_at,
                ..
            }) = last
            {
                self.save(changed_at.min(self.settled_at)).await?;
                self.page = read_page(self.service, self.follower, changed_at, &mark.scope_id)
                    .await?
                    .heads;
            }
        }
        if self.page.is_empty() {
            // With no news, the old bookmark serves as well as a new one, and a write is saved.
            if self.is_page_given || self.extent != Extent::Recent {
                self.save(self.settled_at).await?;
            }
            return Ok(None);
        }
        self.is_page_given = true;
        Ok(Some(&self.page))
    }

    fn move_anchor(&mut self) {
        let marks = self.page.iter().filter_map(|head| head.mark.as_ref());
        if let Some(mark) = marks.rev().find(|mark| position(mark) > 0) {
            self.bookmark.anchor_scope_id = mark.scope_id.clone();
            self.bookmark.anchor_position = position(mark);
        }
    }

    async fn save(&self, resume_at: i64) -> Result<()> {
        let save = sql!(
            "REPLACE INTO followers (name, continuity_id, resume_at, full_pass_at, anchor_scope_id, anchor_position)
             VALUES (?, ?, ?, ?, ?, ?)",
            self.follower.name,
            &self.bookmark.continuity_id,
            resume_at,
            self.bookmark.full_pass_at,
            &self.bookmark.anchor_scope_id,
            self.bookmark.anchor_position
        );
        let mut transaction = self.service.db.write().await?;
        transaction.execute(save).await?;
        transaction.commit().await
    }
}

/// How many steps a Scope has seen.
fn position(mark: &Mark) -> i64 {
    mark.revision + mark.work_record_count
}

async fn read_page(service: &Service, follower: Follower, changed_at: i64, after: &str) -> Result<ChangedHeads> {
    let request = ListChangedHeadsRequest {
        changed_at,
        after_scope_id: after.into(),
        limit: follower.page_size as i64,
    };
    service
        .guarded(call!(service.continuity, list_changed_heads(request)))
        .await
}

/// Whether the follower has seen a step that continuity no longer has.
async fn is_ahead(service: &Service, bookmark: &Bookmark) -> Result<bool> {
    if bookmark.anchor_position == 0 {
        return Ok(false);
    }
    let request = ScopeIds {
        scope_ids: vec![bookmark.anchor_scope_id.clone()],
    };
    let found = service.guarded(call!(service.continuity, read_marks(request))).await?;
    Ok(found.marks.first().map_or(0, position) < bookmark.anchor_position)
}
