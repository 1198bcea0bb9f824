"""Schemathesis against /openapi.json: no 500, and no reply that departs from the schema.

SCHEMATHESIS_EXAMPLES and SCHEMATHESIS_SEED make a longer run, or another one.
"""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from support import Server, create_scope, current_work, hand_off

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", "6"))
SEED = int(os.environ.get("SCHEMATHESIS_SEED", "1"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


def with_known(value, known):
    """Random ids name nothing, and would keep almost every request from getting past a 404."""
    if isinstance(value, dict):
        return {key: known[key] if key in known and item else with_known(item, known) for key, item in value.items()}
    return [with_known(item, known) for item in value] if isinstance(value, list) else value


def fuzz(operation, mode, known):
    """Returns the statuses that it saw."""
    statuses = set()

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def attempt(case):
        case.body, case.path_parameters = with_known(case.body, known), with_known(case.path_parameters, known)
        response = case.call()
        # This server has no model, and says so with a 503.
        if response.status_code != 503 or response.json()["error"]["code"] != "generation_unavailable":
            case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    attempt()
    return statuses


def test_no_request_gets_a_500_or_a_reply_that_departs_from_the_schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(tmp_path, "--log-level", "error") as server, server.client() as api:
        scope = create_scope(api, "Billing")
        hand_off(api, scope, current_work("Ship invoices"))
        known = {
            **dict.fromkeys(["scope_id", "root_scope_id"], scope),
            **dict.fromkeys(["family", "artifact_id"], "handoff"),
            "scope_ids": [scope],
            "target_scope_id": create_scope(api, "Docs"),
            "revision": 1,
        }
        operations = [
            result.ok() for result in schemathesis.openapi.from_url(f"{server.url}/openapi.json").get_all_operations()
        ]
        succeeded = []
        for operation in operations:
            statuses = fuzz(operation, schemathesis.GenerationMode.POSITIVE, known)
            if operation.body or operation.query:
                statuses |= fuzz(operation, schemathesis.GenerationMode.NEGATIVE, known)
            succeeded += [operation.label] * (min(statuses) < 300)
    print(f"{len(succeeded)} of {len(operations)} operations also succeeded at least once")
    assert len(operations) > 50
    assert len(succeeded) > len(operations) / 2
