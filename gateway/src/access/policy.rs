//! A copy of the catalog's users, grants and links between Scopes, and the questions that it answers. No I/O.

use std::{
    collections::{HashMap, HashSet},
    iter,
};

use bytes::Bytes;
use powercontext_access::Rights;
use powercontext_model::{clock::SECOND, text::name_key};
use powercontext_proto::{Action, PolicyChanges, PolicyPosition, ScopeLinks, User, Visibility};

/// How long callers go on while the catalog cannot be read.
const GRACE: i64 = 15 * 60 * SECOND;

#[derive(Default)]
pub struct Policy {
    pub position: PolicyPosition,
    /// When the catalog last confirmed this copy.
    confirmed_at: Option<i64>,
    /// By [`name_key`].
    users: HashMap<String, User>,
    /// The key in `users` for each token's hash.
    tokens: HashMap<Bytes, String>,
    rights: HashMap<String, Rights>,
    scopes: HashMap<String, ScopeLinks>,
}

/// How much of the tree an action must be allowed in.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Server,
    Scope(&'a str),
    /// The Scope, and everything that is or will be beneath it.
    Subtree(&'a str),
}

impl<'a> Place<'a> {
    pub fn scope_id(self) -> Option<&'a str> {
        match self {
            Self::Server => None,
            Self::Scope(scope_id) | Self::Subtree(scope_id) => Some(scope_id),
        }
    }
}

impl Policy {
    pub fn apply(&mut self, changes: PolicyChanges, now: i64) {
        if changes.whole {
            *self = Self::default();
        }
        for user in changes.users {
            let key = name_key(&user.name);
            if let Some(old) = self.users.get(&key) {
                self.tokens.remove(&old.token_hash);
            }
            if user.has_token {
                self.tokens.insert(user.token_hash.clone(), key.clone());
            }
            self.users.insert(key, user);
        }
        for grant in &changes.grants {
            self.rights.entry(grant.name.clone()).or_default().put(grant);
        }
        for links in changes.scopes {
            self.scopes.insert(links.scope_id.clone(), links);
        }
        if let Some(position) = changes.position {
            self.position = position;
        }
        self.confirmed_at = Some(now);
    }

    /// `None` if the copy was never read, or is too old to be trusted.
    pub fn at(&self, now: i64) -> Option<Current<'_>> {
        let is_trusted = self.confirmed_at.is_some_and(|confirmed| now - confirmed <= GRACE);
        is_trusted.then_some(Current { policy: self, now })
    }
}

/// The policy at one moment, at which some tokens and grants have expired.
#[derive(Clone, Copy)]
pub struct Current<'a> {
    policy: &'a Policy,
    now: i64,
}

impl<'a> Current<'a> {
    pub fn token_owner(self, hash: &[u8]) -> Option<String> {
        let user = self.policy.users.get(self.policy.tokens.get(hash)?)?;
        let is_live = user.expires_at.is_none_or(|end| self.now < end);
        is_live.then(|| user.name.clone())
    }

    /// The user's own spelling of a name that may be typed in any letter case. Revoked users have one too.
    pub fn spelling(self, name: &str) -> Option<&'a str> {
        Some(&self.policy.users.get(&name_key(name))?.name)
    }

    pub fn is_active(self, name: &str) -> bool {
        let user = self.policy.users.get(&name_key(name));
        user.is_some_and(|user| user.name == name && user.revoked_at.is_none())
    }

    pub fn has_scope(self, scope_id: &str) -> bool {
        self.policy.scopes.contains_key(scope_id)
    }

    /// A Scope's id, its parent's, and so on to the top. It is empty for a Scope that does not exist.
    pub fn lineage(self, scope_id: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let scopes = &self.policy.scopes;
        let parent = |links: &&ScopeLinks| scopes.get(links.parent_scope_id.as_ref()?);
        iter::successors(scopes.get(scope_id), parent).map(|links| links.scope_id.as_str())
    }

    pub fn references(self, scope_id: &str) -> &'a [String] {
        let links = self.policy.scopes.get(scope_id);
        links.map_or(&[], |links| &links.context_references)
    }

    pub fn allows(self, name: &str, action: Action, place: Place) -> bool {
        let Some(rights) = self.policy.rights.get(name) else {
            return false;
        };
        rights.allows_everywhere(action, self.now)
            || match place {
                Place::Server => false,
                Place::Scope(scope_id) => rights.allows(action, self.lineage(scope_id), self.now),
                Place::Subtree(scope_id) => rights.allows_beneath(action, self.lineage(scope_id), self.now),
            }
    }

    /// What a principal may read, or `None` if they may read everything.
    pub fn readable_by(self, name: &str) -> Option<Visibility> {
        match self.policy.rights.get(name) {
            Some(rights) => rights.reach(Action::Read, self.now),
            None => Some(Visibility::default()),
        }
    }

    /// What a caller that is bound to a Scope may read: its subtree and its references.
    pub fn readable_from(self, bound: &str) -> Visibility {
        Visibility {
            subtrees: vec![bound.into()],
            scope_ids: self.references(bound).to_vec(),
        }
    }

    pub fn is_readable_from(self, bound: &str, scope_id: &str) -> bool {
        self.lineage(scope_id).any(|id| id == bound) || self.references(bound).iter().any(|id| id == scope_id)
    }

    /// The Scopes that both show.
    pub fn overlap(self, first: &Visibility, second: &Visibility) -> Visibility {
        let mut both = Visibility::default();
        for (own, other) in [(first, second), (second, first)] {
            let roots: HashSet<_> = other.subtrees.iter().map(String::as_str).collect();
            let is_beneath = |scope_id: &str| self.lineage(scope_id).any(|id| roots.contains(id));
            let subtrees = own.subtrees.iter().filter(|id| is_beneath(id));
            both.subtrees.extend(subtrees.cloned());
            let alone = own.scope_ids.iter();
            both.scope_ids.extend(
                alone
                    .filter(|id| is_beneath(id) || other.scope_ids.contains(id))
                    .cloned(),
            );
        }
        both
    }
}

#[cfg(test)]
mod tests {
    use powercontext_proto::{Grant, Role};

    use super::*;

    fn links(scope_id: &str, parent: Option<&str>) -> ScopeLinks {
        ScopeLinks {
            scope_id: scope_id.into(),
            parent_scope_id: parent.map(str::to_owned),
            context_references: Vec::new(),
        }
    }

    /// A member contributes to `project`, which holds `feature`.
    fn policy() -> Policy {
        let grant = Grant {
            name: "member".into(),
            role: Role::Contributor.into(),
            scope_id: Some("project".into()),
            subtree: true,
            ..Default::default()
        };
        let changes = PolicyChanges {
            grants: vec![grant],
            scopes: vec![
                links("project", None),
                links("feature", Some("project")),
                links("other", None),
            ],
            ..Default::default()
        };
        let mut policy = Policy::default();
        policy.apply(changes, 0);
        policy
    }

    fn may_write_feature(policy: &Policy, now: i64) -> Option<bool> {
        Some(
            policy
                .at(now)?
                .allows("member", Action::Contribute, Place::Scope("feature")),
        )
    }

    #[test]
    fn a_copy_is_trusted_for_fifteen_minutes_after_the_catalog_last_confirmed_it() {
        let minute = 60 * SECOND;
        let mut policy = policy();
        assert_eq!(may_write_feature(&policy, 15 * minute), Some(true));
        assert_eq!(may_write_feature(&policy, 15 * minute + 1), None);
        policy.apply(PolicyChanges::default(), 20 * minute);
        assert_eq!(may_write_feature(&policy, 35 * minute), Some(true));
    }

    #[test]
    fn a_scope_that_moves_away_takes_no_grant_with_it() {
        let mut policy = policy();
        let moved = PolicyChanges {
            scopes: vec![links("feature", Some("other"))],
            ..Default::default()
        };
        policy.apply(moved, 0);
        assert_eq!(may_write_feature(&policy, 0), Some(false));
    }

    #[test]
    fn a_restore_drops_what_the_catalog_no_longer_has() {
        let mut policy = policy();
        let restored = PolicyChanges {
            whole: true,
            ..Default::default()
        };
        policy.apply(restored, 0);
        assert_eq!(may_write_feature(&policy, 0), Some(false));
    }

    #[test]
    fn a_bound_principal_sees_only_what_both_limits_show() {
        let policy = policy();
        let current = policy.at(0).unwrap();
        let granted = current.readable_by("member").unwrap();
        let within = current.overlap(&granted, &current.readable_from("feature"));
        assert_eq!(within.subtrees, ["feature"]);
        assert_eq!(
            current.overlap(&granted, &current.readable_from("other")),
            Visibility::default()
        );
    }
}
