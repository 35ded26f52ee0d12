"""The tools that read a project's memory, and add to it. Their docstrings are what the agent reads."""

from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from helm.errors import BadInput
from helm.interfaces.mcp import wording
from helm.interfaces.mcp.scope import Scope, the_one
from helm.interfaces.searching import Searcher
from helm.memory import words
from helm.memory.decisions.rulings import in_present_words, latest_decisions
from helm.memory.entities.cards import brief_card, most_mentioned, the_entity
from helm.memory.recall.hits import Query
from helm.memory.recall.moments import first_moment, last_moment
from helm.memory.sentences import sentences
from helm.projects.lineage import readable
from helm.projects.policy import local_only
from helm.prose import day, one_line
from helm.store.events import SHORT_ID, Authority
from helm.store.ledger import listed
from helm.store.log import log_lines
from helm.store.masking import MASK

PAGE = 50  # decisions, or names
LONGEST_SOUGHT = 600  # characters of a note by which an earlier copy is looked for

Offset = Annotated[int, Field(ge=0, le=1 << 40)]
Date = Annotated[str | None, Field(description="Such as 2026-03-01. That day is included.", max_length=100)]
Text = Annotated[str, Field(max_length=2000)]


def client_name(context: Context) -> str:
    """What the client calls itself: a label for the record, which earns it nothing."""
    given = context.session.client_params
    name = one_line("".join(filter(str.isprintable, given.client_info.name[:200])), 40) if given else ""
    return name or "an MCP client"


class Memory:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._store = scope, scope.store
        self._searcher = Searcher(scope.store.home)

    def recall(
        self,
        query: Annotated[Text, Field(description="A question, some keywords, or an exact identifier.")],
        k: Annotated[int, Field(ge=1, le=30, description="How many hits.")] = 8,
        person: Annotated[Text | None, Field(description="Said by them or naming them; `me` is the operator.")] = None,
        since: Date = None,
        until: Date = None,
        tool_output: Annotated[bool, Field(description="Search past commands and tool output too.")] = False,
    ) -> str:
        """Search this project's past conversations and notes, in every tool, by keyword and by meaning.

        Use it before asking the operator something that they may already have said. The best matches come first, even
        if none is good. Each says who said it and when, and whether it has been superseded. `evidence` opens one.
        """
        project = self._scope.to_read()
        asked = Query(query, k, None, not tool_output, person, None, first_moment(since), last_moment(until))
        found = self._searcher.search(asked, self._scope.name_of(project))
        within = readable(self._store, project)  # the frontman was given a name, which may just have moved
        hits = [
            hit
            for hit in found
            if hit.project in within
            and self._scope.may_leave(hit.id, *(source for each in hit.statements for source in each.sources))
        ]
        entries = (wording.hit_entry(hit, query) for hit in hits)
        return wording.fitted(entries, "Only the best {} fit.") or "Nothing on record matches."

    def evidence(
        self,
        id: Annotated[Text, Field(description="From the square brackets in another tool's result.")],
        offset: Annotated[Offset, Field(description="The character to start from, in a long record.")] = 0,
    ) -> str:
        """Read one record word for word, with who said it, when and where. Use it to check a hit or a capsule's line."""
        within = readable(self._store, self._scope.to_read())
        [line] = log_lines(self._store, "WHERE id = ?", the_one(self._scope.ids(id, "events"), "record"))
        if line.erased:
            return "That record was erased."
        # Helm's own replies, and a harness's summaries, may repeat what was said anywhere.
        second_hand = line.type == words.System.TYPE or line.details.get("route")
        sql = "SELECT DISTINCT project FROM events WHERE id IN (SELECT value FROM json_each(?))"
        from_outside = set(self._store.column(sql, listed(line.parents))) - set(within)
        if not line.text or second_hand or from_outside or not self._scope.may_leave(line.id):
            raise BadInput("That record is not evidence that an agent can open.")
        if offset >= len(line.text):
            raise BadInput(f"That record has only {len(line.text):,} characters.")
        place = line.source.get("via") and words.Source(line.source["via"], line.source["path"], line.source["line"])
        facts = day(line.at), line.type, wording.voice(line.authority, line.details.get("speaker"))
        heading = ", ".join([*facts, *([one_line(place.where, 80)] if place else [])])
        return f"[{line.id[:SHORT_ID]}] {heading}:\n{wording.page(line.text, offset)}"

    def decisions(self, skip: Annotated[Offset, Field(description="How many of the newest to pass over.")] = 0) -> str:
        """List the operator's decisions that are in force in this project, newest first, with reasons and what was rejected.

        Check them before proposing a design, a dependency or a change of course. Only the operator can make or change one.
        """
        project = self._scope.to_read()
        with self._store.snapshot():
            found = latest_decisions(self._store, project, "in_force", PAGE + 1, skip)
            shown = [made for made in found[:PAGE] if self._scope.may_leave(made.event)]
            entries = [wording.decision_entry(made) for made in in_present_words(self._store, shown, project)]
        if len(found) > PAGE:
            entries.append(f"There are older ones: call again with skip {skip + PAGE}.")
        nothing = "There are no more." if skip else "No decision is in force in this project."
        return wording.fitted(entries, "There are older ones: call again with {} more in skip.") or nothing

    def who(
        self, name: Annotated[Text | None, Field(description="A name, or a relation such as 'my manager'.")] = None
    ) -> str:
        """What this project has on record about a person, organisation or thing. With no name, list the most mentioned."""
        store, project = self._store, self._scope.to_read()
        with store.snapshot():
            if name:
                entries = wording.card_entries(brief_card(store, the_entity(store, name, project), project))
            else:
                known = most_mentioned(store, PAGE, project=project)
                entries = (f"- {one_line(each.name, 90)}, {kind}" for each, kind in known)
            return wording.fitted(entries, "No more fits.") or "Nobody has been mentioned in this project."

    def capsule(
        self, context: Context, budget: Annotated[int, Field(ge=500, le=20_000, description="Characters.")] = 10_000
    ) -> str:
        """Where this project stands: its objective, what is done, open and next, constraints, decisions and dead ends.

        Call it once, when starting work here or after losing context. Each line ends with an id for `evidence`.
        """
        from helm.continuity.capsule.building import build_capsule
        from helm.continuity.handing.handoffs import record_handoff

        project = self._scope.to_read()
        made = build_capsule(self._store, project, budget=budget)
        while (size := len(made.text.encode())) > wording.ROOM:
            made = build_capsule(self._store, project, budget=len(made.text) * wording.ROOM // size)
        record_handoff(self._store, made, client_name(context), project, authority=Authority.ASSISTANT)
        return made.body

    def remember(self, text: Annotated[str, Field(description="A few sentences that make sense alone.")]) -> str:
        """Keep something new for later conversations in this project, such as a finding, a cause or a dead end.

        It is kept as an assistant's claim, never as the operator's word or decision. Do not save what Helm told you.
        """
        if earlier := self._repeated(text := words.own_words(text)):
            return f"That is already on record, as [{earlier[:SHORT_ID]}]."
        kept = words.remember(self._store, text, Authority.ASSISTANT, self._scope.name_of(self._scope.to_write()))
        return f"Kept, as [{kept.id[:SHORT_ID]}]." + " A credential in it was masked." * (MASK in kept.payload.text)

    def _repeated(self, text: str) -> str | None:
        """The message that already says it, word for word. An agent that saves what it recalls leaves the marker behind."""
        wanted = _plain(text)
        project = self._scope.found()
        if project is None or project in local_only(self._store):
            return None
        near = self._searcher.search(Query(text[:LONGEST_SOUGHT], 20), self._scope.name_of(project))
        standing = [hit.id for hit in near if not any(each.outdated for each in hit.statements)]
        for event in self._store.events_named(words.Words, standing):
            said = event.payload.text
            if wanted in (whole := _plain(said)) and (
                wanted == whole or any(wanted == _plain(span.of(said)) for span in sentences(said))
            ):
                return event.id
        return None


def _plain(text: str) -> str:
    return " ".join(text.split()).rstrip(".")
