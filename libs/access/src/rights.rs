//! What one principal's grants add up to.

use std::collections::HashMap;

use powercontext_proto::{Action, Grant, Role, Visibility};

use crate::roles;

/// The grant is neither revoked nor expired.
pub fn is_active(grant: &Grant, now: i64) -> bool {
    grant.revoked_at.is_none() && grant.expires_at.is_none_or(|end| now < end)
}

/// One principal's grants. A check costs one lookup for each level above the Scope, however many grants there are.
#[derive(Default)]
pub struct Rights {
    on_server: Vec<Held>,
    on_scopes: HashMap<String, Vec<Held>>,
}

struct Held {
    grant_id: String,
    role: Role,
    subtree: bool,
    expires_at: Option<i64>,
}

impl Held {
    fn allows(&self, action: Action, now: i64) -> bool {
        roles::actions(self.role).contains(&action) && self.expires_at.is_none_or(|end| now < end)
    }
}

impl Rights {
    /// Takes a grant as it is now, in place of what it was.
    pub fn put(&mut self, grant: &Grant) {
        let held = match &grant.scope_id {
            Some(scope_id) => self.on_scopes.entry(scope_id.clone()).or_default(),
            None => &mut self.on_server,
        };
        held.retain(|held| held.grant_id != grant.grant_id);
        if grant.revoked_at.is_none() {
            held.push(Held {
                grant_id: grant.grant_id.clone(),
                role: grant.role(),
                subtree: grant.subtree,
                expires_at: grant.expires_at,
            });
        }
    }

    /// Whether a role on the server allows the action, on the server itself and in every Scope.
    pub fn allows_everywhere(&self, action: Action, now: i64) -> bool {
        self.on_server.iter().any(|held| held.allows(action, now))
    }

    /// `lineage` is a Scope's id, then its parent's, and so on to the top.
    pub fn allows<'a>(&self, action: Action, lineage: impl IntoIterator<Item = &'a str>, now: i64) -> bool {
        let mut lineage = lineage.into_iter();
        let Some(scope_id) = lineage.next() else {
            return false;
        };
        self.on(scope_id).any(|held| held.allows(action, now)) || self.allows_beneath(action, lineage, now)
    }

    /// Whether the action is allowed in the first Scope of `lineage` and in everything beneath it.
    pub fn allows_beneath<'a>(&self, action: Action, lineage: impl IntoIterator<Item = &'a str>, now: i64) -> bool {
        let mut above = lineage.into_iter().flat_map(|scope_id| self.on(scope_id));
        self.allows_everywhere(action, now) || above.any(|held| held.subtree && held.allows(action, now))
    }

    /// The Scopes in which the action is allowed, or `None` if it is allowed in all.
    pub fn reach(&self, action: Action, now: i64) -> Option<Visibility> {
        if self.allows_everywhere(action, now) {
            return None;
        }
        let mut reach = Visibility::default();
        for (scope_id, held) in &self.on_scopes {
            let allowing = held.iter().filter(|held| held.allows(action, now));
            match allowing.map(|held| held.subtree).max() {
                Some(true) => reach.subtrees.push(scope_id.clone()),
                Some(false) => reach.scope_ids.push(scope_id.clone()),
                None => {}
            }
        }
        reach.subtrees.sort();
        reach.scope_ids.sort();
        Some(reach)
    }

    fn on<'a>(&'a self, scope_id: &str) -> impl Iterator<Item = &'a Held> + use<'a> {
        self.on_scopes.get(scope_id).into_iter().flatten()
    }
}

impl<'a> FromIterator<&'a Grant> for Rights {
    fn from_iter<I: IntoIterator<Item = &'a Grant>>(grants: I) -> Self {
        let mut rights = Self::default();
        for grant in grants {
            rights.put(grant);
        }
        rights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_project(role: Role) -> Grant {
        Grant {
            grant_id: "first".into(),
            role: role.into(),
            scope_id: Some("project".into()),
            ..Default::default()
        }
    }

    #[test]
    fn a_parent_gives_access_only_if_its_grant_says_so() {
        let mut grant = on_project(Role::Contributor);
        let alone = Rights::from_iter([&grant]);
        assert!(alone.allows(Action::Contribute, ["project"], 0));
        assert!(!alone.allows(Action::Read, ["feature", "project"], 0));
        assert!(!alone.allows_beneath(Action::Read, ["project"], 0));

        grant.subtree = true;
        let whole = Rights::from_iter([&grant]);
        assert!(whole.allows(Action::Contribute, ["feature", "project"], 0));
        assert!(!whole.allows(Action::Admin, ["feature", "project"], 0));
        assert!(!whole.allows(Action::Read, ["other"], 0));
    }

    #[test]
    fn a_grant_ends_when_it_expires_or_is_revoked() {
        let mut grant = on_project(Role::Viewer);
        grant.expires_at = Some(10);
        let mut rights = Rights::from_iter([&grant]);
        assert!(rights.allows(Action::Read, ["project"], 9));
        assert!(!rights.allows(Action::Read, ["project"], 10));
        assert_eq!(rights.reach(Action::Read, 10), Some(Visibility::default()));

        grant.revoked_at = Some(5);
        rights.put(&grant);
        assert!(!rights.allows(Action::Read, ["project"], 9));
    }
}
