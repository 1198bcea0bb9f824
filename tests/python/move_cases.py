"""The access cases of the operations that move a project."""

import base64

from support import Json, create_scope, unique
from support.team import grant

from .access_cases import Case, Project, admin, anyone, server_admin


def root(project: Project) -> Json:
    return {"scope_id": project.root}


def unknown(project: Project) -> Json:
    """The request that moves in a project which this server has never seen."""
    model, scope_id = create_scope(project.api, "Model"), f"scp_{unique()}00"
    content = base64.b64decode(project.api.post("/v1/moves/catalog/export", {"scope_id": model})["content"])
    renamed = content.replace(model.encode(), scope_id.encode())
    return {"scope_id": scope_id, "content": base64.b64encode(renamed).decode()}


def arriving(project: Project) -> Json:
    """A project that is being moved in, where each role's user has that role."""
    request = unknown(project)
    project.api.post("/v1/moves/catalog/import", request)
    for role in ["viewer", "contributor", "reviewer", "admin"]:
        grant(project.api, role, role, request["scope_id"])
    return {"scope_id": request["scope_id"]}


def parcel(project: Project, export_path: str) -> Json:
    named = arriving(project)
    return {**named, "content": project.api.post(export_path, named)["content"]}


CASES: dict[str, list[Case]] = {
    "get_project_move": [admin(root)],
    "finish_project_move": [admin(arriving)],
    "export_project_catalog": [admin(root)],
    "export_project_records": [admin(root)],
    "export_project_activity": [admin(root)],
    "import_project_catalog": [anyone(unknown)],
    "import_project_records": [admin(lambda p: parcel(p, "/v1/moves/records/export"))],
    "import_project_activity": [admin(lambda p: parcel(p, "/v1/handoff-reports/moves/export"))],
    "close_project_catalog": [server_admin(root)],
    "close_project_records": [server_admin(root)],
    "close_project_activity": [server_admin(root)],
}
