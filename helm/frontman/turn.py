"""One turn: route it, record it, then answer from the record, abstain, acknowledge or chat. It is never empty."""

from msgspec.structs import replace

from helm.frontman.grounding import Grounding
from helm.frontman.quotes import Quote
from helm.frontman.replies import Reply, Request
from helm.frontman.routing import Intent, Router
from helm.frontman.voice import Listener, Voice
from helm.home.locks import turn_in_flight
from helm.home.settings import Models, Settings
from helm.memory.hits import Query
from helm.memory.recall import Recall
from helm.memory.vectors import embed_event
from helm.memory.words import Message, Source, checked
from helm.seats.encoders import Embedder, Reranker
from helm.store.events import Authority, Event
from helm.store.ledger import Store
from helm.store.masking import MASK, mask

CHAT = Source("chat")


class Frontman:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.voice = Voice(store, settings)
        standard = Embedder(Models().embedder)  # the one that the shipped weights were fitted to
        chosen = settings.models.embedder
        self.recall = Recall(store, standard if chosen == standard.name else Embedder(chosen))
        self._router = Router(standard)
        self._grounding = Grounding(store, standard, Reranker())
        self._sir = f", {address}" if (address := settings.operator.addressed_as) else ""
        self.recall.search(Query("warm"))

    def turn(self, request: Request, listener: Listener = lambda piece: True) -> Reply:
        """The listener is given the reply in pieces that join up to its text."""
        text = checked(request.text)
        with turn_in_flight(self.store.home):
            intent = self._router.intent(mask(text)[0])
            message = self._record(request, Message(text, CHAT, asks=intent.only_asks), request.authority)
            reply, parents = self._reply(message, intent, listener)
            parents += [message.id, *(hit.id for hit in reply.evidence)]
            self._record(
                replace(request, at=None), Message(reply.text, CHAT, route=reply.route), Authority.ASSISTANT, parents
            )
            embed_event(self.store, self.recall.embedder, message.seq)
        self.voice.read_ahead(request.conversation, request.project)
        return reply

    def _reply(self, message: Event[Message], intent: Intent, listener: Listener) -> tuple[Reply, list[str]]:
        reply = self._from_the_record(message, intent)
        if reply is None:
            spoken = self.voice.speak(message, listener)
            if spoken.text:
                return Reply(spoken.text, message.conversation or "", "chat"), spoken.parents
            reply = Reply(self._apology(), message.conversation or "", "chat")
        listener(reply.text)
        return reply, []

    def _from_the_record(self, message: Event[Message], intent: Intent) -> Reply | None:
        conversation = message.conversation or ""
        if intent.kind == "tell":
            masked = " I masked the credential in it." if MASK in message.payload.text else ""
            return Reply(f"Noted{self._sir}.{masked}", conversation, "act", action="remember")
        if intent.look:
            hits = self.recall.search(Query(intent.question, project=message.project, evidence_only=True))
            hits = [hit for hit in hits if hit.id != message.id or intent.question != message.payload.text]
            grounds = self._grounding.best(intent.question, hits)
            if grounds:
                return Reply(self._quoting(grounds.quote), conversation, "answer", (grounds.quote.hit,))
        if intent.kind == "record":
            return Reply(f"I have no record of that{self._sir}.", conversation, "abstain")
        return None

    def _quoting(self, quote: Quote) -> str:
        hit = quote.hit
        who = hit.who if hit.speaker or hit.authority is Authority.OPERATOR else _OTHERS.get(hit.authority, "a source")
        when = hit.when.capitalize()[0] + hit.when[1:] if hit.undated else f"On {hit.when}"
        return f"{when}{self._sir}, {who} said: “{quote.text}”"

    def _apology(self) -> str:
        if self.voice.state == "unavailable":
            return f"I have kept that{self._sir}, but for now I can only answer from the record. {self.voice.detail}"
        return f"I have kept that{self._sir}, but my model gave no reply to it. Would you put it another way?"

    def _record(
        self, request: Request, words: Message, by: Authority, parents: list[str] | None = None
    ) -> Event[Message]:
        with self.store.write() as tx:
            return tx.append(
                words, by, said_at=request.at, project=request.project, conversation=request.conversation,
                parents=parents or (),
            )  # fmt: skip


_OTHERS = {Authority.ASSISTANT: "an assistant", Authority.PERSON: "someone", Authority.EXTERNAL: "a document"}
