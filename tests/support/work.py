"""The requests of the Handoff loop, in the form that both the product and the original take."""

from secrets import token_hex

from support.rest import Client, Json

PREPARE = "/v1/work/handoffs/prepare-current"
COMMIT = "/v1/handoff/commit"
HAND_OFF = "/v1/work/hand-off"
RESUME = "/v1/work/resume"
CONTINUE = "/v1/handoff/continue"
REPORT = "/v1/handoff-reports/get"


def unique() -> str:
    return token_hex(12)


def create_scope(api: Client, title: str, **fields: Json) -> str:
    return str(
        api.post("/v1/scopes", {"title": title, "summary": title, "idempotency_key": unique(), **fields})["scope_id"]
    )


def claim(text: str) -> Json:
    return {"text": text, "basis": "declared", "evidence": []}


def current_work(objective: str, *state: str, next_action: str | None = None, disposition: str = "continuable") -> Json:
    return {
        "schema": "powercontext.current-work-handoff.v1",
        "trust": "untrusted_input",
        "objective": objective,
        "state": [claim(text) for text in state or [objective]],
        "disposition": disposition,
        "next_action": claim(next_action) if next_action else None,
        "omissions": [],
    }


def prepare(api: Client, scope_id: str, work: Json) -> Json:
    """Stores the boundary, and returns the Prepared Handoff."""
    return api.post(PREPARE, {"scope_id": scope_id, "source_id": unique(), "handoff": work})["handoff"]


def commit(api: Client, prepared: Json) -> Json:
    """Returns the new revision's reference."""
    return api.post(COMMIT, {"scope_id": prepared["scope_id"], "handoff": prepared})["reference"]


def hand_off(api: Client, scope_id: str, work: Json) -> Json:
    return commit(api, prepare(api, scope_id, work))


def record_event(api: Client, scope_id: str) -> None:
    event = {"scope_id": scope_id, "source": "other", "source_event_id": unique(), "time_basis": "host_observed"}
    api.post("/v1/handoff-reports/activities/record", event)


def report_request(*scope_ids: str, **fields: Json) -> Json:
    selection = {"mode": "exact", "scope_ids": list(scope_ids)} if scope_ids else {"mode": "all"}
    return {"selection": selection, "format": "json", **fields}


def report(api: Client, *scope_ids: str, **fields: Json) -> Json:
    """The JSON report of these Scopes, or of all."""
    return api.post(REPORT, report_request(*scope_ids, **fields))["report"]
