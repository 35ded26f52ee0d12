"""The local model as an engine, for background work. It has a context of its own, so the chat's cache is never evicted."""

import json
import re
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from llama_cpp.llama_grammar import json_schema_to_gbnf

from helm.home.locks import locked, yield_to_turns
from helm.home.paths import Home
from helm.seats.engines.protocol import Ask, Line, Listener, Said, Tool, TooLong, ToolUse
from helm.seats.local import LocalModel, Turn

MOST_TOKENS = 700
LEAST_ROOM = 200  # tokens that must be left for the reply


class OwnModel:
    def __init__(self, home: Home, path: Path) -> None:
        self._home = home
        self._path = path

    def complete(self, ask: Ask, listener: Listener) -> Said:
        turns, schema = _turns(ask), _choosing(ask.tools) if ask.tools else ask.schema
        grammar = _grammar(schema) if schema else None
        with locked(self._home.run / "model.lock"):  # two at once would each run at less than half the speed
            model, text, count = _loaded(self._path), "", 0
            size, limit = model.count_tokens(turns), min(ask.max_tokens, MOST_TOKENS)
            if size + LEAST_ROOM > model.context:
                raise TooLong("the prompt is longer than its context")
            with closing(model.stream(turns, limit, grammar, pause=lambda: yield_to_turns(self._home))) as pieces:
                for piece in pieces:
                    text, count = text + piece, count + 1
                    if not schema and not listener(piece):
                        break
        line = _chosen(text) if ask.tools else Line("assistant", text)
        return Said(line, size, count, count >= min(limit, model.context - size))


@cache
def _loaded(path: Path) -> LocalModel:
    return LocalModel(path)


def _grammar(schema: dict[str, Any]) -> str:
    """A `maxLength` on the whole object bounds each text in it."""
    grammar: str = json_schema_to_gbnf(json.dumps(schema))
    if longest := schema.get("maxLength"):
        rule = rf'string ::= "\"" [A-Za-z0-9] [^"\\\x00-\x1f]{{0,{longest}}} "\"" space'
        return re.sub(r"(?m)^string ::= .*$", lambda _: rule, grammar)
    return grammar


def _turns(ask: Ask) -> list[Turn]:
    """Chat templates differ on tools, or have none, so tools are put as plain JSON that a grammar enforces."""
    turns = []
    for line in ask.lines:
        if line.role == "tool":
            turns.append(Turn("user", f"Result of {line.uses[0].name}:\n{line.text}"))
        else:
            calls = [json.dumps({"tool": use.name, "with": use.arguments}) for use in line.uses]
            turns.append(Turn(line.role, "\n".join(calls) or line.text))
    if ask.tools:
        how = 'Reply {"tool": NAME, "with": ARGUMENTS} to use one of these tools, or {"answer": TEXT}.'
        menu = (
            f"{tool.name}({', '.join(tool.parameters.get('properties', ()))}): {tool.description}" for tool in ask.tools
        )
        system = turns.pop(0).content if turns[0].role == "system" else ""
        turns.insert(0, Turn("system", "\n".join([system, how, *menu]).strip()))
    return turns


def _choosing(tools: tuple[Tool, ...]) -> dict[str, Any]:
    shapes = [
        *({"tool": {"const": tool.name}, "with": tool.parameters} for tool in tools),
        {"answer": {"type": "string"}},
    ]
    return {"anyOf": [{"type": "object", "properties": shape, "required": list(shape)} for shape in shapes]}


def _chosen(text: str) -> Line:
    """What was cut short is no JSON, and counts as an empty reply."""
    with suppress(ValueError):
        chosen = json.loads(text, strict=False)
        uses = (ToolUse("call_0", chosen["tool"], chosen["with"]),) if "tool" in chosen else ()
        return Line("assistant", chosen.get("answer", ""), uses)
    return Line("assistant", "")
