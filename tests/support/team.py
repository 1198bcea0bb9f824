"""Users and grants, made through the API."""

from support.rest import Client, Json


def add_user(operator: Client, name: str, **fields: Json) -> str:
    """Returns the token."""
    return str(operator.post("/v1/access/users/add", {"name": name, **fields})["token"])


def grant(admin: Client, name: str, role: str, scope_id: str, **fields: Json) -> Json:
    return admin.post("/v1/access/grants/add", {"name": name, "role": f"scope.{role}", "scope_id": scope_id, **fields})


def revoke(admin: Client, name: str, role: str, scope_id: str) -> None:
    admin.post("/v1/access/grants/revoke", {"name": name, "role": f"scope.{role}", "scope_id": scope_id})


def send(api: Client, scope_id: str, objective: str = "Ship invoices", **fields: Json) -> Json:
    """A Handoff in one call."""
    return api.post("/v1/work/hand-off", {"scope_id": scope_id, "objective": objective, "state": [objective], **fields})
