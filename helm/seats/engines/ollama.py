"""Ollama by its own API. Through its OpenAI one the context cannot be set, and a long prompt is silently cut."""

import json
import time
from typing import Any

import httpx2

from helm.seats.engines.choices import Choice
from helm.seats.engines.protocol import DEADLINE, SILENCE, Ask, Line, Listener, Said, ToolUse, Unavailable, failure_for

CONTEXT = 16_384


class Ollama:
    def __init__(self, choice: Choice, key: str | None) -> None:
        self._choice = choice
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def complete(self, ask: Ask, listener: Listener) -> Said:
        tools = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in ask.tools
        ]
        body = {
            "model": self._choice.model,
            "messages": list(map(_message, ask.lines)),
            "tools": [{"type": "function", "function": tool} for tool in tools],
            "options": {"num_ctx": CONTEXT, "num_predict": ask.max_tokens},
            "truncate": False,
            **({"format": ask.schema} if ask.schema else {}),
        }
        url = self._choice.url.removesuffix("/v1") + "/api/chat"
        try:
            with httpx2.stream(
                "POST", url, json=body, headers=self._headers, timeout=SILENCE, trust_env=not self._choice.on_loopback
            ) as response:
                if response.status_code != 200:
                    wait = response.headers.get("retry-after", "")
                    raise failure_for(
                        response.status_code,
                        response.read().decode(errors="replace"),
                        int(wait) if wait.isdigit() else None,
                    )
                return _read(response, listener)
        except httpx2.ConnectError:
            raise Unavailable("it could not be reached") from None
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Unavailable(f"its reply broke off ({type(error).__name__})", billed=True) from None


def _read(response: httpx2.Response, listener: Listener) -> Said:
    text, uses, deadline = "", list[ToolUse](), time.monotonic() + DEADLINE
    for chunk in map(json.loads, filter(None, response.iter_lines())):
        if "error" in chunk or time.monotonic() > deadline:
            break
        message = chunk.get("message", {})
        text += (piece := message.get("content") or "")
        for call in message.get("tool_calls") or ():
            uses.append(ToolUse(f"call_{len(uses)}", call["function"]["name"], dict(call["function"]["arguments"])))
        if piece and not listener(piece):
            return Said(Line("assistant", text), 0, 0)
        if chunk.get("done"):
            counts = chunk.get("prompt_eval_count", 0), chunk.get("eval_count", 0)
            return Said(Line("assistant", text, tuple(uses)), *counts, chunk.get("done_reason") == "length")
    raise Unavailable("its stream ended early", billed=True)


def _message(line: Line) -> dict[str, Any]:
    if line.role == "tool":
        return {"role": "tool", "content": line.text, "tool_name": line.uses[0].name}
    calls = [{"function": {"name": use.name, "arguments": use.arguments}} for use in line.uses]
    return {"role": line.role, "content": line.text, **({"tool_calls": calls} if calls else {})}
