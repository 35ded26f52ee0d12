"""Good values for a request's fields, by name, so that damage to one of them gets past the checks on the others."""

# ruff: noqa: RUF024  # the shared lists are never changed

from typing import Any

from helm.briefing import review
from helm.projects.identity import project_names
from helm.store.ledger import Store

SAYINGS = [
    *("We decided to use oak for the deck.", "What did we decide about the deck?", "Remind me tomorrow at 9 to oil it"),
    *("I promised Ada the plans by Friday.", "Think about the roof", "Who is Ada?", "What is on today?", "yes"),
]
HOOKS = [
    {"hook_event_name": "SessionStart", "source": "startup", "cwd": "/code/deck"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "Use pine for the deck.", "cwd": "/code/deck"},
    {"hook_event_name": "PreCompact", "transcript_path": "/code/deck/absent.jsonl"},
]
_EARLIER = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}, {"role": "assistant"}]
_FIXED: dict[str, list[Any]] = {
    **dict.fromkeys(("text", "q", "reason"), SAYINGS),
    **dict.fromkeys(("stream", "off_record", "deep", "evidence_only", "closed"), [True, False]),
    **dict.fromkeys(("k", "n", "page", "fence", "move", "cycles", "minutes", "dollars"), [1, 1, 2]),
    **dict.fromkeys(("max_cycles", "max_minutes", "max_dollars"), [None, None, 1]),
    **dict.fromkeys(("at", "since", "until", "as_of", "on"), ["2026-03-04"]),
    **dict.fromkeys(("conversation", "c", "channel", "person", "name", "who", "model"), ["Ada", "helm"]),
    **dict.fromkeys(("state", "was"), ["open", "done", "dropped"]),
    **dict.fromkeys(("using", "handoff"), [None]),
    "kind": ["think", "research", "external", "decision"],
    "when": ["tomorrow at 9", "every Monday at 9", None],
    "status": ["in_force", "revoked"],
    "verdict": ["accepted", "revoked"],
    "ruling": ["ratify", "edit", "reject", "earlier", "later", "both", "yes", "no"],
    "proposals": [SAYINGS[:1]],
    "ids": [["a"]],
    "messages": [[*_EARLIER, {"role": "user", "content": [{"type": "text", "text": text}]}] for text in SAYINGS],
    "tool_choice": ["auto"],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
}


def field_values(store: Store, path: str) -> dict[str, list[Any]]:
    """Any other field takes an `id`: mostly that of something which the route is about."""
    sql = "SELECT id FROM events WHERE type LIKE ? ORDER BY seq"
    ids = store.column(sql, "order.filed" if "orders/{" in path else "message" if "/source" in path else "%")
    for word, table in (("decisions", "decisions"), ("promises", "statements"), ("statements", "statements")):
        if word in path:
            ids = store.column(f"SELECT id FROM {table}")
    if path.startswith("/review"):
        ids = [question.id for question in review.queue(store)] or ids
    return _FIXED | {"id": ids or ["a"], "project": list(project_names(store))}
