use powercontext_proto::{
    AccessAuditPage, AccessBinding, AccessBindingPage, AccessDecisions, AccessProfile, AccessResourcePage, AccessRoles,
    AddGrantRequest, AddUserRequest, AddedUser, AttachWorkspaceRequest, AuditEventPage, Catalog, CatalogChanges,
    CatalogPeriod, CatalogRevisions, CheckAccessRequest, ClearBindingRequest, ClearedBinding, CloseProjectRequest,
    CreateAccessBindingRequest, CreateScopeRequest, DescribeScopesRequest, DetachWorkspaceRequest,
    DetectWorkspaceRequest, Empty, ExportParcelRequest, FindScopesRequest, FoundScopes, GetGrantRequest,
    GetScopeRequest, GetWorkspaceRequest, Grant, Grants, Identity, ImportCatalogRequest, ImportParcelRequest,
    ImportedCatalog, JoinStoreRequest, JoinedStore, ListAccessAuditRequest, ListAccessBindingsRequest,
    ListAccessResourcesRequest, ListAccessRolesRequest, ListAuditEventsRequest, ListCatalogChangesRequest,
    ListProfilesRequest, ListScopesRequest, ListUsersRequest, Parcel, PolicyChanges, PolicyPosition, ProfilePage,
    ProjectMove, ReadCatalogRevisionsRequest, RecordRefusalRequest, RedactRequest, Redacted,
    ReplaceAccessBindingRequest, ReplacedAccessBinding, ResolveBindingRequest, ResolveCatalogRequest,
    ResolvePeriodRequest, ResolveSelectionRequest, RevokeAccessBindingRequest, RevokeGrantRequest, RevokeUserRequest,
    Scope, ScopeBinding, ScopePage, ScopeProfile, ServerId, UpdateProfileRequest, UpdateScopeRequest, User, UserPage,
    UserRequest, WorkspaceBinding, WorkspaceDetection,
    scope_catalog_server::{ScopeCatalog, ScopeCatalogServer},
};

use crate::{
    Service,
    access::{
        audit, grants,
        original::{questions, role_bindings},
        policy,
        references::hide_closed,
        users,
    },
    bindings, find, history, import, members, moving, profiles, redaction, scopes, selection, workspaces,
};

powercontext_rpc::rpc!(ScopeCatalog, ScopeCatalogServer for Service {
    create_scope(CreateScopeRequest) -> Scope = scopes::create, then hide_closed;
    get_scope(GetScopeRequest) -> Scope = scopes::get, then hide_closed;
    update_scope(UpdateScopeRequest) -> Scope = scopes::update, then hide_closed;
    list_scopes(ListScopesRequest) -> ScopePage = scopes::list, then hide_closed;
    find_scopes(FindScopesRequest) -> FoundScopes = find::find, then hide_closed;
    get_default_scope(Empty) -> Scope = bindings::get_default, then hide_closed;
    set_default_scope(GetScopeRequest) -> Scope = bindings::set_default, then hide_closed;
    set_scope_binding(ScopeBinding) -> ScopeBinding = bindings::set;
    resolve_scope_binding(ResolveBindingRequest) -> Scope = bindings::resolve, then hide_closed;
    clear_scope_binding(ClearBindingRequest) -> ClearedBinding = bindings::clear;
    resolve_scope_selection(ResolveSelectionRequest) -> ScopePage = selection::scopes, then hide_closed;
    resolve_catalog(ResolveCatalogRequest) -> Catalog = selection::catalog, then hide_closed;
    resolve_catalog_period(ResolvePeriodRequest) -> CatalogPeriod = history::period, then hide_closed;
    read_catalog_revisions(ReadCatalogRevisionsRequest) -> CatalogRevisions = selection::revisions, then hide_closed;
    get_identity(Empty) -> Identity = users::identity;
    add_user(AddUserRequest) -> AddedUser = users::add;
    list_users(ListUsersRequest) -> UserPage = users::list;
    revoke_user(RevokeUserRequest) -> User = users::revoke;
    register_user(UserRequest) -> Empty = users::register;
    add_grant(AddGrantRequest) -> Grant = grants::add;
    revoke_grant(RevokeGrantRequest) -> Grants = grants::revoke;
    list_grants(GetScopeRequest) -> Grants = grants::list;
    get_grant(GetGrantRequest) -> Grant = grants::get;
    list_audit_events(ListAuditEventsRequest) -> AuditEventPage = audit::list;
    record_refusal(RecordRefusalRequest) -> Empty = audit::record_refusal;
    read_policy_changes(PolicyPosition) -> PolicyChanges = policy::changes;
    get_access_principal(Empty) -> AccessProfile = questions::me;
    check_access(CheckAccessRequest) -> AccessDecisions = questions::check;
    list_access_resources(ListAccessResourcesRequest) -> AccessResourcePage = questions::resources;
    list_access_roles(ListAccessRolesRequest) -> AccessRoles = questions::list_roles;
    list_access_audit(ListAccessAuditRequest) -> AccessAuditPage = questions::list_audit;
    list_access_bindings(ListAccessBindingsRequest) -> AccessBindingPage = role_bindings::list;
    create_access_binding(CreateAccessBindingRequest) -> AccessBinding = role_bindings::create;
    revoke_access_binding(RevokeAccessBindingRequest) -> AccessBinding = role_bindings::revoke;
    replace_access_binding(ReplaceAccessBindingRequest) -> ReplacedAccessBinding = role_bindings::replace;
    get_scope_profile(GetScopeRequest) -> ScopeProfile = profiles::get;
    update_scope_profile(UpdateProfileRequest) -> ScopeProfile = profiles::update;
    list_scope_profiles(ListProfilesRequest) -> ProfilePage = profiles::list;
    detect_handoff_report_workspace(DetectWorkspaceRequest) -> WorkspaceDetection = workspaces::detect;
    get_handoff_report_workspace(GetWorkspaceRequest) -> WorkspaceBinding = workspaces::get;
    attach_handoff_report_workspace(AttachWorkspaceRequest) -> WorkspaceBinding = workspaces::attach;
    detach_handoff_report_workspace(DetachWorkspaceRequest) -> WorkspaceBinding = workspaces::detach;
    get_server_id(Empty) -> ServerId = scopes::server_id;
    join_store(JoinStoreRequest) -> JoinedStore = members::join;
    describe_scopes(DescribeScopesRequest) -> Catalog = selection::describe;
    list_catalog_changes(ListCatalogChangesRequest) -> CatalogChanges = selection::changes;
    redact_catalog(RedactRequest) -> Redacted = redaction::redact;
    import_catalog(ImportCatalogRequest) -> ImportedCatalog = import::catalog;
    export_project_catalog(ExportParcelRequest) -> Parcel = moving::export::catalog;
    import_project_catalog(ImportParcelRequest) -> Empty = moving::import::catalog;
    close_project_catalog(CloseProjectRequest) -> Empty = moving::close;
    get_project_move(GetScopeRequest) -> ProjectMove = moving::get;
    finish_project_move(GetScopeRequest) -> Empty = moving::finish;
});
