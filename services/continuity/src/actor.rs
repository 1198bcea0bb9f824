//! Who takes a step. One person's two agents share a name, so an actor is a name together with a session.

use powercontext_model::{request, text::name_key};
use powercontext_proto::{Author, HandoffStamp, WorkEvent};

#[derive(Clone, Default)]
pub struct Actor {
    pub author: Option<Author>,
    pub session: Option<String>,
}

pub fn same_name(a: Option<&str>, b: Option<&str>) -> bool {
    a.map(name_key) == b.map(name_key)
}

pub fn name_of(author: &Option<Author>) -> Option<&str> {
    author.as_ref().map(|author| author.name.as_str())
}

impl Actor {
    /// The caller of this request: its token's principal if it has one, else whoever it says that it is.
    pub fn new(claimed: Option<Author>, session: Option<String>) -> Self {
        let author = match request::principal() {
            Some(name) => Some(Author {
                name,
                agent: claimed.and_then(|claimed| claimed.agent),
                verified: true,
            }),
            None => claimed.map(|claimed| Author {
                verified: false,
                ..claimed
            }),
        };
        Self { author, session }
    }

    /// The caller of an operation that takes no session.
    pub fn named(claimed: Option<Author>) -> Self {
        Self::new(claimed, None)
    }

    pub fn name(&self) -> Option<&str> {
        name_of(&self.author)
    }

    pub fn is(&self, name: Option<&str>, session: Option<&str>) -> bool {
        // 0.1.0 kept a sender's workspace and no name.
        let is_known_by_session_alone = name.is_none() && session.is_some();
        self.session.as_deref() == session && (is_known_by_session_alone || same_name(self.name(), name))
    }

    pub fn made(&self, event: &WorkEvent) -> bool {
        // Anyone may have made a record of 0.1.0.
        event.recorded_at.is_some() && self.is(name_of(&event.author), event.session.as_deref())
    }

    pub fn sent(&self, stamp: &HandoffStamp) -> bool {
        self.is(name_of(&stamp.author), stamp.session.as_deref())
    }
}
