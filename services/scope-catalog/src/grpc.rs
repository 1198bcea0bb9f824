use powercontext_proto::{scope_catalog_server::*, *};

use crate::{Service, bindings, import, members, profiles, scopes, selection, workspaces};

powercontext_rpc::rpc!(ScopeCatalog, ScopeCatalogServer for Service {
    create_scope(CreateScopeRequest) -> Scope = scopes::create;
    get_scope(GetScopeRequest) -> Scope = scopes::get;
    update_scope(UpdateScopeRequest) -> Scope = scopes::update;
    list_scopes(ListScopesRequest) -> ScopePage = scopes::list;
    get_default_scope(Empty) -> Scope = bindings::get_default;
    set_default_scope(GetScopeRequest) -> Scope = bindings::set_default;
    set_scope_binding(ScopeBinding) -> ScopeBinding = bindings::set;
    resolve_scope_binding(ResolveBindingRequest) -> Scope = bindings::resolve;
    clear_scope_binding(ClearBindingRequest) -> ClearedBinding = bindings::clear;
    resolve_scope_selection(ResolveSelectionRequest) -> ScopePage = selection::scopes;
    resolve_catalog(ResolveCatalogRequest) -> Catalog = selection::catalog;
    read_catalog_revisions(ReadCatalogRevisionsRequest) -> CatalogRevisions = selection::revisions;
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
    import_catalog(ImportCatalogRequest) -> ImportedCatalog = import::catalog;
});
