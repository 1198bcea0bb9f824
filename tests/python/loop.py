"""The Work records of the loop, as HTTP's operations take them."""

from support import Json
from support.work import claim

CONTRACT: Json = {
    "schema": "powercontext.work-contract.v1",
    "trust": "untrusted_input",
    "objective": "Ship invoices",
    "in_scope": ["Billing"],
    "completion_criteria": ["The tests pass"],
    "facts": [],
    "exclusions": [],
    "authorization_notes": [],
    "open_questions": [],
}


def acceptance(revision: Json) -> Json:
    checks = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")
    return {
        "source_id": "receipt",
        "receiver": "codex",
        "status": "accepted",
        "selection": "exact",
        "revision": revision,
        "receiver_checks": checks,
    }


def outcome(receipt: Json) -> Json:
    return {
        "schema": "powercontext.task-outcome.v1",
        "trust": "untrusted_observation",
        "objective": "Ship invoices",
        "status": "succeeded",
        "summary": "Shipped",
        "handoff_receipt_ref": receipt,
        "observations": [claim("The tests pass")],
        "checks": [],
        "produced_artifacts": [],
        "remaining_work": [],
    }
