//! A clone's branches, and which of them is the default one.

use std::collections::{BTreeMap, HashMap};

use git2::{Oid, Repository};

const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

pub struct Branches {
    /// The tips of the remote-tracking branches.
    pub pushed: Vec<Oid>,
    /// The tips of the local branches, and the worktrees' HEADs.
    pub local: Vec<Oid>,
    /// A branch at each tip, without the name of its remote.
    pub names: HashMap<Oid, String>,
    pub default: Option<DefaultBranch>,
}

pub struct DefaultBranch {
    pub name: String,
    /// What has shipped: the remote's branch if there is one, and else the local one.
    pub tip: Oid,
    pub is_pushed: bool,
    pub local_tip: Option<Oid>,
}

/// The branches under a prefix, by the rest of their names. Symbolic ones are left out.
fn under(repository: &Repository, prefix: &str) -> Result<BTreeMap<String, Oid>, git2::Error> {
    // Git passes over a reference that it cannot read, too.
    let references = repository.references_glob(&format!("{prefix}*"))?.flatten();
    let named = references.filter_map(|reference| {
        let name = String::from_utf8_lossy(&reference.name_bytes()[prefix.len()..]);
        Some((name.into_owned(), reference.target()?))
    });
    Ok(named.collect())
}

fn distinct(ids: impl Iterator<Item = Oid>) -> Vec<Oid> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort();
    ids.dedup();
    ids
}

impl Branches {
    /// `last_default` is the name that the last scan settled on.
    pub fn read(repository: &Repository, heads: &[Oid], last_default: Option<&str>) -> Result<Self, git2::Error> {
        let local = under(repository, "refs/heads/")?;
        let remote = under(repository, "refs/remotes/")?;
        let mut names = HashMap::new();
        for (name, tip) in &remote {
            let (_, branch) = name.split_once('/').unwrap_or(("", name));
            names.insert(*tip, branch.to_owned());
        }
        names.extend(local.iter().map(|(name, tip)| (*tip, name.clone())));
        Ok(Self {
            pushed: distinct(remote.values().copied()),
            local: distinct(local.values().chain(heads).copied()),
            names,
            default: default_branch(repository, &local, &remote, last_default),
        })
    }

    pub fn all(&self) -> Vec<Oid> {
        [&self.pushed[..], &self.local].concat()
    }

    pub fn default_tips(&self) -> Vec<Oid> {
        let tips = self.default.iter().flat_map(|it| [Some(it.tip), it.local_tip]);
        distinct(tips.flatten())
    }
}

/// The branch that the remote's HEAD names; else one with a usual name; else the one that was checked out at first.
fn default_branch(
    repository: &Repository,
    local: &BTreeMap<String, Oid>,
    remote: &BTreeMap<String, Oid>,
    last_default: Option<&str>,
) -> Option<DefaultBranch> {
    let remotes = || remote.keys().filter_map(|name| Some(name.split_once('/')?.0));
    let origin = remotes().find(|name| *name == "origin").or_else(|| remotes().next());
    let points_to = |reference: &str, prefix: &str| {
        let reference = repository.find_reference(reference).ok()?;
        let target = reference.symbolic_target_bytes()?.strip_prefix(prefix.as_bytes())?;
        Some(String::from_utf8_lossy(target).into_owned())
    };
    let remote_head = origin.and_then(|origin| {
        let prefix = format!("refs/remotes/{origin}/");
        points_to(&format!("{prefix}HEAD"), &prefix)
    });
    let checked_out = points_to("HEAD", "refs/heads/");
    let bare_head = if repository.is_bare() {
        checked_out.as_deref()
    } else {
        None
    };
    let configured = (repository.config()).and_then(|config| config.get_string("init.defaultBranch"));

    let mut names = Vec::from_iter(remote_head.as_deref().or(bare_head));
    names.extend(USUAL_DEFAULTS);
    names.extend(configured.as_deref().ok());
    names.extend(last_default);
    names.extend(checked_out.as_deref());
    names.into_iter().find_map(|name| {
        let pushed_tip = origin.and_then(|origin| remote.get(&format!("{origin}/{name}")).copied());
        let local_tip = local.get(name).copied();
        Some(DefaultBranch {
            name: name.into(),
            tip: pushed_tip.or(local_tip)?,
            is_pushed: pushed_tip.is_some(),
            local_tip,
        })
    })
}
