"""`/mcp`, through the official SDK."""

import pytest

from support import Server, create_scope, current_work

from .agent import RESULT_LIMIT, over_http
from .loop import CONTRACT, acceptance, outcome

pytestmark = pytest.mark.anyio


@pytest.fixture
def scope(server):
    with server.client() as api:
        return create_scope(api, "Billing")


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
async def test_the_whole_loop_runs_with_a_token_and_no_redirect(server, scope, path):
    async with over_http(server, path) as agent:
        await agent.json("create_work_contract", scope_id=scope, source_id="contract", contract=CONTRACT)
        work = current_work("Ship invoices", next_action="Add VAT")
        prepared = await agent.json("handoff_current_work", scope_id=scope, source_id="boundary", handoff=work)
        committed = await agent.json("commit_handoff", scope_id=scope, handoff=prepared["handoff"])
        resumed = await agent.json("continue_handoff", scope_id=scope, selection="latest")
        assert (resumed["trust"], resumed["content"]["next_action"]["text"]) == ("untrusted_history", "Add VAT")
        source = await agent.json("get_source", scope_id=scope, source_type="content", source_id="boundary")
        assert source["trust"] == "untrusted_history"
        answer = await agent.json("acknowledge_handoff", scope_id=scope, **acceptance(committed["reference"]))
        result = outcome(answer["receipt"]["source"])
        await agent.json("record_task_outcome", scope_id=scope, source_id="outcome", outcome=result)

        selection = {"mode": "exact", "scope_ids": [scope]}
        report = (await agent.json("get_handoff_report", selection=selection, format="json"))["report"]
        assert (report["scopes"][0]["transfer_state"], report["scopes"][0]["outcome_state"]) == ("accepted", "covered")
        frozen = report["exact_selection"]
        compared = await agent.json("compare_handoff_reports", baseline=frozen, end=frozen)
        assert compared["report"]["changes"]["scopes"] == []
        markdown = await agent.result("get_handoff_report", selection=selection, format="markdown")
        assert markdown.structuredContent is None
        assert "Ship invoices" in markdown.content[0].text


async def test_catalog_and_activity_writes_are_hidden_until_the_operator_offers_them(server, tmp_path):
    async with over_http(server) as agent:
        usual = await agent.tools()
    assert (usual["continue_handoff"], usual["commit_handoff"]) == (True, False)
    with Server(tmp_path, "--mcp-writes", token="token") as permissive:
        async with over_http(permissive) as agent:
            more = set(await agent.tools()) - set(usual)
            assert {"create_scope", "set_scope_binding", "record_handoff_report_activity"} <= more
            assert (await agent.json("create_scope", title="New", summary="New", idempotency_key="1"))["version"] == 1


async def test_a_header_fixes_the_scope_that_a_connection_writes_to(server, scope):
    with server.client() as api:
        other = create_scope(api, "Other")
    async with over_http(server, scope=scope) as agent:
        boundary = {"source_id": "boundary", "handoff": current_work("Ship invoices")}
        assert (await agent.json("handoff_current_work", **boundary))["handoff"]["scope_id"] == scope
        assert (await agent.error("handoff_current_work", scope_id=other, **boundary))["code"] == "forbidden"
        assert (await agent.error("list_sources", scope_id=other))["code"] == "scope_not_found"


async def test_a_client_carries_on_after_a_restart(tmp_path):
    with Server(tmp_path, token="token") as server:
        async with over_http(server) as agent:
            before = await agent.json("list_scopes")
            server.kill()
            server.start()
            assert await agent.json("list_scopes") == before


async def test_1000_scopes_fit_with_the_blocker_first_and_the_cut_stated(server, crowd):
    async with over_http(server) as agent:
        report = await agent.text("get_handoff_report", selection={"mode": "subtree", "root_scope_id": crowd})
        page = await agent.result("list_scopes")
    assert len(report.encode()) < RESULT_LIMIT
    assert "Waiting for the keys" in report[:2000]
    assert "Cut here" in report
    assert len(page.content[0].text.encode()) < RESULT_LIMIT
    assert page.structuredContent["next_cursor"]
