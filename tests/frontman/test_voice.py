import threading
import time
from contextlib import closing, contextmanager

import pytest

from helm.frontman import voice as voicing
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request
from helm.frontman.seated import audition_register
from helm.frontman.voice import Voice
from helm.home.paths import prepare_home
from helm.home.settings import Models, Seats, Settings
from helm.memory.words import Message, Source
from helm.seats.chat_files import CHAT_MODELS, fetch_chat_model
from helm.seats.encoders import Embedder
from helm.seats.engines.choices import choice_for
from helm.store.events import Authority
from helm.wiring import open_store
from tests.providers import Says

SMALLEST = CHAT_MODELS["SmolLM2-135M-Instruct"]


class Chat:
    def __init__(self, store, settings):
        self.store, self.settings, self.conversations = store, settings, Conversations(store)
        self.voice = Voice(store, self.conversations, settings, Embedder(Models().embedder))

    def __call__(self, text, conversation="c", listener=lambda piece: True):
        request = Request(text, conversation)
        message = self.conversations.add(request, Message(text, Source("chat")), Authority.OPERATOR)
        said = self.voice.speak(request, message, listener).text
        self.conversations.add(request, Message(said, Source("chat"), route="chat"), Authority.ASSISTANT)
        return said

    def types(self, text, conversation="c"):
        self.voice.read_draft(Request(text, conversation))
        self.voice._background.submit(int).result()


@contextmanager
def chatting(home, **settings):
    fetch_chat_model(SMALLEST)
    with closing(open_store(home)) as store:
        chat = Chat(store, Settings(models=Models(chat=SMALLEST.name), **settings))
        with closing(chat.voice):
            yield chat


@pytest.fixture(scope="module")
def chat(models, tmp_path_factory):
    with chatting(prepare_home(tmp_path_factory.mktemp("home"))) as chat:
        yield chat


def test_each_prompt_extends_the_last_ones_tokens_even_when_the_window_is_cut(chat, monkeypatch):
    chat("Hello.", "long")
    llama, read = chat.voice.model._llama, []
    evaluate = llama.evaluate
    monkeypatch.setattr(llama, "evaluate", lambda tokens: read.append(len(tokens)) or evaluate(tokens))
    sizes = []
    for n in range(9):
        chat(
            f"Here is a question, number {n}, which I put in a good many words to fill the room: what is a cat?", "long"
        )
        read.clear()
        chat.types("", "long")
        sizes.append(len(llama._cached))
        assert chat.voice.model.last_evaluated < 40
        assert sum(read) < 40  # between turns
    assert sizes != sorted(sizes)


def test_a_draft_is_read_ahead_and_stores_nothing(chat):
    text, head = "What is the name of the very long river that runs through the middle of Egypt?", chat.store.head()
    chat.types(text.rpartition(" ")[0], "typed")
    assert chat.store.head() == head
    chat(text, "typed")
    assert chat.voice.model.last_evaluated < 10


def test_two_conversations_each_keep_their_cache(chat):
    for conversation in "abab":
        chat(f"What is a {conversation * 3} battery, and where might one be used about the house?", conversation)
        assert chat.voice.model.last_evaluated < 30


def test_a_long_reply_lets_another_conversation_speak_and_then_carries_on(chat, monkeypatch):
    monkeypatch.setattr(voicing, "SLICE", 4)
    order, other = [], threading.Thread(target=lambda: chat("Name a fruit.", "short", lambda p: not order.append("b")))

    def listen(piece):
        order.append("a")
        if len(order) == 1:
            other.start()
            while not chat.voice._floor.wanted:
                time.sleep(0.01)
        return order.count("a") < 12 or "b" not in order

    chat("Write a long story about a fox.", "story", listen)
    other.join()
    assert order.index("b") <= 4
    assert "a" in order[order.index("b") :]


def test_a_reply_at_its_limit_ends_at_a_sentence_or_a_whole_word(chat, monkeypatch):
    monkeypatch.setattr(voicing, "LONG_TOKENS", 2)
    monkeypatch.setattr(voicing, "GRACE", 3)
    for pieces, said in [
        (["A", " fox", " ran", " a", "cross", "wise", "ly", " home"], "A fox ran acrosswisely…"),
        (["A fox ran across", " the", " wide field", ".", " Then"], "A fox ran across the wide field."),
    ]:
        monkeypatch.setattr(chat.voice.model, "stream", lambda *a, pieces=pieces, **k: (piece for piece in pieces))
        assert chat("Write a story.", "limit") == said


def test_an_empty_turn_is_counted_and_the_retry_cannot_be_empty(chat, monkeypatch):
    llama = chat.voice.model._llama
    generate = llama.generate

    def mute(limit, grammar, bias):
        return generate(limit, grammar, lambda made: {llama.end_token: 100 + bias(made).get(llama.end_token, 0)})

    monkeypatch.setattr(llama, "generate", mute)
    assert chat("Name a fruit.", "mute")
    assert chat.voice.empty_turns == 1


def test_the_local_model_auditions_by_itself_after_a_turn(chat, monkeypatch):
    monkeypatch.setattr(voicing, "QUIET", 0)
    monkeypatch.setattr(voicing, "register_prompts", lambda: ["Good evening.", "Name a fruit."])
    assert chat.voice.canary().state == "pending"
    chat.voice.read_ahead(Request("", "c"))
    chat.voice._background.submit(int).result()
    assert chat.voice.canary().baseline in (0, 0.5, 1)


def test_the_kept_prefix_holds_the_seed_alone_and_damage_is_harmless(chat, tmp_path):
    chat("What is a heron?", "kept")
    kept, seed, model = chat.store.home.root / "seed.cache", chat.voice._windows.seed, chat.voice.model
    content, file = kept.read_bytes(), tmp_path / "copy"
    for damaged, serves in [(content, True), (content[:-9], False), (content[:-1] + b"?", False), (b"", False)]:
        file.write_bytes(damaged)
        assert model.prefill_kept(seed, file, lambda: False) == serves
        assert len(file.read_bytes()) == len(content)
    assert not model.prefill_kept(seed[:1], file, lambda: False)


def test_a_seated_engine_is_retried_guarded_and_watched(models, home, provider):
    with chatting(home, seats=Seats(frontman=f"vllm:m@{provider.url}")) as chat:
        provider.script[:] = Says(" ", length=True), Says("Three lines, sir.")
        assert (chat("What is a haiku?"), chat.voice.empty_turns) == ("Three lines, sir.", 1)
        first, second = (r.get("max_tokens") or r["max_completion_tokens"] for r in provider.requests)
        assert second > first
        assert chat.voice.canary().state == "unavailable"
        audition_register(chat.store, chat.settings, choice_for(chat.settings, "frontman"))
        assert (chat.voice.canary().state, chat.voice.canary().baseline) == ("holding", 1)
        provider.script[:] = [Says("I've sent it.")]  # the words that replace it hold the register, and must not count
        while chat.voice.canary().state == "holding" and len(provider.requests) < 30:
            assert "sent" not in chat("Any news of the walrus?")
        assert chat.voice.canary().state == "slipped"
        assert "walrus" in str(provider.requests[-1]["messages"][:-1])
        chat("Hello.")
        assert "walrus" not in str(provider.requests[-1])
