//! A caller whose host has fixed its Scope, with the header `X-PowerContext-Scope`. It keeps an agent from writing to the
//! wrong Scope by mistake. It is no permission: whoever sets the header can leave it out.

use powercontext_model::{Code, Result};
use powercontext_proto::{PublishArtifactRequest, ScopeSelection};

use crate::Gateway;

pub const HEADER: &str = "x-powercontext-scope";

/// Applies one of the table's kinds of access to a request.
macro_rules! admit {
    // The same for everyone.
    (open, $request:ident, $bound:expr, $format:expr) => {};
    // Reads any Scope; the bound one unless it names another.
    (read, $request:ident, $bound:expr, $format:expr) => {
        $bound.fill(&mut $request.scope_id)
    };
    // Writes to the bound Scope alone.
    (own, $request:ident, $bound:expr, $format:expr) => {
        $bound.own("scope_id", &mut $request.scope_id)?
    };
    (child, $request:ident, $bound:expr, $format:expr) => {
        $bound.child(&mut $request.parent_scope_id)?
    };
    (publish, $request:ident, $bound:expr, $format:expr) => {
        $bound.publish(&mut $request)?
    };
    // Refused to a bound caller.
    (host, $request:ident, $bound:expr, $format:expr) => {
        $bound.refuse()?
    };
    (document, $request:ident, $bound:expr, $format:expr) => {
        $request.format.get_or_insert_with(|| $format.into())
    };
    // Covers the bound Scope's subtree unless it selects otherwise.
    (report, $request:ident, $bound:expr, $format:expr) => {
        admit!(document, $request, $bound, $format);
        if $request.selection.is_none() && $request.exact_selection.is_none() {
            $request.selection = $bound.subtree();
        }
    };
}
pub(crate) use admit;

pub struct Bound {
    scope_id: Option<String>,
    cross_tree_publication: bool,
}

impl Bound {
    pub fn new(gateway: &Gateway, scope_id: Option<String>) -> Self {
        Self {
            scope_id,
            cross_tree_publication: gateway.settings.cross_tree_publication,
        }
    }

    pub fn fill(&self, named: &mut String) {
        if let Some(own) = self.scope_id.as_ref().filter(|_| named.is_empty()) {
            named.clone_from(own);
        }
    }

    pub fn own(&self, field: &str, named: &mut String) -> Result<()> {
        self.fill(named);
        match self.scope_id.as_ref().is_none_or(|own| own == named) {
            true => Ok(()),
            false => Err(Code::Forbidden.at(field, "must be the Scope that this caller is bound to")),
        }
    }

    pub fn child(&self, parent: &mut Option<String>) -> Result<()> {
        self.scope_id
            .as_ref()
            .map_or(Ok(()), |_| self.own("parent_scope_id", parent.get_or_insert_default()))
    }

    pub fn publish(&self, request: &mut PublishArtifactRequest) -> Result<()> {
        request.same_tree_only |= self.scope_id.is_some() && !self.cross_tree_publication;
        request
            .source
            .as_mut()
            .map_or(Ok(()), |source| self.own("source.scope_id", &mut source.scope_id))
    }

    pub fn refuse(&self) -> Result<()> {
        self.scope_id.as_ref().map_or(Ok(()), |_| {
            Err(Code::Forbidden.error("A caller that is bound to a Scope cannot do this."))
        })
    }

    pub fn subtree(&self) -> Option<ScopeSelection> {
        self.scope_id.as_deref().map(ScopeSelection::subtree)
    }
}

pub fn of(headers: &http::HeaderMap) -> Option<String> {
    headers
        .get(HEADER)
        .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}
