import os
import signal
import subprocess
import sys
from itertools import pairwise

import pytest

from helm.continuity.capsule.lines import Line, Section, marked
from helm.continuity.handing.records import Rotated
from helm.errors import BadInput
from helm.frontman.conversations import Conversations
from helm.frontman.replies import Request, conversation_id
from helm.frontman.rotation import rotate
from helm.frontman.window import MOST_CARRIED, NOTES, Windows
from helm.home.settings import Seats, Settings
from helm.memory.forgetting import forget
from helm.memory.promises.matters import State
from helm.memory.promises.owed import mark, promises
from helm.memory.words import Message, Source
from helm.projects.identity import ensure_project
from helm.projects.policy import change_policy, must_stay_local
from helm.seats.catalogue import chat_model_path
from helm.seats.local import LocalModel
from helm.store.events import Authority
from tests.conftest import CHECKOUT
from tests.frontman.test_turn import awake, turn
from tests.frontman.test_voice import chatting
from tests.providers import Says

CHAT = conversation_id("c")
KILLED = """
import os, signal, sys
from helm.frontman import rotation
from helm.home.paths import find_home
from helm.home.settings import Settings
from helm.store.ledger import Transaction
from helm.wiring import open_store

owner, _, name = sys.argv[1].rpartition(".")
owner = {"": rotation, "Indexer": rotation.Indexer, "Transaction": Transaction}[owner]
step = getattr(owner, name)
def killed(*arguments, **named):
    made = step(*arguments, **named)
    if name != "append" or made.type == "chat.rotated":
        os.kill(os.getpid(), signal.SIGKILL)
    return made
setattr(owner, name, killed)
rotation.rotate(open_store(find_home()), Settings())
"""


@pytest.fixture(scope="module")
def count(models):
    return LocalModel(chat_model_path(models.chat)).count_tokens


@pytest.fixture
def windows(store, count):
    return Windows(Conversations(store), "You are Helm.", count)


def say(store, *texts, project=None):
    with store.write() as tx:
        where = {"conversation": CHAT, "project": project and ensure_project(tx, project)}
        for text in texts:
            said = tx.append(Message(text, Source("chat")), Authority.OPERATOR, **where)
            tx.append(Message("Very good.", Source("chat"), route="chat"), Authority.ASSISTANT, **where)
    return said


def prompt(windows, store, project=None, **options):
    return windows.prompt(Request("", CHAT, project=project), store.head().seq + 1, **options)


def notes(windows, store, project=None, **options):
    turns = prompt(windows, store, project, **options).turns
    return "".join(turn.content for turn in turns if turn.content.startswith(NOTES))


def pending(windows, store):
    return " ".join(line for line in notes(windows, store).splitlines() if line.startswith(("Open", "Next")))


def test_open_items_survive_three_rotations_and_closed_ones_are_never_pending(store, windows):
    say(store, "I'll send Priya the budget by Friday.", "I'll call Marco tomorrow.", "I'll pay Ines on Monday.")
    say(store, "I called Marco.")
    for n in range(3):
        say(store, *(f"We decided that shelf {n}{m} will be made of oak, {m + 2}0 cm deep." for m in range(12)))
        rotate(store, Settings())
        assert [name in pending(windows, store) for name in ("Priya", "Ines", "Marco")] == [True, True, False]
    mark(store, next(promise.id for promise in promises(store) if promise.who == "Ines"), State.DONE)
    assert [name in pending(windows, store) for name in ("Priya", "Ines")] == [True, False]


def test_the_local_model_gets_300_tokens_with_what_is_open_and_an_engine_gets_more(store, windows, count):
    said = say(store, "Hello.")
    plain = prompt(windows, store).turns
    lines = [Line(Section.DONE, f"Run {n} gave 0.{n}8173645 on 4f9a{n}.", (said.id,)) for n in range(40)]
    lines = (*lines, Line(Section.OPEN, "Write to Priya.", (said.id,)))
    with store.write() as tx:
        tx.append(Rotated(said.id, lines, lines), Authority.INFERRED, conversation=CHAT, parents=[said.id])
    assert MOST_CARRIED - 40 < count(prompt(windows, store).turns) - count(plain) <= MOST_CARRIED
    assert "Priya" in pending(windows, store)
    assert len(notes(windows, store, roomy=True).splitlines()) == 1 + len(lines)


def test_the_window_keeps_the_last_exchange_and_then_each_prompt_extends_the_last(store, windows, count):
    say(store, "We decided to call the boat Petrel.", "Hello there.", "Good morning.")
    prompt(windows, store)
    rotate(store, Settings(), "c")
    prompts = [prompt(windows, store).turns]
    assert [turn.content for turn in prompts[0][3:]] == ["Good morning.", "Very good."]
    for n in range(5):
        say(store, f"We decided on {n} oars.")
        prompts.append(prompt(windows, store).turns)
    assert all(after[: len(before)] == before for before, after in pairwise(prompts))
    assert prompt(Windows(Conversations(store), "You are Helm.", count), store).turns == prompts[-1]


def test_an_erasure_takes_the_capsule_and_brings_back_no_older_one(store, windows):
    say(store, "I'll call Marco tomorrow.")
    rotate(store, Settings())
    secret = say(store, "I called Marco.", "We decided to call the boat Petrel.")
    rotate(store, Settings())
    assert "Petrel" in notes(windows, store)
    forget(store, [secret.id])
    assert notes(windows, store) == ""
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%Petrel%'")


def test_a_capsule_stays_in_its_scope(store, windows):
    other = say(store, "We decided to paint it vermilion.", project="borealis").project
    atlas = say(store, "We decided to call the boat Petrel.", project="atlas").project
    event = rotate(store, Settings())
    assert [word in notes(windows, store, atlas) for word in ("Petrel", "vermilion")] == [True, False]
    assert notes(windows, store, other) == ""
    assert event.id in prompt(windows, store, atlas).events
    change_policy(store, "atlas", local_only=True)
    assert must_stay_local(store, None, [event.id])


@pytest.mark.parametrize(
    "step", ["sweep_watched", "Indexer.drain", "take_checkpoint", "build_capsule", "Transaction.append", "_swap"]
)
def test_a_kill_after_any_step_leaves_one_window_or_the_other(store, windows, step):
    project = say(store, "We decided to call the boat Petrel.", "Hello.", project="atlas").project
    old = prompt(windows, store, project)
    killed = subprocess.run([sys.executable, "-c", KILLED, step], env={**os.environ, "PYTHONPATH": str(CHECKOUT)})
    assert killed.returncode == -signal.SIGKILL
    left = prompt(windows, store, project)
    rotate(store, Settings())
    assert "Petrel" in notes(windows, store, project)
    assert left == (prompt(windows, store, project) if step == "_swap" else old)
    made = store.column("SELECT type FROM events WHERE type = 'chat.rotated' OR type LIKE '%checkpoint%'")
    assert len(made) == len(set(made)) == 2


def test_a_running_frontman_reads_the_capsule_ahead_and_takes_in_no_echo_or_aside(home, models):
    with awake(home) as frontman:
        store, voice = frontman.store, frontman.voice
        turn(frontman, "We decided to sell the zebrawood.", "aside", off_record=True)
        head = store.head()
        for chat in (None, "aside"):
            with pytest.raises(BadInput, match="on the record"):
                rotate(store, Settings(), chat)
        assert store.head() == head
        turn(frontman, f"{marked('We decided on zebrawood.')}\nWe decided to call the boat Petrel.", "c")
        turn(frontman, "We decided to sell the zebrawood.", "c", off_record=True)
        assert "Petrel" in str(rotate(store, Settings()).payload)
        frontman.tidy()
        voice._background.submit(int).result()
        assert turn(frontman, "What is the capital of France?", "c").route == "chat"
        assert voice.model.last_evaluated < 20
        assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%zebrawood%'")


def test_the_command_rotates_the_latest_chat_and_marks_what_it_prints(helm, store):
    say(store, "We decided to call the boat Petrel.")
    rotated = helm.json("rotate")
    assert rotated["conversation"] == CHAT
    assert rotated["notes"] == marked("Decisions: We decided to call the boat Petrel.")


def test_a_seated_engine_is_sent_the_longer_capsule(models, home, provider):
    with chatting(home, seats=Seats(frontman=f"vllm:m@{provider.url}")) as chat:
        said = say(chat.store, "Hello.")
        brief, full = ((Line(Section.DONE, text, (said.id,)),) for text in ("In brief.", "In full."))
        with chat.store.write() as tx:
            tx.append(Rotated(said.id, brief, full), Authority.INFERRED, conversation=CHAT, parents=[said.id])
        provider.script[:] = [Says("Three lines, sir.")]
        assert chat("What is a haiku?", CHAT) == "Three lines, sir."
        assert "Done: In full." in str(provider.requests[-1])
