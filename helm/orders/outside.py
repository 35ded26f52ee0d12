"""The operator's MCP servers, as tools. Each use opens a connection of its own, since an order may wait for days between."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from helm.errors import HelmError
from helm.home.settings import McpServer
from helm.orders.events import MARK
from helm.seats.engines.protocol import Tool

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

SECONDS = 120
MOST_PAGES = 20


def tool_name(server: str, tool: str) -> str:
    return re.sub(r"[^\w-]", "_", f"{server}__{tool}", flags=re.ASCII)[:64]


def tools_of(name: str, server: McpServer) -> list[Tool]:
    async def listing(client: "Client") -> list[Tool]:
        tools, cursor = list[Tool](), None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools += [Tool(tool.name, (tool.description or "")[:1000], tool.input_schema) for tool in page.tools]
            if not (cursor := page.next_cursor):
                break
        return tools

    return _with_client(name, server, listing)


def use_tool(name: str, server: McpServer, tool: str, arguments: dict[str, Any]) -> str:
    async def use(client: "Client") -> str:
        result = await client.call_tool(tool, arguments)
        return "The tool failed: " * result.is_error + "\n".join(getattr(part, "text", "") for part in result.content)

    return _with_client(name, server, use)


def _with_client(name: str, server: McpServer, work: Callable[["Client"], Awaitable[T]]) -> T:
    from mcp import Client, StdioServerParameters, stdio_client

    async def connected() -> T:
        with Path(os.devnull).open(
            "w"
        ) as nowhere:  # what a server prints may quote the operator, and logs are not erased
            environment = {**server.env, MARK: os.environ.get(MARK, "")}
            program = StdioServerParameters(
                command=next(iter(server.command), ""), args=list(server.command[1:]), env=environment
            )
            async with Client(server.url or stdio_client(program, nowhere), read_timeout_seconds=SECONDS) as client:
                return await work(client)

    try:
        return asyncio.run(asyncio.wait_for(connected(), SECONDS))
    except Exception as error:  # noqa: BLE001  # whatever another program does arrives here, wrapped in a group
        raise HelmError(
            f"The MCP server {name} did not answer ({type(error).__name__}); check it in helm.toml."
        ) from None
