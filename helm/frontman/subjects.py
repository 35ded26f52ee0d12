"""Whom and what a question is about. A record about someone else answers nothing, however well it reads."""

import re
from functools import cached_property

from helm.frontman.quotes import LEAD, Quote
from helm.memory.entities.directory import Entity
from helm.memory.entities.lexicon import fold, is_ordinary
from helm.memory.entities.names import names_in
from helm.memory.entities.spotting import Named, entities_in
from helm.memory.terms import content_words, folded, stem, stems_of
from helm.memory.words import Words
from helm.projects.lineage import may_read
from helm.store.ledger import Reader

TOPIC_LASTS = 8  # messages

# Words of one set name things that are alike to a model, and never each other: a sister is not a brother.
_RIVALS = [
    "mother/mum/mom father/dad sister brother wife husband son daughter aunt uncle niece nephew cousin "
    "grandmother/grandma/gran grandfather/grandpa/grandad grandson granddaughter girlfriend boyfriend",
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february march april june july august september october november december",
]
_RIVAL = {
    stem(word): (n, m)
    for n, row in enumerate(_RIVALS)
    for m, same in enumerate(row.split())
    for word in same.split("/")
}


class Subjects:
    def __init__(self, store: Reader, question: str, project: str | None) -> None:
        self._store, self.question = store, question
        self.named = entities_in(store, question, project)
        known = [named.span for named in self.named]
        self._strangers = [
            stems
            for name in names_in(question)
            if name.plain and not any(span.start < name.span.stop and name.span.start < span.stop for span in known)
            if (stems := stems_of(folded(name.span.of(question))) - _RIVAL.keys())
            if not all(map(is_ordinary, name.key.split())) and name.span.of(question)[1:2].islower()
        ]
        if question.islower():  # so a name shows only by being a rare word that is on record
            rare = (word for word in content_words(question) if word.isalpha() and not is_ordinary(fold(word)))
            sql = f"""SELECT 1 FROM keywords(?1) JOIN passages ON id = keywords.rowid
                     WHERE NOT asks AND {may_read("?2")} LIMIT 1"""
            unnamed = stems_of(question) - stems_of(" ".join(span.of(question) for span in known)) - _RIVAL.keys()
            self._strangers += [{stem(w)} for w in rare if stem(w) in unnamed and store.rows(sql, f'"{w}"', project)]

    @cached_property
    def names(self) -> set[str]:
        """Their stems. Two texts that share only these are about one thing, and may say nothing alike of it."""
        return stems_of(" ".join(named.span.of(self.question) for named in self.named)).union(*self._strangers)

    def mentioned_in(self, quote: Quote) -> set[str]:
        sql = "SELECT entity FROM mentions WHERE message = (SELECT seq FROM events WHERE id = ?)"
        return set(self._store.column(sql, quote.hit.id))

    def fitted_to(self, quote: Quote) -> tuple[str, str] | None:
        """The question and a preface to the quote, so that both call each subject the same. None if it is about another."""
        question, preface, mentioned = self.question, "", self.mentioned_in(quote)
        setting = f"{quote.hit.speaker or ''} {quote.setting}"
        present, missing = stems_of(folded(setting)), list(self._strangers)
        for named in reversed(self.named):
            written = named.span.of(question)
            if (own := stems_of(folded(written))) <= present:
                continue
            if alias := _alias_in(named, setting, mentioned):
                owns = re.search(r"['’]s$", written)
                question = question[: named.span.start] + alias + ("'s" if owns else "") + question[named.span.stop :]
            elif any(entity.id in mentioned for entity in named.candidates):  # by a pronoun
                preface += f"About {written}: "
            elif self._has_look_alike(own, named, setting):
                return None
            elif not written[:2].isupper():  # "PDFs" is a sort of thing, and no subject
                missing.append(own)
        for stems in (stems for stems in missing if not stems & present):
            if not (
                topic := next((text for text in self._talk_before(quote) if stems <= stems_of(folded(text))), None)
            ):
                return None
            preface = preface if topic in preface else f"{preface}{topic} "
        rivals = {_RIVAL[root] for root in stems_of(question) & _RIVAL.keys()}
        theirs = {_RIVAL[root] for root in stems_of(f"{preface} {setting}") & _RIVAL.keys()}
        return None if any(row == 0 or row in dict(theirs) for row, _ in rivals - theirs) else (question, preface)

    def excludes(self, quote: Quote) -> bool:
        """Whether it is plainly about a look-alike."""
        present = stems_of(folded(quote.setting))
        written = ((named, stems_of(folded(named.span.of(self.question)))) for named in self.named)
        return any(not own <= present and self._has_look_alike(own, named, quote.setting) for named, own in written)

    def _talk_before(self, quote: Quote) -> list[str]:
        """A transcript keeps to its subject for a while. In the chat each message may be about something else."""
        hit, reach = quote.hit, TOPIC_LASTS
        if hit.source.via == "chat":
            reach = 0 if any(name.plain for name in names_in(quote.setting)) else 2
        clause = """WHERE conversation = ?1 AND project IS ?2 AND seq < (SELECT seq FROM events WHERE id = ?3)
                    AND type = 'message' ORDER BY seq DESC LIMIT ?4"""
        earlier = self._store.events(Words, clause, hit.conversation, hit.project, hit.id, reach)
        return [said.payload.text[:LEAD] for said in earlier if not (said.payload.route or said.payload.asks)]

    def _has_look_alike(self, own: set[str], named: Named, setting: str) -> bool:
        """Asked about Dana Whitlock, it names Dana Whitfield."""
        others = (stems_of(folded(name.span.of(setting))) for name in names_in(setting) if name.plain)
        return any(own & other and other - own - _words_of(named.candidates) for other in others)


def _alias_in(named: Named, setting: str, mentioned: set[str]) -> str | None:
    for entity in (entity for entity in named.candidates if entity.id in mentioned or len(named.candidates) == 1):
        short = [entity.name.split()[0]] if entity.id in mentioned and entity.name[:1].isupper() else []
        for alias in (*sorted(entity.aliases, key=len, reverse=True), *short):
            if found := re.search(rf"(?<!\w){re.escape(alias)}(?!\w)", setting, re.IGNORECASE):
                return found[0]
    return None


def _words_of(entities: list[Entity]) -> set[str]:
    return stems_of(folded(" ".join(alias for entity in entities for alias in entity.aliases)))
