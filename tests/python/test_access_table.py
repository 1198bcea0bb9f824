"""Every REST operation and MCP tool, called by every role. The list of operations comes from the server."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote, urlencode

import pytest

from support import Client, Server, create_scope, database_flags, shared_socket
from support.team import add_user, grant, send

from . import access_cases, move_cases
from .access_cases import Project, Role

CASES = access_cases.CASES | move_cases.CASES

MCP_HEADERS = {"Accept": "application/json, text/event-stream"}
# These say nothing of any Scope.
DISCOVERY = {"/health/live", "/health/ready", "/v1/server-info", "/v1/capabilities"}


@pytest.fixture(scope="module", params=["sqlite", "oceanbase"])
def team(request, tmp_path_factory):
    flags = database_flags(shared_socket()) if request.param == "oceanbase" else []
    with ExitStack() as stack:
        server = stack.enter_context(Server(tmp_path_factory.mktemp("table"), "--mcp-writes", *flags, token="operator"))
        operator = stack.enter_context(server.client())
        project = Project(operator)
        callers = {}
        for role in Role:
            name = role.name.lower()
            token = add_user(operator, name, admin=role == Role.SERVER_ADMIN)
            callers[role] = stack.enter_context(Client(server.url, token))
            if role not in [Role.OUTSIDER, Role.SERVER_ADMIN]:
                grant(operator, name, name, project.root)
        # The outsider is no stranger to the server: they run a project of their own.
        send(callers[Role.OUTSIDER], create_scope(callers[Role.OUTSIDER], "Open"))
        routes = {
            operation["operationId"]: (verb.upper(), path)
            for path, verbs in operator.get("/openapi.json")["paths"].items()
            for verb, operation in verbs.items()
            if path not in DISCOVERY
        }
        tools = {tool["name"] for tool in mcp(operator, "tools/list", {})["tools"]}
        yield SimpleNamespace(project=project, callers=callers, routes=routes, tools=tools)


def mcp(api, method, params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return api.request("POST", "/mcp", message, MCP_HEADERS).ok().json["result"]


def over_rest(team, role, operation, fields):
    """The error's code, or None; and everything that came back."""
    verb, path = team.routes[operation]
    fields = dict(fields)
    path = re.sub(r"\{(\w+)\}", lambda match: quote(str(fields.pop(match[1])), safe=""), path)
    if verb == "GET":
        reply = team.callers[role].request(verb, f"{path}?{urlencode(fields)}")
    else:
        reply = team.callers[role].request(verb, path, fields)
    return None if reply.status < 300 else reply.code, f"{reply.headers} {reply.body.decode()}"


def over_mcp(team, role, operation, fields):
    result = mcp(team.callers[role], "tools/call", {"name": operation, "arguments": fields})
    code = json.loads(result["content"][0]["text"])["error"]["code"] if result.get("isError") else None
    return code, json.dumps(result)


def test_every_operation_and_tool_has_a_case(team):
    assert set(team.routes) == set(CASES)
    assert len(team.tools) > 20 and team.tools <= set(CASES)


@pytest.mark.parametrize("operation", CASES)
def test_each_role_gets_what_it_may_and_an_outsider_learns_nothing(team, operation):
    ways = [over_rest, over_mcp] if operation in team.tools else [over_rest]
    for number, case in enumerate(CASES[operation]):
        for call in ways:
            for role in Role:
                code, reply = call(team, role, operation, case.request(team.project))
                where = f"case {number} {call.__name__} as {role.name}: {reply[-600:]}"
                shown = [secret for secret in team.project.secrets if secret in reply]
                if role >= case.least and (role, case.least) != (Role.REVIEWER, Role.CONTRIBUTOR):
                    assert code == case.error, where
                elif role == Role.OUTSIDER and case.least == Role.VIEWER:
                    assert code in ["scope_not_found", "workspace_not_bound"], where
                elif role == Role.OUTSIDER:
                    assert code in ["scope_not_found", "access_binding_not_found", "forbidden"], where
                else:
                    assert code == "forbidden", where
                if role == Role.OUTSIDER:
                    assert not shown, where
                elif role == Role.VIEWER and case.filtered:
                    assert shown, where
