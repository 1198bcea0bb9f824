//! What both the reflogs and the patch ids tell: that one commit stands for others.

use std::collections::HashSet;

use git2::Oid;

/// One commit takes the place of others.
pub struct Rewrite {
    pub commit: Oid,
    pub replaced: Vec<Oid>,
    /// It changes nothing that they did not.
    pub same_change: bool,
}

impl Rewrite {
    /// One with no new content.
    pub fn copy(commit: Oid, replaced: Vec<Oid>) -> Self {
        Self {
            commit,
            replaced,
            same_change: true,
        }
    }
}

/// The commits on either side of some rewrites.
pub fn involved(rewrites: &[Rewrite]) -> HashSet<Oid> {
    let sides = rewrites.iter().flat_map(|it| it.replaced.iter().chain([&it.commit]));
    sides.copied().collect()
}
