"""An export's Markdown. Stored text is fenced or escaped, so a viewer shows it and does nothing else with it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from helm.continuity.exchange.choosing import Choice
from helm.continuity.exchange.lines import EVENTS, create
from helm.continuity.knowtext import knowtext
from helm.memory.decisions.rulings import decisions_where
from helm.memory.words import PROSE, Words
from helm.projects.identity import project_names
from helm.prose import day, one_line, printable
from helm.store.events import SHORT_ID, Event, id_of
from helm.store.ledger import listed
from helm.store.masking import MASK
from helm.sweep.formats.exports import PAGE_MARK

_ACTIVE = re.compile(r"[\\`*_\[\]<>&#|~!$]")
_SPOKEN = "type IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR project = ?2)"
_TYPES = listed(kind.TYPE for kind in PROSE)


def write_pages(choice: Choice, folder: Path, secrets: Sequence[str]) -> int:
    """Of the events that were chosen. Returns how many conversations there were."""
    pages = _Pages(choice, folder, secrets)
    (folder / "conversations").mkdir(mode=0o700)
    pages.write("decisions.md", chain(["# Decisions"], pages.decisions()))
    pages.write("knowtext.md", chain(["# Knowtext"], pages.knowtexts()))
    opening = (
        "# An export from Helm",
        f"These pages are for reading. `{EVENTS}` holds the whole record, and is what `helm import` reads.",
        "[Decisions](decisions.md) · [Knowtext](knowtext.md)",
        "## Conversations",
    )
    pages.write("README.md", chain(opening, pages.conversations()))
    return pages.count


class _Pages:
    def __init__(self, choice: Choice, folder: Path, secrets: Sequence[str]) -> None:
        self._choice, self._store, self._folder, self._secrets = choice, choice.store, folder, secrets
        self._names = project_names(choice.store)
        self.count = 0

    def write(self, name: str, blocks: Iterable[str]) -> None:
        with create(self._folder / name) as file:
            for block in chain([PAGE_MARK], blocks):
                file.write(f"{self._masked(block)}\n\n".encode())

    def conversations(self) -> Iterator[str]:
        """Writes each one's page, and gives its line in the index."""
        sql = f"""SELECT conversation, project FROM events JOIN payloads USING (seq) WHERE {_SPOKEN}
                  GROUP BY 1, 2 ORDER BY min(unixepoch(said_at))"""
        for conversation, project in self._store.rows(sql, _TYPES, self._choice.project):
            turns = self._turns(conversation, project)
            if first := next(turns, None):
                title = self._plain(first.payload.text, 60) if conversation else "Notes"
                # Ids and a date only: stored text names no file.
                name = f"conversations/{first.said_at.date()}-{id_of(conversation, project)}.md"
                about = f"{day(first.said_at)} · {self._name(project)}"
                self.write(name, chain([f"# {title}", about], map(self._turn, chain([first], turns))))
                self.count += 1
                yield f"- {about} · [{title}]({name})"

    def decisions(self) -> Iterator[str]:
        project = self._choice.project
        sql = "SELECT id FROM decisions WHERE ?1 IS NULL OR project = ?1 ORDER BY said, seq"
        for decision in self._store.column(sql, project):
            for made in decisions_where(self._store, "id = ?", decision, scope=project):
                if self._choice.holds(made.event):
                    status = made.status.replace("_", " ")
                    yield f"## {day(made.at)} · {self._name(made.project)} · {status} · {made.id[:SHORT_ID]}"
                    parts = [("On", made.matter), ("Why", made.reason), *(("Not", no) for no in made.rejected)]
                    yield _fenced("\n".join([made.text, *(f"{label}: {text}" for label, text in parts if text)]))

    def knowtexts(self) -> Iterator[str]:
        sql = "SELECT DISTINCT project FROM knowtext_revisions WHERE ?1 IS NULL OR project = ?1"
        for project in self._store.column(sql, self._choice.project):
            for field, entries in knowtext(self._store, project).items():
                if lines := [entry.text for entry in entries if self._choice.holds(entry.event)]:
                    yield from (f"## {self._name(project)} · {field}", _fenced("\n".join(lines)))

    def _turns(self, conversation: str | None, project: str | None) -> Iterator[Event[Words]]:
        same = "IS" if conversation is None else "="  # only the second can use the index
        sql = f"""SELECT seq FROM events WHERE {_SPOKEN} AND +project IS ?2 AND conversation {same} ?3
                  ORDER BY unixepoch(said_at), seq"""
        for seq in self._store.column(sql, _TYPES, project, conversation):
            yield from (e for e in self._store.events(Words, "WHERE seq = ?", seq) if self._choice.holds(e.id))

    def _turn(self, turn: Event[Words]) -> str:
        who = turn.authority.value + (f" ({self._plain(turn.payload.speaker)})" if turn.payload.speaker else "")
        return f"## {who} · {turn.said_at:%Y-%m-%d %H:%M} · {turn.id[:SHORT_ID]}\n\n{_fenced(turn.payload.text)}"

    def _name(self, project: str | None) -> str:
        return self._plain(self._names.get(project or "", "no project"))

    def _plain(self, text: str, width: int = 200) -> str:
        return _ACTIVE.sub(r"\\\g<0>", one_line(printable(self._masked(text)), width))

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text


def _fenced(text: str) -> str:
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
