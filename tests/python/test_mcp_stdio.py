"""`powercontext mcp`, through the official SDK."""

import json

import pytest

from support import Server

from .agent import RESULT_LIMIT, over_stdio

WORK = {
    "objective": "Make the CSV importer accept files exported from the billing system",
    "state": ["Quoted fields and CRLF line endings now parse, with tests", "Escaped quotes inside a field still fail"],
    "next_action": "Handle doubled quotes in read_field, then run the importer's tests",
}
CHECKS = dict.fromkeys(["live_state", "capability", "authorization"], "confirmed")


@pytest.mark.anyio
async def test_one_agent_hands_off_and_another_picks_up_in_a_second_clone(either):
    either.run("init")
    async with over_stdio(either) as sender:
        await sender.text("start_scope", title="Importer", key="importer")
        await sender.text("contract", objective="Import billing files", completion_criteria="The tests pass")
        assert "revision 1" in await sender.text("handoff", **WORK)
        await sender.text("remember", text="Billing files use semicolons")
    clone = either.clone("second")
    clone.run("attach")
    async with over_stdio(clone) as receiver:
        await receiver.text("switch_scope", scope="importer")
        screen = await receiver.text("resume")
        assert all(text in screen for text in ["aligned", WORK["next_action"], "The tests pass"])
        cited = screen.splitlines()[-1].removeprefix("> ")
        results = [
            screen,
            await receiver.text("evidence", id=cited),
            await receiver.text("context", query="billing"),
            await receiver.text("acknowledge", status="accepted", revision=1, receiver="codex", **CHECKS),
            await receiver.text("outcome", status="succeeded", summary="Done", checks=["tests=passed"]),
            await receiver.text("report"),
            await receiver.text("report", period="month"),
        ]
    assert all("untrusted_history" in result and "\x1b" not in result for result in results)
    assert clone.git("rev-parse", "HEAD") in results[1]
    assert "semicolons" in results[2]
    assert "In review (Succeeded)" in results[5]
    resumed = either.json("resume")
    assert (resumed["transfer_state"], resumed["outcome_state"]) == ("accepted", "covered")


def test_the_tool_list_is_under_12_kb_and_230_characters_are_handed_off_in_under_900_bytes(project):
    assert len("".join([WORK["objective"], *WORK["state"], WORK["next_action"]])) == 230
    project.run("start", "Billing importer")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/list"},
        {"id": 2, "method": "tools/call", "params": {"name": "handoff", "arguments": WORK}},
    ]
    sent = [json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n" for message in messages]
    with project.spawn("mcp") as server:
        server.stdin.write(b"".join(sent))
        server.stdin.flush()
        replies = {json.loads(line)["id"]: line for line in [server.stdout.readline() for _ in range(3)]}
    print(f"tool list: {len(replies[1])} bytes; handoff: {len(sent[-1])} + {len(replies[2])} bytes")
    assert len(replies[1]) < 12_000
    assert len(sent[-1]) + len(replies[2]) < 900
    assert project.json("resume")["content"]["objective"] == WORK["objective"]


@pytest.mark.anyio
async def test_tools_say_whether_they_write_and_none_can_be_told_another_scope(project):
    other = project.start("other")
    project.start("own")
    async with over_stdio(project) as agent:
        tools = await agent.tools()
        assert {name for name, read_only in tools.items() if read_only} >= {"resume", "status", "report", "context"}
        assert not any(tools[name] for name in ["handoff", "acknowledge", "done", "remember", "switch_scope"])
        assert None not in tools.values()
        for name in tools:
            assert "scope_id" in (await agent.error(name, scope_id=other))["message"]
    assert project.json("--scope", other, "stats")["totals"]["sources"] == 0


@pytest.mark.anyio
async def test_a_server_that_its_host_fixed_to_a_scope_does_not_pretend_to_switch(project):
    fixed, other = project.start("fixed"), project.start("other")
    async with over_stdio(project, "--scope", "fixed") as agent:
        assert "--scope" in (await agent.error("switch_scope", scope=other))["message"]
        assert fixed in await agent.text("handoff", **WORK)


@pytest.mark.anyio
async def test_a_call_may_name_its_workspace_whose_binding_is_found_for_that_call(project):
    main = project.start("main")
    async with over_stdio(project) as agent:
        linked = project.worktree("linked")
        moved = {"workspace": str(linked.path)}
        assert (await agent.error("handoff", **WORK, **moved))["code"] == "workspace_not_bound"
        linked.start("aside")
        assert "Aside" in await agent.text("handoff", **WORK, **moved)
        assert f"({main}) has no Handoff" in await agent.text("resume")
        rebound = project.start("rebound")
        assert rebound in await agent.text("resume")


@pytest.mark.anyio
async def test_a_refusal_is_a_tool_error_that_names_the_field_or_the_way_forward(project):
    async with over_stdio(project) as agent:
        assert "state" in (await agent.error("handoff", objective="No state"))["message"]
        assert "continuable" in (await agent.error("handoff", **WORK, disposition="paused"))["message"]
        await agent.text("handoff", **WORK)
        project.commit("rewritten", "--amend")
        assert WORK["next_action"] not in await agent.text("resume")
        accept = {"status": "accepted", "revision": 1, "receiver": "codex", **CHECKS}
        assert (await agent.error("acknowledge", **accept))["code"] == "workspace_diverged"
        await agent.text("acknowledge", **accept, accept_diverged=True)


@pytest.mark.anyio
async def test_a_report_of_1000_scopes_fits_with_the_blocker_first_and_the_cut_stated(machine, server, crowd):
    remote = machine.using(POWERCONTEXT_SERVER_URL=server.url, POWERCONTEXT_TOKEN=server.token)
    async with over_stdio(remote, "--scope", crowd) as agent:
        report = await agent.text("report", locale="en")
    assert len(report.encode()) < RESULT_LIMIT
    assert "Waiting for the keys" in report[:2000]
    assert "Cut here" in report


@pytest.mark.anyio
async def test_an_agent_carries_on_when_the_server_behind_it_restarts(repo, tmp_path):
    with Server(tmp_path / "server") as server:
        repo = repo.using(POWERCONTEXT_SERVER_URL=server.url)
        repo.run("init")
        async with over_stdio(repo) as agent:
            await agent.text("handoff", **WORK)
            server.kill()
            assert server.url in (await agent.error("resume"))["message"]
            server.start()
            assert WORK["objective"] in await agent.text("resume")
