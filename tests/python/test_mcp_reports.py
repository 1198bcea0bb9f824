"""The brief, and reports as JSON, through both MCP servers."""

import json

import pytest

from support import Server

from .agent import over_http, over_stdio
from .machine import Folder

pytestmark = pytest.mark.anyio


async def test_the_stdio_tool_gives_the_brief_and_json_that_parses(project: Folder) -> None:
    project.start("parser")
    project.hand_off("--blocked", state="Waiting for the spec")
    async with over_stdio(project) as agent:
        brief = await agent.text("report", period="week", detail="brief")
        report = json.loads(await agent.text("report", format="json"))
        brief_as_json = json.loads(await agent.text("report", period="week", detail="brief", format="json"))
    assert "untrusted_history" in brief
    assert "## Blocked\n- Parser: waiting on" in brief
    assert report["scopes"][0]["standing"] == "blocked"
    assert brief_as_json["selection_digest"] == project.json("report", "weekly", "--brief")["selection_digest"]


async def test_the_http_tool_gives_the_brief_as_text(project: Folder, tmp_path_factory: pytest.TempPathFactory) -> None:
    project.start("parser")
    project.hand_off("--blocked", state="Waiting for the spec")
    with Server(tmp_path_factory.mktemp("server"), env={"POWERCONTEXT_HOME": str(project.data)}) as server:
        async with over_http(server) as agent:
            brief = await agent.text("get_handoff_report", period={"preset": "week"}, detail="brief")
    assert brief.startswith("[untrusted_history]\n# Status: ")
    assert "Waiting for the spec" in brief
