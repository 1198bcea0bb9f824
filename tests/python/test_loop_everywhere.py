"""One table of scenarios, through every interface and on both databases."""

from contextlib import AsyncExitStack

import pytest

from support import Server, create_scope, database_flags, shared_socket

from .interfaces import Seen, connect

CONTRACT = {"objective": "Fix the parser", "completion_criteria": ["The tests pass"]}
WORK = {"objective": "Fix the parser", "state": ["Quotes work"]}
MORE = {"objective": "Fix the parser", "state": ["Escapes work"]}
ACCEPT = {"status": "accepted", "revision": 1}
SUCCEEDED = {"status": "succeeded", "summary": "It parses"}
SENT = ("sender", "handoff", WORK, ("ready", None, "sender", None))
HELD = ("codex", "acknowledge", ACCEPT, ("in_progress", "codex", "sender", None))

# A step is an actor, what it does, and either the refusal or where the work then stands: the standing, whom it waits
# on, who sent the head, and who recorded the Outcome.
SCENARIOS = {
    "from a contract to done": [
        ("owner", "contract", CONTRACT, ("in_progress", None, None, None)),
        ("sender", "handoff", {**WORK, "to": "codex"}, ("ready", "codex", "sender", None)),
        HELD,
        ("codex", "outcome", SUCCEEDED, ("in_review", "sender", "sender", "codex")),
        ("codex", "acknowledge", ACCEPT, ("in_review", "sender", "sender", "codex")),
        ("owner", "done", {}, ("done", None, "owner", "codex")),
        ("owner", "done", {}, ("done", None, "owner", "codex")),
    ],
    "a second receiver is told first": [
        SENT,
        HELD,
        ("claude", "acknowledge", ACCEPT, "work_held"),
        ("claude", "outcome", SUCCEEDED, "invalid_request"),
        ("owner", "done", {}, "work_held"),
        ("claude", "acknowledge", {**ACCEPT, "take_over": True}, ("in_progress", "claude", "sender", None)),
        ("owner", "done", {"take_over": True}, ("done", None, "owner", None)),
    ],
    "a third party's refusal releases nothing": [
        SENT,
        HELD,
        ("claude", "acknowledge", {**ACCEPT, "status": "declined", "message": "Busy"}, HELD[3]),
        ("codex", "outcome", SUCCEEDED, ("in_review", "sender", "sender", "codex")),
    ],
    "a question and its answer": [
        SENT,
        ("sender", "answer", {"text": "Nobody asked"}, "invalid_request"),
        (
            "codex",
            "acknowledge",
            {**ACCEPT, "status": "needs_clarification", "message": "Which dialect?"},
            ("question", "sender", "sender", None),
        ),
        ("sender", "answer", {"text": "RFC 4180"}, ("ready", "codex", "sender", None)),
        (
            "codex",
            "acknowledge",
            {"status": "declined", "revision": 2, "message": "No"},
            ("declined", "sender", "sender", None),
        ),
    ],
    "nothing is replaced unseen": [
        SENT,
        SENT,
        ("claude", "handoff", MORE, "revision_conflict"),
        ("claude", "handoff", MORE, "revision_conflict"),
        HELD,
        ("sender", "handoff", MORE, "revision_conflict"),
        ("codex", "handoff", MORE, ("ready", None, "codex", None)),
        ("claude", "handoff", {**WORK, "after": 1}, "revision_conflict"),
        ("claude", "handoff", {**WORK, "after": 2, "disposition": "blocked"}, ("blocked", "claude", "claude", None)),
    ],
    "an Outcome with no Handoff": [
        ("owner", "contract", CONTRACT, ("in_progress", None, None, None)),
        ("codex", "outcome", {"status": "failed", "summary": "No luck"}, ("in_review", "owner", None, "codex")),
    ],
}


@pytest.fixture(scope="module", params=["sqlite", "oceanbase"])
def open_server(request, tmp_path_factory):
    flags = database_flags(shared_socket()) if request.param == "oceanbase" else []
    with Server(tmp_path_factory.mktemp("server"), *flags) as running:
        yield running


@pytest.mark.anyio
@pytest.mark.parametrize("name", ["cli", "stdio", "mcp", "rest", "grpc"])
@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_each_interface_gives_the_same_standing_author_and_refusal(open_server, machine, name, scenario):
    with open_server.client() as api:
        scope_id = create_scope(api, "Parser")
    async with AsyncExitStack() as stack:
        interface = await connect(name, open_server, machine, scope_id, stack)
        standing = None
        for actor, step, fields, expected in SCENARIOS[scenario]:
            refusal = expected if isinstance(expected, str) else None
            assert await interface.step(actor, step, fields) == refusal, (actor, step, fields)
            standing = standing if refusal else Seen(*expected)
            assert await interface.seen() == standing, (actor, step, fields)
