"""Helm's own text, coming back by every way in."""

import html
import json
import random

import pytest

from helm.continuity.capsule.lines import Capsule, Line, Section
from helm.errors import BadInput
from helm.memory.decisions.acts import decide
from helm.memory.echoes import part
from helm.memory.words import remember
from helm.store.events import Authority
from helm.sweep.importing import import_paths

LINES = [
    Line(section, f"We decided on zebrawood for shelf {n}.", ("0a" * 12,)) for section in Section for n in range(9)
]
CAPSULE = Capsule("# zebrawood\n3 messages.", LINES).text
ESCAPED = json.dumps({"content": [{"type": "text", "text": CAPSULE}]})
SHAPES = {
    "plain": CAPSULE,
    "fenced": f"```\n{CAPSULE}\n```",
    "quoted": "> " + CAPSULE.replace("\n", "\n> "),
    "mid-line": f"See this: {CAPSULE}",
    "json": ESCAPED,
    "json twice": json.dumps(ESCAPED),
    "json for html": ESCAPED.replace("<", "\\u003c").replace(">", "\\u003e").replace("/", "\\/"),
    "html": html.escape(CAPSULE),
}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def claude_code(text):
    contents = [
        ("user", text),
        ("assistant", [{"type": "text", "text": text}]),
        ("assistant", [{"type": "tool_use", "id": "t", "name": "Write", "input": {"content": text}}]),
        ("user", [{"type": "tool_result", "tool_use_id": "t", "content": text}]),
    ]
    common = {"sessionId": "s", "parentUuid": None, "timestamp": "2026-03-01T09:00:00Z"}
    return lines(
        *(
            {**common, "type": role, "uuid": str(n), "message": {"role": role, "content": content}}
            for n, (role, content) in enumerate(contents)
        )
    )


def aider(text):
    asked = "#### " + text.replace("\n", "  \n#### ")
    return f"# aider chat started at 2026-03-01 09:00:00\n\n{asked}\n\n{text}\n"


FILES = {
    "list.jsonl": lambda text: lines(*({"role": role, "content": text} for role in ("user", "assistant", "tool"))),
    "claude.jsonl": claude_code,
    "talk.md": lambda text: f"User: {text}\n\nAssistant: {text}\n\nUser: Thanks.\n",
    "headed.md": lambda text: f"## User\n\n{text}\n\n## Assistant\n\n{text}\n",
    ".aider.chat.history.md": aider,
    "note.md": lambda text: f"# Shelves\n\n{text}\n",
}


def readable(store):
    """All that banking and recall are made from."""
    return " ".join(
        store.column(
            "SELECT body ->> 'text' FROM events JOIN payloads USING (seq) WHERE type != 'system' AND body ->> 'text' NOT NULL"
        )
    )


@pytest.mark.parametrize("name", FILES)
def test_an_echo_is_kept_apart_in_every_role_and_the_words_around_it_are_read(store, tmp_path, name):
    for n, (shape, echo) in enumerate(SHAPES.items()):
        (path := tmp_path / str(n) / name).parent.mkdir()
        path.write_text(FILES[name](f"Before{n}.\n{echo}\nAfter{n}.").replace('"uuid": "', f'"uuid": "{n}-'))
        assert import_paths(store, [path], None, mine=True)[1] is None
        kept = readable(store)
        assert ("zebrawood" in kept, f"Before{n}" in kept, f"After{n}" in kept) == (False, True, True), shape
        assert import_paths(store, [path], None, mine=True)[0].added == 0
    assert not store.rows("SELECT 1 FROM keywords WHERE keywords MATCH 'zebrawood'")
    assert store.rows("SELECT 1 FROM payloads WHERE body LIKE '%zebrawood%'")


def test_what_is_typed_loses_the_echo_or_is_refused(store):
    assert remember(store, f"{CAPSULE}\nOak it is.", Authority.OPERATOR).payload.text == "Oak it is."
    for text in (CAPSULE, f"Mine.\n{CAPSULE[:200]}\nMine too."):
        with pytest.raises(BadInput, match="Helm's"):
            remember(store, text, Authority.OPERATOR)
    with pytest.raises(BadInput, match="Helm's"):
        decide(store, CAPSULE)
    assert "zebrawood" not in readable(store)


def test_a_capsule_cut_at_either_end_is_known_and_talk_of_the_marker_is_not_one():
    rows = CAPSULE.split("\n")
    assert part("\n".join(["$ head", *rows[:9]])).rest == "$ head"
    assert part("\n".join(["$ tail", *rows[-20:]])).rest == "$ tail"
    for text in ("What is <helm-context> for? Use oak.", "It ends with </helm-context>, I think."):
        assert part(text).rest == text
    assert part(f"What is <helm-context> for? Use oak.\n{CAPSULE}").rest == "What is <helm-context> for? Use oak."


def test_any_mixture_keeps_every_own_word_and_no_echo():
    chance = random.Random(10)
    for _ in range(100):
        pieces = [chance.choice([f"own{n}.", *SHAPES.values()]) for n in range(6)]
        rest = part("\n".join(pieces)).rest
        assert "zebrawood" not in rest
        assert all(piece in rest for piece in pieces if piece.startswith("own"))
