"""The official MCP SDK, as an agent's host uses it."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from support import Json, Process

from .machine import Folder

# Claude Code takes 25,000 tokens, and ids come to about two bytes a token.
RESULT_LIMIT = 50_000


class Agent:
    def __init__(self, session: ClientSession) -> None:
        self.session = session

    async def result(self, tool: str, **arguments: Json) -> CallToolResult:
        result = await self.session.call_tool(tool, arguments)
        assert not result.isError, text_of(result)
        return result

    async def text(self, tool: str, **arguments: Json) -> str:
        return text_of(await self.result(tool, **arguments))

    async def json(self, tool: str, **arguments: Json) -> Json:
        return (await self.result(tool, **arguments)).structuredContent

    async def error(self, tool: str, **arguments: Json) -> Json:
        result = await self.session.call_tool(tool, arguments)
        assert result.isError, text_of(result)
        return json.loads(text_of(result))["error"]

    async def tools(self) -> dict[str, bool | None]:
        """Whether each is read-only. It checks that both hosts can take their schemas."""
        tools = (await self.session.list_tools()).tools
        for tool in tools:
            assert tool.inputSchema["type"] == "object", tool.name
            assert not {"$ref", "oneOf", "anyOf", "allOf"} & set(tool.inputSchema), tool.name
            assert 0 < len((tool.description or "").encode()) <= 2048, tool.name
        return {tool.name: tool.annotations.readOnlyHint if tool.annotations else None for tool in tools}


def text_of(result: CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


@asynccontextmanager
async def over_stdio(folder: Folder, *flags: str) -> AsyncIterator[Agent]:
    server = StdioServerParameters(command="powercontext", args=["mcp", *flags], env=dict(folder.env), cwd=folder.path)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield Agent(session)


@asynccontextmanager
async def over_http(server: Process, path: str = "/mcp", scope: str | None = None) -> AsyncIterator[Agent]:
    headers = {"Authorization": f"Bearer {server.token}", **({"X-PowerContext-Scope": scope} if scope else {})}
    async with (
        httpx.AsyncClient(headers=headers, follow_redirects=False, trust_env=False, timeout=60) as http,
        streamable_http_client(server.url + path, http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield Agent(session)
