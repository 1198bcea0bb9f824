"""No operation answers without the token. The lists come from the server, so a new operation is covered at once."""

import re

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from support import CALLS, Client, Server, Split

from .agent import over_http

TOKEN = "the-right-token"
WRONG = [None, "Bearer", "Bearer the-wrong-token", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN]
PUBLIC = {"/health/live", "/health/ready"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded"), "--mcp-writes", token=TOKEN) as running:
        yield running


def answered(server, requests):
    """Those of the requests that get anything but a 401."""
    replies = {}
    for method, path, body in requests:
        for wrong in WRONG:
            headers = {"Accept": "application/json, text/event-stream", **({"Authorization": wrong} if wrong else {})}
            with Client(server.url) as api:
                replies[method, path, str(body), wrong] = api.request(method, path, body, headers).status
    return {request: status for request, status in replies.items() if status != 401}


def test_no_rest_operation_answers_without_the_token(guarded):
    with guarded.client() as api:
        paths = api.get("/openapi.json")["paths"]
    requests = [
        (method.upper(), re.sub(r"\{\w+\}", "1", path), None if method == "get" else {})
        for path, methods in paths.items()
        for method in methods
        if path not in PUBLIC
    ]
    assert len(requests) > 50
    assert answered(guarded, [*requests, ("GET", "/openapi.json", None), ("GET", "/metrics", None)]) == {}


@pytest.mark.anyio
async def test_no_mcp_operation_answers_without_the_token(guarded):
    async with over_http(guarded) as agent:
        tools = await agent.tools()
    assert len(tools) > 20
    calls = [("initialize", {}), ("tools/list", {}), *(("tools/call", {"name": name}) for name in tools)]
    bodies = [{"jsonrpc": "2.0", "id": 1, "method": method, "params": params} for method, params in calls]
    requests = [("POST", path, body) for path in ["/mcp", "/mcp/"] for body in bodies]
    assert answered(guarded, [*requests, ("GET", "/mcp", None), ("DELETE", "/mcp", None)]) == {}


def channel(server):
    return grpc.insecure_channel(f"{server.host}:{server.port}", [("grpc.enable_http_proxy", 0)])


@pytest.fixture(scope="module")
def rpcs(tmp_path_factory):
    """Every method but health checks, as reflection on a server with no token lists them."""
    with Server(tmp_path_factory.mktemp("open")) as server, channel(server) as link:
        reflection = ProtoReflectionDescriptorDatabase(link)
        pool = DescriptorPool(reflection)
        services = [name for name in reflection.get_services() if name != "grpc.health.v1.Health"]
        assert sum(name.startswith("powercontext.") for name in services) == len(CALLS) - 1
        return [f"/{name}/{method.name}" for name in services for method in pool.FindServiceByName(name).methods]


def status_of(link, rpc, authorization):
    metadata = [("authorization", authorization)] if authorization else []
    return link.unary_unary(rpc).future(b"", metadata=metadata, timeout=60).code()


def test_no_grpc_operation_answers_without_the_token(guarded, rpcs):
    with channel(guarded) as link:
        for rpc in rpcs:
            assert {status_of(link, rpc, wrong) for wrong in WRONG} == {grpc.StatusCode.UNAUTHENTICATED}, rpc
            unreached = [grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.UNIMPLEMENTED]
            assert status_of(link, rpc, f"Bearer {TOKEN}") not in unreached, rpc


def test_no_process_of_a_split_deployment_answers_without_the_token(tmp_path, rpcs):
    with Split(tmp_path, {}, token=TOKEN) as split:
        for server in split:
            with channel(server) as link:
                assert {status_of(link, rpc, None) for rpc in rpcs} == {grpc.StatusCode.UNAUTHENTICATED}
            assert answered(server, [("GET", "/metrics", None)]) == {}
