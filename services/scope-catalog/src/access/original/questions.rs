//! What a caller may ask: who they are, what they may do and where, which roles there are, and what the log holds.

use powercontext_access::{OPERATOR, roles, scope_of};
use powercontext_model::{Code, Result, request};
use powercontext_proto::{
    AccessAuditPage, AccessCapabilities, AccessDecision, AccessDecisions, AccessMatch, AccessPrincipal, AccessProfile,
    AccessResourcePage, AccessResult, AccessRole, AccessRoles, AccessTimeRange, Action, AuditEvent, AuditKind,
    CheckAccessRequest, Empty, ListAccessAuditRequest, ListAccessResourcesRequest, ListAccessRolesRequest,
    PrincipalType, ResourceType, Role,
};

use super::shapes::{self, Directory};
use crate::{
    Service,
    access::{
        audit::{self, Order},
        store::callers_rights,
    },
};

fn check_fit(action: Action, resource_type: ResourceType) -> Result<()> {
    let is_for_server = matches!(action, Action::ServerObserve | Action::ServerAdmin);
    if is_for_server != (resource_type == ResourceType::Server) {
        return Err(Code::InvalidAccessRequest.at("action", "does not apply to that type of resource"));
    }
    Ok(())
}

fn refuse_family(family: &Option<String>) -> Result<()> {
    match family {
        Some(_) => Err(Code::InvalidAccessRequest.at("family", "must be null: single Artifacts are not shared")),
        None => Ok(()),
    }
}

pub async fn me(service: &Service, _: Empty) -> Result<AccessProfile> {
    let name = request::principal();
    let names = name.as_deref().into_iter().collect();
    let directory = Directory::of(&mut service.db.read().await?, names).await?;
    Ok(AccessProfile {
        principal: Some(directory.principal(name)),
        mode: AccessProfile::MODE.into(),
        resource_kinds: vec![ResourceType::Server.into(), ResourceType::Scope.into()],
        provider_capabilities: Some(AccessCapabilities {
            safe_resource_filtering: true,
            multi_requirement_check: true,
            relationship_management: true,
            group_subjects: false,
            multi_principal: true,
            max_direct_resource_keys: 10_000,
        }),
        artifact_families: Vec::new(),
    })
}

pub async fn check(service: &Service, request: CheckAccessRequest) -> Result<AccessDecisions> {
    let now = service.clock.now();
    let mut connection = service.db.read().await?;
    let rights = callers_rights(&mut connection, now).await?;
    let tree = service.tree(&mut connection).await?;
    let mut decisions = Vec::new();
    for requirement in &request.requirements {
        let action = requirement.action();
        let allowed = match scope_of("requirements.resource", &requirement.resource)? {
            Some(scope_id) => {
                check_fit(action, ResourceType::Scope)?;
                let node = tree.find(scope_id);
                node.is_some_and(|node| rights.allows(action, tree.lineage_ids(node), now))
            }
            None => {
                check_fit(action, ResourceType::Server)?;
                rights.allows_everywhere(action, now)
            }
        };
        decisions.push(AccessDecision {
            allowed,
            reason_code: if allowed { "role-binding" } else { "no-matching-binding" }.into(),
        });
    }
    let allowed = match request.r#match() {
        AccessMatch::Any => decisions.iter().any(|decision| decision.allowed),
        _ => decisions.iter().all(|decision| decision.allowed),
    };
    Ok(AccessDecisions { allowed, decisions })
}

pub async fn resources(service: &Service, mut request: ListAccessResourcesRequest) -> Result<AccessResourcePage> {
    refuse_family(&request.family)?;
    check_fit(request.action(), request.resource_type())?;
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = shapes::page(format!("{request:?}"), limit, cursor.as_deref())?;
    let now = service.clock.now();
    let mut connection = service.db.for_reports().read().await?;
    let reach = callers_rights(&mut connection, now).await?.reach(request.action(), now);
    if request.resource_type() == ResourceType::Server {
        let items = match reach {
            Some(_) => Vec::new(),
            None => vec![shapes::resource(None)],
        };
        return Ok(AccessResourcePage {
            total: items.len() as i64,
            items,
            next_cursor: None,
        });
    }
    let tree = service.tree(&mut connection).await?;
    let nodes = tree.visible_nodes(reach.as_ref());
    let scope_ids = nodes.iter().map(|node| node.scope.scope_id.as_str());
    let mut scope_ids: Vec<_> = scope_ids.filter(|id| *id > page.after_text()).collect();
    let next_cursor = page.finish(&mut scope_ids, |id| *id);
    Ok(AccessResourcePage {
        items: scope_ids.iter().map(|&id| shapes::resource(Some(id.into()))).collect(),
        total: nodes.len() as i64,
        next_cursor,
    })
}

pub async fn list_roles(_: &Service, request: ListAccessRolesRequest) -> Result<AccessRoles> {
    refuse_family(&request.family)?;
    let describe = |role: Role| {
        let resource_type = if roles::is_for_server(role) {
            ResourceType::Server
        } else {
            ResourceType::Scope
        };
        AccessRole {
            role: role.into(),
            resource_type: resource_type.into(),
            cardinality: AccessRole::CARDINALITY.into(),
            actions: roles::actions(role).iter().map(|&action| action.into()).collect(),
            artifact_families: Vec::new(),
            assignable_subject_types: vec![PrincipalType::Service.into(), PrincipalType::User.into()],
            system_managed: false,
        }
    };
    let mut items = Vec::from(roles::ALL.map(describe));
    items.retain(|role| request.resource_type.is_none_or(|wanted| wanted == role.resource_type));
    Ok(AccessRoles { items })
}

pub async fn list_audit(service: &Service, mut request: ListAccessAuditRequest) -> Result<AccessAuditPage> {
    let (limit, cursor) = (request.limit.take(), request.cursor.take());
    let page = shapes::page(format!("{request:?}"), limit, cursor.as_deref())?;
    let scope_id = scope_of("resource", &request.resource)?;
    let is_wanted = |event: &AuditEvent| {
        let result = match event.kind() {
            AuditKind::Refused => AccessResult::Denied,
            _ => AccessResult::Allowed,
        };
        let actor = event.actor.as_deref().unwrap_or(OPERATOR);
        let concerns = |subject: &AccessPrincipal| subject.id == actor || subject.id == event.name();
        let is_within = |range: &AccessTimeRange| (range.start..range.end).contains(&event.occurred_at);
        scope_id.is_none_or(|wanted| wanted == event.scope_id())
            && request.action.is_none_or(|wanted| wanted == event.action)
            && (request.result.is_none() || request.result() == result)
            && request.subject.as_ref().is_none_or(concerns)
            && request.time_range.as_ref().is_none_or(is_within)
    };
    let mut connection = service.db.for_reports().read().await?;
    let (events, next_cursor) = audit::read_page(&mut connection, &page, Order::OldestFirst, is_wanted).await?;
    let names = events.iter().flat_map(|event| [event.actor(), event.name()]).collect();
    let directory = Directory::of(&mut connection, names).await?;
    Ok(AccessAuditPage {
        items: events.into_iter().map(|event| directory.event(event)).collect(),
        next_cursor,
    })
}
