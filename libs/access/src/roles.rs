//! The one table of what each role may do.

use powercontext_proto::{Action, Role};

pub const ALL: [Role; 7] = [
    Role::Viewer,
    Role::Contributor,
    Role::Reviewer,
    Role::Delegator,
    Role::Admin,
    Role::ServerObserver,
    Role::ServerAdmin,
];

pub fn actions(role: Role) -> &'static [Action] {
    use Action::{Admin, Contribute, Delegate, Read, Review, ServerAdmin, ServerObserve};
    match role {
        Role::Unspecified => &[],
        Role::Viewer => &[Read],
        Role::Contributor => &[Read, Contribute],
        Role::Reviewer => &[Read, Review],
        Role::Delegator => &[Read, Delegate],
        Role::Admin => &[Read, Contribute, Review, Delegate, Admin],
        Role::ServerObserver => &[Read, ServerObserve],
        Role::ServerAdmin => &[Read, Contribute, Review, Delegate, Admin, ServerObserve, ServerAdmin],
    }
}

/// The role is granted on the server, and covers every Scope.
pub fn is_for_server(role: Role) -> bool {
    matches!(role, Role::ServerObserver | Role::ServerAdmin)
}

/// The least role that allows an action.
pub fn least_for(action: Action) -> Role {
    let allowing = ALL.into_iter().filter(|role| actions(*role).contains(&action));
    allowing
        .min_by_key(|role| actions(*role).len())
        .unwrap_or(Role::ServerAdmin)
}
