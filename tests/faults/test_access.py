"""Access on the split deployment: a revocation reaches every gateway, and an outage of the catalog stops no member."""

from contextlib import ExitStack

import grpc
import pytest

from support import (
    Client,
    Server,
    Split,
    create_scope,
    current_work,
    hand_off,
    oceanbase_urls,
    shared_socket,
    wait_until,
)
from support.team import add_user, grant, revoke, send

# What the product promises, in seconds.
REVOKED_WITHIN = 5


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    with Split(folder, oceanbase_urls(shared_socket()), replicas=2, token="operator") as deployment:
        yield deployment


@pytest.fixture
def member(split, request):
    """A contributor's name, their Scope, and their client on each gateway, which has admitted them."""
    with ExitStack() as stack:
        operator = stack.enter_context(split.client())
        name, scope_id = request.node.name, create_scope(operator, "Shop")
        token = add_user(operator, name)
        grant(operator, name, "contributor", scope_id)
        clients = [stack.enter_context(Client(gateway.url, token)) for gateway in split["gateway"]]
        assert statuses(clients, scope_id) == [200, 200]
        yield name, scope_id, clients


def statuses(clients, scope_id):
    return [api.request("POST", "/v1/work/resume", {"scope_id": scope_id}).status for api in clients]


def test_a_revocation_reaches_every_gateway(split, member):
    name, scope_id, clients = member
    with split.client() as operator:
        revoke(operator, name, "contributor", scope_id)
        wait_until(lambda: statuses(clients, scope_id) == [404, 404], "the grant to end", REVOKED_WITHIN)
        grant(operator, name, "viewer", scope_id)
        assert statuses(clients, scope_id) == [200, 200]
        operator.post("/v1/access/users/revoke", {"name": name})
        wait_until(lambda: statuses(clients, scope_id) == [401, 401], "the token to end", REVOKED_WITHIN)


@pytest.mark.parametrize("outage", ["kill", "freeze"])
def test_a_members_commits_go_on_while_the_catalog_is_down(split, member, outage):
    name, scope_id, clients = member
    with split.client() as operator:
        closed = create_scope(operator, "Closed")
        send(operator, closed)
    send(clients[0], scope_id)
    noticed = [gateway.log().count("does not answer") for gateway in split["gateway"]]
    try:
        for catalog in split["scope-catalog"]:
            getattr(catalog, outage)()
        for gateway, before in zip(split["gateway"], noticed, strict=True):
            wait_until(lambda log=gateway.log, before=before: log().count("does not answer") > before, "the outage")
        for number, api in enumerate(clients * 2):
            step = send(api, scope_id, f"Step {number}", to=name)
            assert step["created"] and step["author"]["verified"]
        assert hand_off(clients[1], scope_id, current_work("In the original's way"))["revision"] == 6
        assert statuses(clients, closed) == [503, 503]
    finally:
        for catalog in split["scope-catalog"]:
            catalog.start() if outage == "kill" else catalog.thaw()
    wait_until(lambda: statuses(clients, closed) == [404, 404], "the catalog to be back")


def test_the_operator_addresses_a_handoff_while_the_catalog_hangs(split):
    with split.another("gateway") as gateway, gateway.client() as operator:
        scope_id = create_scope(operator, "Shop")
        send(operator, scope_id)
        try:
            for catalog in split["scope-catalog"]:
                catalog.freeze()
            assert send(operator, scope_id, "Next", to="codex", after=1)["waiting_on"] == "codex"
        finally:
            for catalog in split["scope-catalog"]:
                catalog.thaw()


def test_a_personal_token_opens_neither_grpc_nor_metrics(split):
    with split.client() as operator:
        token = add_user(operator, "administrator", admin=True)
    catalog = split["scope-catalog"][0]
    with grpc.insecure_channel(f"{catalog.host}:{catalog.port}", [("grpc.enable_http_proxy", 0)]) as link:
        rpc = link.unary_unary("/powercontext.v1.ScopeCatalog/ReadPolicyChanges")
        answer = rpc.future(b"", metadata=[("authorization", f"Bearer {token}")], timeout=60)
        assert answer.code() == grpc.StatusCode.UNAUTHENTICATED
    with Client(split.url, token) as api:
        assert api.request("GET", "/metrics").status == 401


def test_a_restore_ends_the_tokens_that_the_backup_does_not_have(machine, tmp_path):
    with Server(tmp_path / "server", token="operator") as server, server.client() as operator:
        local = machine.using(POWERCONTEXT_HOME=str(server.home))
        scope_id = create_scope(operator, "Shop")
        local.run("backup", tmp_path / "backup")
        with Client(server.url, add_user(operator, "late", admin=True)) as late:
            assert statuses([late], scope_id) == [200]
            local.run("restore", tmp_path / "backup")
            # These take the audit log's numbers that the lost user had.
            local.run("user", "add", "later", "--admin")
            wait_until(lambda: statuses([late], scope_id) == [401], "the token to end")
