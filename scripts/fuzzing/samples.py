"""A small transcript in each format, by file name. A list in a `.jsonl` is its lines; a `.db` is tables of rows."""

from typing import Any

AT, UNIX = "2026-03-04T05:06:07Z", 1_772_600_767
ASKED, REPLY, OUTPUT = "We will use oak for the deck.", "We decided on pine instead.", "We decided to ship on Friday."
CALL = {"id": "c1", "function": {"name": "search", "arguments": '{"query": "wood"}'}}
USE = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "ls"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": OUTPUT}


def _text(words: str, kind: str = "text") -> dict[str, str]:
    return {"type": kind, "text": words}


def _claude_code(n: int, role: str, content: object) -> dict[str, Any]:
    place = {"uuid": f"u{n}", "parentUuid": f"u{n - 1}", "sessionId": "s1", "cwd": "/code/deck", "timestamp": AT}
    return {"type": role, **place, "message": {"role": role, "content": content}}


def _codex(envelope: str, **payload: object) -> dict[str, Any]:
    return {"timestamp": AT, "type": envelope, "payload": payload}


def _chatgpt(n: int, role: str, words: str) -> dict[str, Any]:
    content = {"content_type": "text", "parts": [words]}
    message = {"id": f"n{n}", "author": {"role": role}, "create_time": UNIX + n, "content": content, "metadata": {}}
    return {"parent": f"n{n - 1}", "message": message}


def _openclaw(n: int, role: str, words: str) -> dict[str, Any]:
    message = {"role": role, "content": [_text(words)], "timestamp": UNIX * 1000 + n}
    return {"type": "message", "id": f"e{n}", "parentId": f"e{n - 1}", "timestamp": AT, "message": message}


_TURNS = (("user", ASKED), ("assistant", REPLY), ("tool", OUTPUT))
_PLAIN = [
    {"id": f"m{n}", "role": role, "content": words, "timestamp": UNIX + n} for n, (role, words) in enumerate(_TURNS)
]
_CLAW = [
    {"type": "session", "version": 3, "id": "s1", "timestamp": AT, "cwd": "/code/deck"},
    *(_openclaw(n, *turn) for n, turn in enumerate((*_TURNS[:2], ("toolResult", OUTPUT)))),
]
_STORED = [{**event, "id": f"{event['id']}b"} for event in _CLAW]
_GEMINI = {"sessionId": "s1", "projectHash": "ab12", "startTime": AT}
_USED = {"id": "c1", "name": "ls", "args": {}, "result": [{"functionResponse": {"response": {"output": OUTPUT}}}]}
_SAID = [
    {"id": "u1", "timestamp": AT, "type": "user", "content": [{"text": ASKED}]},
    {"id": "g1", "timestamp": AT, "type": "gemini", "content": REPLY, "toolCalls": [_USED]},
]
_WEBUI = {each["id"]: {**each, "parentId": f"m{n - 1}"} for n, each in enumerate(_PLAIN[:2])}
_CLAUDE_AI = [
    {"uuid": "a", "sender": "human", "text": ASKED, "attachments": [{"file_name": "a", "extracted_content": OUTPUT}]},
    {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "created_at": AT, "content": [USE, _text(REPLY)]},
]

SAMPLES: dict[str, Any] = {
    "claude-code.jsonl": [
        _claude_code(1, "user", ASKED),
        _claude_code(2, "assistant", [_text(REPLY), USE]),
        _claude_code(3, "user", [RESULT]),
        {
            "type": "queue-operation",
            "operation": "enqueue",
            "content": "And oil it.",
            "timestamp": AT,
            "sessionId": "s1",
        },
    ],
    "codex.jsonl": [
        _codex("session_meta", id="019cb73c-0000-7000-8000-000000000000", cwd="/code/deck", source="cli"),
        _codex("event_msg", type="task_started", turn_id="019cb73d-0000-7000-8000-000000000000"),
        _codex("response_item", type="message", role="user", content=[_text(ASKED, "input_text")]),
        _codex("event_msg", type="user_message", message=ASKED),
        _codex("response_item", type="function_call", call_id="c1", **CALL["function"]),
        _codex("response_item", type="function_call_output", call_id="c1", output=OUTPUT),
        _codex("response_item", type="message", role="assistant", content=[_text(REPLY, "output_text")]),
    ],
    "gemini.json": {**_GEMINI, "messages": _SAID},
    "gemini.jsonl": [{**_GEMINI, "sessionId": "s2"}, *({**said, "id": f"{said['id']}b"} for said in _SAID)],
    "chatgpt.json": [
        {"id": "c", "current_node": "n2", "mapping": {f"n{n}": _chatgpt(n, *turn) for n, turn in enumerate(_TURNS)}}
    ],
    "claude-ai.json": [{"uuid": "c", "created_at": AT, "chat_messages": _CLAUDE_AI}],
    "open-webui.json": [{"id": "c", "chat": {"history": {"messages": _WEBUI, "currentId": "m1"}, "timestamp": UNIX}}],
    "openclaw.jsonl": _CLAW,
    "openclaw.db": {
        "transcript_events": [
            {"session_id": "s3", "seq": n, "created_at": UNIX, "event_json": e} for n, e in enumerate(_STORED)
        ]
    },
    "hermes.jsonl": [{"session_id": "s1", "active": 1, **each} for each in _PLAIN],
    "hermes.db": {
        "sessions": [{"id": "s2", "source": "cli", "parent_session_id": None}],
        "messages": [
            {"session_id": "s2", **each, "tool_calls": [CALL] if each is _PLAIN[1] else None} for each in _PLAIN
        ],
    },
    "list.json": [*_PLAIN, {"role": "assistant", "content": None, "tool_calls": [CALL]}],
    "list.jsonl": [{"role": "assistant", "name": "Ada", "content": "I prefer teak."}, *_PLAIN],
    "aider.md": f"# aider chat started at 2026-03-04 05:06:07\n\n> aider  \n\n#### {ASKED}  \n\n{REPLY}\n\n> {OUTPUT}  \n",
    "labelled.md": f"# Deck\n\n## User (2026-03-04 05:06)\n\n{ASKED}\n\n## Assistant\n\n{REPLY}\n\n```\nUser: no\n```\n",
    "2026-03-04.md": f"---\ndate: 2026-03-04\n---\n# Deck\n\n{OUTPUT}\n\n- Oil it.\n",
}
