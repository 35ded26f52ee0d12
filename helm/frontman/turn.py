"""One turn: route it, record it, then answer from the record, abstain, acknowledge or chat. It is never empty."""

from contextlib import suppress

from msgspec.structs import replace

from helm.errors import HelmError
from helm.frontman.answering import Answerer
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Reply, Request, Route
from helm.frontman.routing import NEWS, QUESTIONS, Intent, Router
from helm.frontman.voice import Voice
from helm.home.locks import turn_in_flight
from helm.home.settings import Models, Settings
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.memory.recall.vectors import adopt, embed_event
from helm.memory.words import Message, Source, checked
from helm.orders.outbox import waiting
from helm.seats.encoders import Embedder
from helm.seats.engines.protocol import Listener
from helm.store.events import Authority, Event
from helm.store.ledger import Store
from helm.store.masking import MASK, mask

CHAT = Source("chat")


class Frontman:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.conversations = Conversations(store)
        self._erasure = store.last_erasure()
        self.voice = Voice(store, self.conversations, settings)
        standard = Embedder(Models().embedder)  # the one that the shipped weights were fitted to
        chosen = settings.models.embedder
        self.recall = Recall(store, standard if chosen == standard.name else Embedder(chosen))
        self._router = Router(standard)
        self._sir = f", {address}" if (address := settings.operator.addressed_as) else ""
        self._answerer = Answerer(store, self.recall, standard, self.conversations, self._sir)
        with suppress(HelmError):  # a store that cannot be written can still be searched
            adopt(store, self.recall.embedder)
        self.recall.search(Query("warm"))

    def turn(self, request: Request, listener: Listener = lambda piece: True) -> Reply:
        """The listener is given the reply in pieces that join up to its text."""
        text = checked(request.text)
        with turn_in_flight(self.store.home):
            intent = self._router.intent(mask(text)[0])
            message = self.conversations.add(request, Message(text, CHAT, asks=intent.only_asks), request.authority)
            reply, parents = self._reply(request, message, intent, listener)
            parents += [message.id, *(hit.id for hit in reply.evidence)]
            parents += [source for hit in reply.evidence for standing in hit.statements for source in standing.sources]
            self.conversations.add(request, Message(reply.text, CHAT, route=reply.route), Authority.ASSISTANT, parents)
            if not request.off_record:
                embed_event(self.store, self.recall.embedder, message.seq)
        self.voice.read_ahead(request)
        if request.off_record or request.authority is not Authority.OPERATOR:
            return reply
        scope = request.project if request.limited else None  # a reminder must reach the operator in any chat of theirs
        return replace(reply, deliveries=tuple(waiting(self.store, request.conversation, scope)))

    def tidy(self) -> None:
        """Drop from memory what was erased, or said off the record a while ago. Call it every second or so."""
        erasure = self.store.last_erasure()
        if self.conversations.expire() or erasure != self._erasure:
            self._erasure = erasure
            self.voice.drop_cache()
            self._answerer.drop_cache()
            self.recall.drop_cache()

    def _reply(
        self, request: Request, message: Event[Message], intent: Intent, listener: Listener
    ) -> tuple[Reply, list[str]]:
        if intent.kind not in NEWS and (answer := self._answerer.answer(request, message, intent)):
            listener(answer.text)
            return Reply(answer.text, request.conversation, answer.route, answer.evidence, answer.decided), list(
                answer.sources
            )
        reply = self._from_the_record(request, message, intent)
        if reply is None:
            spoken = self.voice.speak(request, message, listener)
            if spoken.text:
                return Reply(spoken.text, request.conversation, "chat"), spoken.parents
            reply = Reply(self._apology(), request.conversation, "chat")
        listener(reply.text)
        return reply, []

    def _from_the_record(self, request: Request, message: Event[Message], intent: Intent) -> Reply | None:
        conversation = request.conversation
        if intent.kind in NEWS and request.off_record:
            return Reply(f"Understood{self._sir}. That stays off the record.", conversation, "chat")
        if intent.kind in NEWS:
            masked = " I masked the credential in it." if MASK in message.payload.text else ""
            return Reply(f"Noted{self._sir}.{masked}", conversation, "act", action="remember")
        return None

    def _apology(self) -> str:
        if self.voice.state == "unavailable":
            return f"For now I can only take notes and answer from the record{self._sir}. {self.voice.detail}"
        return f"My model gave no reply to that{self._sir}. Would you put it another way?"
