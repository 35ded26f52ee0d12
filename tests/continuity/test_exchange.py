import json
import random
import stat
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from helm.briefing.calendar.records import CalendarAdded
from helm.continuity.exchange.exporting import export
from helm.continuity.exchange.importing import export_at, import_export
from helm.continuity.knowtext import edits, knowtext, revise
from helm.continuity.revival.records import Bound
from helm.errors import BadInput, HelmError
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.beliefs.records import Changed, Proposed, beliefs_where
from helm.memory.decisions.acts import rule
from helm.memory.decisions.rulings import Decided, Ruled, decisions
from helm.memory.entities.cards import everyone
from helm.memory.forgetting import Selection, forget, select
from helm.memory.indexing import Indexer
from helm.memory.promises.matters import State
from helm.memory.promises.owed import mark, promises
from helm.memory.statements.readings import count_unread
from helm.memory.words import Message, Source, remember
from helm.orders.events import Cancelled, Filed, Posted, Requeued
from helm.orders.outbox import post, waiting
from helm.orders.phone.pairing import Link, begin_pairing, load_link
from helm.orders.queue import claim_next, file_order
from helm.orders.reminders import ReminderSet, ReminderTurned, reminders
from helm.projects.identity import ensure_project, find_project, project_names
from helm.projects.lineage import Granted, Linked
from helm.projects.policy import Policy, change_policy, policy_of
from helm.store.events import Authority, new_id
from helm.store.log import read_log
from helm.store.rebuild import rebuild
from helm.store.verify import verify
from helm.sweep.importing import import_paths
from helm.sweep.sources import watch, watches
from helm.wiring import open_store

OPERATOR = Authority.OPERATOR
NOW = datetime(2026, 3, 3, tzinfo=UTC)
TEXTS = ("plain", 'a "quote",\r\n\u2028and\x00more', "```\n# <b>日本語</b> 🙂", ',"sha256":"0"}')
TALK = ("I'll send Marta the invoice by Friday.", "We decided to use Postgres for the billing service.", "Hello.")


@pytest.fixture
def other(tmp_path):
    other = open_store(prepare_home(tmp_path / "other"))
    yield other
    other.close()


@pytest.fixture
def carry(store, other, tmp_path):
    def carry(project=None, source=store, target=other):
        export(source, file := tmp_path / f"{new_id()}.jsonl", project and find_project(source, project))
        tally = import_export(target, file)
        assert verify(target).ok
        return tally

    return carry


def add(store, payload, project=None, parents=(), by=OPERATOR):
    with store.write() as tx:
        return tx.append(payload, by, project=project and ensure_project(tx, project), parents=parents).id


def texts(store):
    return [line.text for line in read_log(store) if line.text]


def state(store, project):
    here = find_project(store, project)
    return (
        [(e.id, e.at, e.text, e.parents, e.details) for e in read_log(store, here) if not e.erased],
        decisions(store, here, None),
        [(b.id, b.status, b.text) for b in beliefs_where(store, "project = ?", here)],
        knowtext(store, here),
        promises(store, project=here, now=NOW),
        everyone(store, here),
    )


def act(store, chance):
    project, text = chance.choice(("atlas", "boreal")), chance.choice(TEXTS)
    here, said = find_project(store, project), remember(store, text, OPERATOR, project).id
    match chance.randrange(6):
        case 0:
            add(store, Decided(new_id(), said, text), project, [said])
        case 1 if made := decisions(store, here, None):
            add(store, Ruled(chance.choice(made).id, chance.choice(("accepted", "revoked", None))))
        case 2:
            lines = [entry.text for entry in knowtext(store, here)["Identity"]] + [new_id(), new_id()]
            with store.write() as tx:
                revise(tx, here, edits(knowtext(tx, here), {"Identity": chance.sample(lines, len(lines) - 1)}))
        case 3:
            add(store, Proposed(belief := new_id(), text, "habit"), project, [said])
            add(store, Changed(belief, "ratified"), project)
            rejected = add(store, Changed(belief, "rejected"), project)
            add(store, Changed(belief, "undone", undoes=rejected), project)
        case 4:
            forget(store, [chance.choice([e.id for e in read_log(store) if e.type == "message"])])


@pytest.mark.parametrize("seed", range(6))
def test_any_history_arrives_the_same_in_a_home_in_use_however_it_is_divided(store, other, carry, seed):
    chance, scope = random.Random(seed), "atlas" if seed % 2 else None
    for project in ("atlas", "boreal"):
        remember(store, "first", OPERATOR, project)
    for _ in range(3):
        remember(other, "Meanwhile, over here.", OPERATOR, "mine")
        for _ in range(12):
            act(store, chance)
        forget(other, carry(scope).forgotten_there)
        head = other.head()
        assert (carry(scope).added, other.head()) == (0, head)
        for project in [scope] if scope else ["atlas", "boreal"]:
            assert state(other, project) == state(store, project)
    rebuild(other)
    assert state(other, "atlas") == state(store, "atlas")
    assert (find_project(other, "boreal") is None) == bool(scope)


def test_what_was_banked_there_is_not_read_again_and_nor_is_its_transcript(store, other, carry, talk, tmp_path):
    talk(*TALK, "I'll call Pavel tomorrow.", project="atlas")
    talk("I sent Marta the invoice.", project="atlas")
    mark(store, promises(store, now=NOW)[0].id, State.DROPPED)
    remember(other, "Hello.", OPERATOR)
    Indexer(other, Models()).drain()
    carry("atlas")
    assert count_unread(other) == 0
    assert state(other, "atlas") == state(store, "atlas") and decisions(other) and everyone(other)
    assert import_paths(other, [tmp_path / "1.jsonl"])[0].added == 0


def test_a_transcript_that_both_swept_stays_single_and_takes_the_verdict(store, other, carry, talk, tmp_path):
    rule(store, talk(*TALK)[0].id, "revoked")
    import_paths(other, [tmp_path / "1.jsonl"])
    Indexer(other, Models()).drain()
    before = texts(other)
    assert (carry().added, carry().added) == (1, 0)
    assert texts(other) == before
    assert [made.status for made in decisions(other, status=None)] == ["revoked"]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda lines: [line.replace(b"two", b"ten") for line in lines], "line 3 was edited"),
        (lambda lines: lines[1:], "line 1 was dropped"),
        (lambda lines: lines[:2] + lines[3:], "line 3 was dropped"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "line 2 was dropped or moved"),
        (lambda lines: lines[:-1], "cut short after line 4"),
        (lambda lines: [*lines[:3], lines[3][:40]], "line 4 is cut short"),
        (lambda lines: lines + lines, "line 6 comes after its trailer"),
        (lambda lines: [lines[0].replace(b":1,", b":2,", 1), *lines[1:]], "upgrade Helm"),
    ],
)
def test_damage_is_named_before_anything_is_stored(store, other, tmp_path, damage, reason):
    for text in ("one", "two", "three"):
        remember(store, text, OPERATOR)
    export(store, file := tmp_path / "a.jsonl")
    file.write_bytes(b"".join(damage(file.read_bytes().splitlines(keepends=True))))
    with pytest.raises(BadInput, match=reason):
        import_export(other, export_at(file))
    assert other.head().seq == 0


def test_what_is_forgotten_here_stays_so_with_all_that_is_later_drawn_from_it(store, other, carry):
    said = remember(store, "the secret", OPERATOR, "atlas").id
    remember(store, "another", OPERATOR, "boreal")
    carry()
    forget(other, [said, *select(other, Selection(project=find_project(other, "boreal")))])
    quoting = add(store, Message("about the secret", Source("chat")), parents=[said], by=Authority.ASSISTANT)
    add(store, Message("my own words", Source("chat")), parents=[quoting])
    remember(store, "yet another", OPERATOR, "boreal")
    carry()
    assert texts(other) == ["my own words"]


def test_what_was_forgotten_there_is_in_no_export_and_an_older_one_does_not_bring_it(store, other, tmp_path):
    said = remember(store, "the zebra's secret", OPERATOR).id
    export(store, tmp_path / "old.jsonl")
    forget(store, [said])
    export(store, tmp_path / "new")
    assert not any(b"zebra" in path.read_bytes() for path in (tmp_path / "new").rglob("*.*"))
    import_export(other, export_at(tmp_path / "new"))
    assert (import_export(other, tmp_path / "old.jsonl").skipped, texts(other)) == (1, [])


def test_a_project_holds_nothing_of_another(store, tmp_path):
    outside = remember(store, "zebra", OPERATOR, "boreal")
    reply = add(store, Message("you said zebra", Source("chat")), "atlas", [outside.id], Authority.ASSISTANT)
    add(store, Message("so, zebra", Source("chat")), "atlas", [reply], Authority.ASSISTANT)
    add(store, Message("thanks", Source("chat")), "atlas", [reply])
    add(store, Linked("depends_on", outside.project), "atlas")
    remember(store, "zebra, in no project", OPERATOR)
    made = export(store, tmp_path / "out", find_project(store, "atlas"))
    written = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.*"))
    assert "thanks" in written and made.withheld == 3
    assert not any(word in written for word in ("zebra", "boreal", outside.id, outside.project, reply))


def test_a_name_that_is_taken_is_changed_and_never_merged(store, other, carry):
    theirs = remember(store, "theirs", OPERATOR, "Atlas").project
    ours = remember(other, "ours", OPERATOR, "atlas").project
    assert (carry().renamed, carry().renamed) == ({"Atlas": "Atlas (imported)"}, {})
    assert (project_names(other)[ours], project_names(other)[theirs]) == ("atlas", "Atlas (imported)")


def test_an_import_starts_nothing_allows_nothing_and_cancels_nothing_at_its_source(store, other, carry, tmp_path):
    change_policy(store, "atlas", local_only=True, workspace="/work", commands=("make",), grants=("command",))
    watch(store, tmp_path)
    atlas = find_project(store, "atlas")
    add(store, Granted(atlas), "boreal")
    add(store, Bound("repository", str(tmp_path), "code"), "atlas")
    reminder = add(store, ReminderSet("call", NOW))
    with store.write() as tx:
        order = file_order(tx, Filed("command", "deploy", "make"), OPERATOR)
        post(tx, order, Posted("delay", "later"), Authority.HARNESS)

    def idle():
        return not (claim_next(other, "w", False) or reminders(other) or waiting(other) or watches(other))

    carry()
    assert idle() and policy_of(other, atlas) == Policy(local_only=True)
    assert not other.rows("SELECT seq FROM standing_grants UNION SELECT seq FROM live_bindings")
    carry(source=other, target=store)
    assert reminders(store) and waiting(store) and store.value("SELECT status FROM orders") == "queued"
    add(store, Requeued("again"), parents=[order.id])
    add(store, ReminderTurned("snoozed", NOW + timedelta(1)), parents=[reminder])
    change_policy(store, "atlas", local_only=False)
    carry()
    assert idle() and policy_of(other, atlas).local_only
    add(store, Cancelled(), parents=[order.id])
    assert carry().shelved == 1


def test_no_sweep_reads_an_export(store, other, tmp_path):
    remember(store, "User: We decided to use Postgres.", OPERATOR)
    (tmp_path / "watched").mkdir()
    export(store, tmp_path / "watched")
    tally, failure = import_paths(other, [tmp_path / "watched"], mine=True)
    assert (tally.added, other.head().seq) == (0, 0) and "own export" in failure


def test_pages_are_private_and_keep_text_as_text(store, tmp_path):
    text = "```\n<script>x</script> ![a](http://example.invalid/a)\n# ../../title"
    with store.write() as tx:
        said = Message(text, Source("chat"), speaker="<img src=a>")
        tx.append(said, Authority.PERSON, project=ensure_project(tx, "../<i>"), conversation="../../up")
    export(store, out := tmp_path / "out")
    [page] = (out / "conversations").iterdir()
    assert [token.content for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"] == [text + "\n"]
    for path in (out, *out.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        html = MarkdownIt().render(path.read_text()) if path.suffix == ".md" else ""
        assert not any(tag in html for tag in ("<script", "<img", "<i>"))


def test_nothing_is_overwritten(store, tmp_path):
    for name in ("a.jsonl", "b"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(BadInput, match="already exists"):
            export(store, tmp_path / name)
        assert (tmp_path / name).read_text() == "mine"
    with pytest.raises(HelmError, match="could not be written"):
        export(store, tmp_path / "no" / "such")


def test_the_commands(store, helm, helm_at, tmp_path):
    remember(store, "The kiln's code is cobalt.", OPERATOR, "atlas")
    assert helm.json("export", "--project", "atlas", tmp_path / "out")["events"] == 2
    with helm_at(tmp_path / "second") as second:
        assert "alone" in second.fails("import", tmp_path / "out", "--project", "x")
        assert second.json("import", tmp_path / "out")["added"] == 2
        assert "cobalt" in json.dumps(second.json("recall", "kiln"))


def test_neither_a_pairing_nor_a_calendar_carries_over(store, other, carry):
    begin_pairing(store.home, Link("https://bots.example", 1, "bot", account=7), "1:the-token-of-no-bot")
    add(store, CalendarAdded("work", "/work.ics"))
    carry()
    assert store.rows("SELECT id FROM calendars") and not other.rows("SELECT id FROM calendars")
    assert load_link(store.home) and not (load_link(other.home) or other.secrets())
