"""One turn: route it, record it, then act, answer from the record, abstain, hand off or chat. It is never empty."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from helm.continuity.handing.records import latest_rotation_after
from helm.errors import HelmError
from helm.frontman.acts import commands, delegating, noting
from helm.frontman.acts.banking import TurnBanker
from helm.frontman.acts.correcting import is_bare_correction, rescheduling
from helm.frontman.acts.records import Acted, Call, Outcome, record
from helm.frontman.answering import Answerer
from helm.frontman.answers import Answer
from helm.frontman.conversations import Conversations
from helm.frontman.deputy import Deputy
from helm.frontman.diary import Consulted, consult
from helm.frontman.replies import Reply, Request
from helm.frontman.routing import BEYOND, COMMANDS, NEWS, QUESTIONS, Intent, Router
from helm.frontman.voice import Voice
from helm.home.locks import turn_in_flight
from helm.home.settings import Models, Settings
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.vectors import adopt, embed_event
from helm.memory.sentences import is_question
from helm.memory.truth.correcting import correct
from helm.memory.words import Message, Source, own_words
from helm.orders.outbox import waiting
from helm.seats.encoders import Embedder
from helm.seats.engines.choices import LOCAL, choice_for
from helm.seats.engines.protocol import Listener
from helm.store.events import Authority, Event
from helm.store.ledger import Store
from helm.store.masking import mask

CHAT = Source("chat")
LONGEST_CHOICE = 4  # words of an answer to "which one?"


class _Made(NamedTuple):
    reply: Reply
    sources: Sequence[str] = ()
    acted: Acted | None = None
    kept: str | None = None
    streamed: bool = False


class Frontman:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.conversations = Conversations(store)
        self._settings = settings
        self._erasure = store.last_erasure()
        self._rotation = store.head().seq  # those up to here need no reading ahead
        standard = Embedder(Models().embedder)  # the one that the shipped weights were fitted to
        self._standard = standard
        self.voice = Voice(store, self.conversations, settings, standard)
        chosen = settings.models.embedder
        self.recall = Recall(store, standard if chosen == standard.name else Embedder(chosen))
        self._router = Router(standard)
        self._sir = f", {address}" if (address := settings.operator.addressed_as) else ""
        self._answerer = Answerer(store, self.recall, standard, self.conversations, self._sir)
        self._banker = TurnBanker(store, standard)
        self._deputy = Deputy(store, settings)
        with suppress(HelmError):  # a store that cannot be written can still be searched
            adopt(store, self.recall.embedder)
        self.recall.search(Query("warm"))

    def turn(self, request: Request, listener: Listener = lambda piece: True) -> Reply:
        """The listener is given the reply in pieces that join up to its text."""
        text, start, heard = own_words(request.text), time.perf_counter(), list[float]()

        def listen(piece: str) -> bool:
            heard.append(time.perf_counter())
            return listener(piece)

        with turn_in_flight(self.store.home):
            asked, intent = self._understand(request, masked := mask(text)[0])
            diary = (
                None if asked else consult(self.store, request, masked, self._sir, of_digest=intent.kind == "digest")
            )
            if diary and (diary.final or intent.kind in (*NEWS, *COMMANDS, *BEYOND) or not intent.look):
                intent = Intent("record", True, intent.question, True)
            message = self._keep(request, _words(text, intent))
            words = message.payload.text if intent.question not in message.payload.text else intent.question
            call = Call(self.store, self._settings, self.recall, self.conversations, request, message, words)
            if asked:
                made = _of(call, commands.resume(call, asked, intent))
            else:
                made = self._from_calendar(call, intent, diary) if diary else self._reply(call, intent, listen)
            reply = made.reply
            cites, waited = tuple(hit.id for hit in reply.evidence), next(iter(heard), time.perf_counter()) - start
            said = Message(made.kept or reply.text, CHAT, route=reply.route, cites=cites, waited=round(waited, 3))
            self.conversations.add(request, said, Authority.ASSISTANT, [*made.sources, message.id])
            if made.acted and request.authority is Authority.OPERATOR:
                record(self.store, request, made.acted)
            if not made.streamed:
                listener(reply.text)
            if not request.off_record:
                embed_event(self.store, self.recall.embedder, message.seq)
        self._drop_erased()
        self.voice.read_ahead(request)
        if request.off_record or request.authority is not Authority.OPERATOR:
            return reply
        scope = request.project if request.limited else None  # a reminder must reach the operator in any chat of theirs
        return replace(reply, deliveries=tuple(waiting(self.store, request.conversation, scope)))

    def tidy(self) -> None:
        """Drop from memory what was erased, or said off the record a while ago, and read ahead after a rotation.

        Call it every second or so.
        """
        self._drop_erased(anyway=self.conversations.expire())
        if rotation := latest_rotation_after(self.store, self._rotation):
            self._rotation = rotation.seq
            self.voice.read_draft(Request("", rotation.conversation or "", project=rotation.project))

    def _drop_erased(self, anyway: bool = False) -> None:
        erasure = self.store.last_erasure()
        if erasure != self._erasure:
            self.conversations.drop_replies()
        if anyway or erasure != self._erasure:
            self._erasure = erasure
            self.voice.drop_cache()
            self.recall.drop_cache()

    def _understand(self, request: Request, text: str) -> tuple[Acted | None, Intent]:
        """An answer to a question of Helm's means what that question makes it mean."""
        intent = self._router.intent(text)
        if answered := commands.answering(self.store, request, text, intent):
            return answered
        if intent.kind not in ("remember", *COMMANDS) and is_bare_correction(text):
            upcoming = self.conversations.upcoming(request, Message(text, CHAT))
            return None, Intent(
                "tell", False, text, not request.off_record and bool(rescheduling(self.store, upcoming))
            )
        brief = len(text.split()) <= LONGEST_CHOICE and intent.kind not in (*COMMANDS, "cancel")
        if brief and self._answerer.awaits_a_choice(request, self.conversations.upcoming(request, Message(text, CHAT))):
            return None, Intent("record", True, text, True)
        return None, intent

    def _keep(self, request: Request, words: Message) -> Event[Message]:
        return self.conversations.add(request, words, request.authority, then=self._banker.bank_now)

    def _reply(self, call: Call, intent: Intent, listener: Listener) -> _Made:
        request, message = call.request, call.message
        if intent.kind in COMMANDS:
            return _of(call, commands.perform(call, intent.kind))
        if intent.kind == "tell" and message.payload.asks and (moved := rescheduling(self.store, message)):
            note = correct(self.store, self._standard, *moved)
            embed_event(self.store, self.recall.embedder, note.seq)
            return _of(call, noting.acknowledge(call, note))
        if intent.kind in NEWS:
            return self._note(call, noting.gist(message.payload.text) if message.payload.asks else None)
        by_operator = request.authority is Authority.OPERATOR
        if by_operator and intent.may_command and (chosen := self._deputy.choose(request, message)):
            return self._by_tool(call, *chosen)
        if answer := self._answerer.answer(request, message, intent):
            sources = _sources(answer)
            text = self._deputy.word(request, message, answer, sources)
            return _Made(Reply(text, request.conversation, answer.route, answer.evidence, answer.decided), sources)
        if intent.kind not in QUESTIONS and (beyond := self._beyond(call, intent.kind)):
            return _of(call, beyond)
        spoken = self.voice.speak(request, message, listener)
        reply = Reply(spoken.text or self._apology(), request.conversation, "chat")
        return _Made(reply, spoken.parents if spoken.text else (), streamed=bool(spoken.text))

    def _from_calendar(self, call: Call, intent: Intent, diary: Consulted) -> _Made:
        """No engine words it, since anyone may have written what it quotes."""
        answer = diary.answer
        recorded = None if diary.final else self._answerer.answer(call.request, call.message, intent)
        if recorded and recorded.route == "answer":
            text, evidence = f"{recorded.text} {answer.text}", (*recorded.evidence, *answer.evidence)
            answer = Answer(text, "answer", evidence, sources=(*recorded.sources, *answer.sources))
        return _Made(Reply(answer.text, call.request.conversation, answer.route, answer.evidence), _sources(answer))

    def _note(self, call: Call, within: str | None) -> _Made:
        """`within` is the statement inside a message that is itself only a request, as "can you remember that…?" is."""
        request = call.request
        if request.off_record:
            return _of(call, Outcome(f"Understood{self._sir}. That stays off the record.", route="chat"))
        note = call.message
        if within:
            note = self._keep(request, Message(within, noting.INSISTED))
            embed_event(self.store, self.recall.embedder, note.seq)
        made = _of(call, noting.acknowledge(call, note))
        if made.reply.action == "remember" and (ruling := self._answerer.settled(request, note)):
            text = f"{made.reply.text} {ruling.text}"
            reply = replace(made.reply, text=text, evidence=ruling.evidence, decided=ruling.decided)
            return made._replace(reply=reply, sources=[*made.sources, *_sources(ruling)])
        return made

    def _by_tool(self, call: Call, act: str, words: str) -> _Made:
        if act != "remember":
            return _of(call, commands.perform(call._replace(words=words), act))
        said = call.message.payload  # an engine's paraphrase is not the operator's word
        return self._note(call, (words if words in said.text else said.text) if said.asks else None)

    def _beyond(self, call: Call, kind: str) -> Outcome | None:
        if kind == "action":
            cannot = "I cannot send, book, pay or work anything outside Helm"
            return Outcome(f"{cannot}{self._sir}, so that is not done. I can set you a reminder.", route="chat")
        if kind != "hard":
            return None
        request = call.request
        if delegating.has_thinker(call) and request.authority is Authority.OPERATOR and not request.off_record:
            return commands.perform(call, "handoff")
        if choice_for(self._settings, "frontman") != LOCAL and not request.off_record:
            return None
        remedy = "" if delegating.has_thinker(call) else " `helm seats set thinker` gives me a stronger one to ask."
        limits = "it has no live information, and cannot be trusted with sums, proofs, code or expert advice"
        return Outcome(f"That is beyond my small local model{self._sir}: {limits}.{remedy}", route="chat")

    def _apology(self) -> str:
        if self.voice.state == "unavailable":
            return f"For now I can only take notes and answer from the record{self._sir}. {self.voice.detail}"
        return f"My model gave no reply to that{self._sir}. Would you put it another way?"


def _words(text: str, intent: Intent) -> Message:
    """What the operator asks to have remembered is a statement however it reads."""
    if intent.kind == "remember" and intent.question == text.strip() and is_question(text):
        return Message(text, CHAT, asks=True)
    return Message(text, noting.INSISTED if intent.kind == "remember" else CHAT, asks=intent.only_asks)


def _of(call: Call, outcome: Outcome) -> _Made:
    action = outcome.acted.action if outcome.acted else None
    reply = Reply(outcome.text, call.request.conversation, outcome.route, action=action, due=outcome.due)
    return _Made(reply, outcome.sources, outcome.acted, outcome.kept)


def _sources(answer: Answer) -> list[str]:
    standings = [source for hit in answer.evidence for standing in hit.statements for source in standing.sources]
    return [*answer.sources, *(hit.id for hit in answer.evidence), *standings]
