"""What a personal token costs, beside the operator's, on a server with many users and grants."""

import itertools
import random
from contextlib import ExitStack

from bench.plan import Plan, Trial, timed_post
from bench.table import heading, row
from support import Client, Server, create_scope, unique
from support.team import add_user, grant, send
from support.work import REPORT

USERS = 1000
GRANTS_EACH = 10
PROJECTS = 200
PIECES_OF_WORK = 20


def _handoff(api: Client, project: str) -> Trial:
    scope_id = create_scope(api, "Timed", parent_scope_id=project)
    revisions = itertools.count()

    def trial() -> float:
        after = next(revisions)
        request = {"scope_id": scope_id, "objective": "Ship", "state": [unique()], "author": "sender", "after": after}
        seconds, reply = timed_post(api, "/v1/work/hand-off", request)
        assert reply.json["revision"] == after + 1
        return seconds

    return trial


def _report(api: Client, project: str) -> Trial:
    def trial() -> float:
        request = {"selection": {"mode": "subtree", "root_scope_id": project}, "format": "json"}
        seconds, reply = timed_post(api, REPORT, request)
        assert len(reply.json["report"]["scopes"]) > PIECES_OF_WORK
        return seconds

    return trial


def run(plan: Plan) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(Server(plan.folder, token="operator"))
        operator = stack.enter_context(server.client())
        projects = [create_scope(operator, f"Project {number}") for number in range(plan.size(PROJECTS))]
        chooser, users = random.Random(plan.seed), plan.size(USERS)
        for number in range(users):
            token, own = add_user(operator, f"user-{number}"), chooser.sample(projects, GRANTS_EACH)
            for project in own:
                grant(operator, f"user-{number}", "contributor", project)
        member, project = stack.enter_context(Client(server.url, token)), own[0]
        for number in range(PIECES_OF_WORK):
            send(operator, create_scope(operator, f"Work {number}", parent_scope_id=project))

        heading(f"{users:,} users and {users * GRANTS_EACH:,} grants", "A personal token", "The operator's")
        for work, trial in [("A Handoff", _handoff), (f"A report of {PIECES_OF_WORK} pieces of work", _report)]:
            row(work, *plan.pair(trial(member, project), trial(operator, project)))
