import itertools
import json
import re

import pytest
from msgspec.structs import replace

from helm.continuity.knowtext import FIELDS, edits, knowtext, revise, versions
from helm.home.keys import save_key
from helm.home.settings import Seats, Settings
from helm.memory.forgetting import Selection, forget, select
from helm.orders import queue
from helm.orders.events import Caps, Filed
from helm.orders.run import Run
from helm.projects.identity import ensure_project, find_project
from helm.projects.policy import change_policy
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.engines.choices import choice_for, engine_name
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.tetraform.loop import research
from helm.tetraform.orientation import LOCAL_ROOM, NOTHING, ROLES, ROOM
from helm.tetraform.projenius import conclude, orient
from helm.tetraform.results import open_questions, results, retract
from helm.tetraform.session import Claim, Session
from tests.providers import Fails, Says

HOT, COOL = "The glaze matures at cone 10.", "The glaze matures at cone 6."


class Killed(BaseException):
    pass


def session(*texts, **changes):
    claims = [
        text if isinstance(text, Claim) else Claim(f"C{n}", text, "main", 1, True) for n, text in enumerate(texts, 1)
    ]
    return replace(
        Session("", "How hot?", {}, True, claims=tuple(claims), answer="Hot.", outcome="complete"), **changes
    )


def ruled_out(text, grounds):
    return Claim("C9", text, "main", 1, True, grounds)


@pytest.fixture
def replies(provider):
    """What Projenius says, by field or for "synthesize". Otherwise it changes nothing."""
    replies = {}

    def reply(request):
        field = re.search(r"Your field: (.*)", request["messages"][1]["content"])
        said = replies.get(field[1], {"add": []}) if field else replies.get("synthesize", {"retractions": []})
        return Says(json.dumps(said)) if isinstance(said, dict) else said

    provider.answering = reply
    return replies


@pytest.fixture
def start(store, provider, replies):
    save_key(store.home, provider.url, "key")
    engine = f"openai:gpt-4o@{provider.url}"
    with store.write() as tx:
        name = engine_name(Settings(), choice_for(Settings(seats=Seats(projenius=engine)), "projenius"))
        tx.append(Auditioned(name, script_digest(), 0.1, 1, 1, 1, 1), Authority.TEST)

    def start(project="kiln", hosted=True, caps=None):
        with store.write() as tx:
            filed = Filed("research", "How hot?", caps=caps)
            queue.file_order(tx, filed, Authority.OPERATOR, project and ensure_project(tx, project))
        seats = Seats(**dict.fromkeys(ROLES, engine)) if hosted else Seats()
        return Run(store, Settings(seats=seats), queue.claim_next(store, "worker", external=False))

    return start


def write(store, fields, project="kiln"):
    with store.write() as tx:
        project = project and ensure_project(tx, project)
        revise(tx, project, edits(knowtext(tx, project), fields))


def lines(store, project="kiln"):
    fields = knowtext(store, project and find_project(store, project))
    return {
        field: [re.sub(r"\(\d.*, order \w+\) ", "", entry.text) for entry in entries]
        for field, entries in fields.items()
    }


def confidences(store):
    return {result.text: result.confidence for result in results(store)}


def retraction(store, claim="C1", grounds="It ran off the pot."):
    return {"retractions": [{"result": results(store)[0].id[:10], "claim": claim, "grounds": grounds}]}


def test_only_a_reviewed_standing_claim_of_a_complete_qualified_run_is_established(store, start):
    conclude(start(), session("Sound.", Claim("C2", "Unread.", "main", 2, False), ruled_out("Wrong.", "It is.")))
    conclude(start(), session("Cut short.", outcome="incomplete"))
    conclude(start(), session("Small.", qualified=False))
    assert confidences(store) == {"Sound.": "established"} | dict.fromkeys(
        ("Unread.", "Cut short.", "Small."), "provisional"
    )
    assert all(result.caveats for result in results(store)[1:])


def test_a_repeat_is_not_doubled_but_can_establish(store, start):
    conclude(start(), session(HOT, "x < 5", qualified=False, open_questions=("Why?",)))
    [asked] = open_questions(store)
    conclude(start(), session(HOT.upper().rstrip("."), "x > 5", open_questions=("why",)))
    assert confidences(store) == {HOT: "established", "x < 5": "provisional", "x > 5": "established"}
    assert (results(store)[0].caveats, open_questions(store)) == ((), [asked])


def test_a_later_run_retracts_and_the_next_is_shown_it_all(store, start, replies):
    first = start()
    assert orient(first, "How hot?") == NOTHING
    conclude(first, session(HOT, ruled_out("Use a microwave.", "It is too weak."), open_questions=("Does it run?",)))
    replies["synthesize"] = retraction(store) | {
        "caveats": [{"claim": "C1", "caveat": "One batch."}],
        "answered": [open_questions(store)[0].id[:10]],
    }
    assert f"Retracted: “{HOT}” Grounds: It ran off the pot." in conclude(start(), session(COOL))
    assert (confidences(store), open_questions(store)) == ({HOT: "retracted", COOL: "established"}, [])
    for hosted in (True, False):
        told = orient(start(hosted=hosted), "How hot?")
        assert f"retracted] {HOT} Grounds: It ran off the pot." in told
        assert f"established] {COOL} Caveats: One batch." in told
        assert "“Use a microwave.” Grounds: It is too weak." in told
    assert [orient(start(other), "How hot?") for other in ("loom", None)] == [NOTHING] * 2


def test_a_retraction_needs_grounds_a_reviewed_claim_qualified_seats_and_the_same_project(store, start, replies):
    conclude(start(), session(HOT))
    for project, said, made in [
        ("kiln", retraction(store, grounds=" "), session(COOL)),
        ("kiln", retraction(store, claim="C7"), session(COOL)),
        ("kiln", retraction(store), session(Claim("C1", COOL, "main", 1, False))),
        ("kiln", retraction(store), session(COOL, qualified=False)),
        ("loom", retraction(store), session(COOL)),
    ]:
        replies["synthesize"] = said
        conclude(start(project), made)
        assert confidences(store)[HOT] == "established"


def test_no_run_undoes_the_operators_retraction(store, start):
    conclude(start(), session(HOT))
    retract(store, results(store)[0].id[:6], "I tried it.")
    assert f"“{HOT}” was retracted before, and still is: I tried it." in conclude(start(), session(HOT))
    assert confidences(store) == {HOT: "retracted"}


def test_a_useless_reply_never_overwrites_a_field(store, start, replies):
    write(store, {field: ["Mine."] for field in FIELDS})
    useless = [{"add": ["No change."], "remove": [1]}, {"add": [], "remove": [1]}, {"add": [" "], "remove": [1]}]
    replies |= dict(zip(FIELDS, [*useless, Says("no change"), Says(""), Fails(400), {"text": ""}], strict=True))
    notes = conclude(start(), session(HOT))
    assert lines(store) == {field: ["Mine."] for field in FIELDS} | {
        "Delta Log": ["Mine.", "- Researched “How hot?”, complete. Hot."]
    }
    assert "no usable reply for Valence Mapping, Delta Log, Correction History, Climate Notes" in notes[-1]


def test_fields_merge_but_corrections_and_an_edit_made_meanwhile_stay(store, start, replies):
    write(store, {field: ["Old."] for field in FIELDS})
    run = start()
    write(store, {"Identity": ["Old.", "Meanwhile."]})
    replies |= {field: {"add": ["New."], "remove": [1, 2, 99]} for field in FIELDS}
    conclude(run, session(ruled_out("Wrong.", "It is.")))
    assert lines(store) == {field: ["- New."] for field in FIELDS} | {
        "Identity": ["Meanwhile.", "- New."],
        "Correction History": ["Old.", "- Ruled out: “Wrong.” Grounds: It is.", "- New."],
    }
    forget(store, select(store, Selection([run.order.id])))
    assert lines(store) == {field: ["Old."] for field in FIELDS} | {"Identity": ["Old.", "Meanwhile."]}


def test_unqualified_seats_are_not_consulted_and_only_add(store, start, provider):
    write(store, {field: ["Mine."] for field in FIELDS}, None)
    conclude(start(None), session(HOT, ruled_out("Wrong.", "It is."), qualified=False, open_questions=("Why?",)))
    added = {field: rest for field, (first, *rest) in lines(store, None).items() if rest and first == "Mine."}
    assert (list(added), provider.requests) == (["Open Questions", "Delta Log", "Correction History"], [])
    assert all(", unqualified) " in line[:50] for [line] in added.values())


def test_a_run_at_its_spending_cap_pays_for_nothing_more(store, start, provider):
    notes = conclude(start(caps=Caps(dollars=0)), session(HOT))
    assert ("spending cap" in notes[-1], provider.requests, confidences(store)) == (True, [], {HOT: "established"})


@pytest.mark.parametrize("step", ["projenius", "earlier results", "results kept", "knowtext read", "knowtext kept"])
def test_a_kill_repeats_no_call_and_writes_nothing_twice(store, start, provider, replies, monkeypatch, step):
    conclude(start(), session(HOT, qualified=False))
    replies["synthesize"], journal = retraction(store), queue.journal
    run, made = start(), session(COOL, open_questions=("Why?",))

    def dying(tx, order, done, *rest):
        if done.name == step:
            raise Killed
        return journal(tx, order, done, *rest)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(queue, "journal", dying)
        conclude(run, made)
    for _ in range(2):
        assert conclude(Run(store, run.settings, run._claim), made) == (
            "Results kept: 1 established; see `helm results`.",
            f"Retracted: “{HOT}” Grounds: It ran off the pot.",
            "Knowtext version 2: Open Questions, Delta Log, Correction History.",
        )
    counts = results(store), open_questions(store), versions(store, run.order.project), provider.requests
    assert [*map(len, counts), store.value("SELECT count(*) FROM result_ratings")] == [2, 1, 2, 8, 1]


def test_forgetting_a_run_erases_what_drew_on_it_and_a_rebuild_agrees(store, start, replies):
    conclude(start("loom"), session("The warp is linen."))
    conclude(first := start(), session(HOT, open_questions=("Why?",)))
    orient(second := start(), "How hot?")
    conclude(second, session(COOL))
    forget(store, select(store, Selection([first.order.id])))
    left = results(store)
    rebuild(store)
    assert (results(store), [result.text for result in left]) == (left, ["The warp is linen."])
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%cone%'")


def test_what_came_from_a_local_only_project_reaches_no_hosted_seat(store, start, provider):
    change_policy(store, "diary", local_only=True)
    conclude(start("diary"), session("The secret is ash."))
    (outside := start(None, hosted=False)).saw(results(store)[0].id)
    conclude(outside, session("So use ash.", qualified=False, answer="Use ash.", open_questions=("Which ash?",)))
    assert ("ash" in orient(start(None, hosted=False), "Which?"), provider.requests) == (True, [])
    run = start(None)
    assert orient(run, "Which?") == NOTHING
    conclude(run, session(HOT))
    assert len(provider.requests) == 8
    assert not re.search(r"\bash\b", json.dumps(provider.requests))


def test_orientation_is_bounded_and_leads_with_what_is_relevant(store, start, talk):
    fillers = [
        f"The {a} shelf holds {n} {'plain bowls and ' * 20}cups." for a, n in itertools.product("ABC", range(20))
    ]
    conclude(start(), session(HOT, *fillers, qualified=False))
    for result in results(store)[:40]:
        retract(store, result.id, "It ran off the pot.")
    write(store, {field: [f"Line {n} of a long field." for n in range(300)] for field in FIELDS})
    talk("I've decided to fire with gas, because the wiring is weak.", project="kiln")
    for hosted, room in ((True, ROOM), (False, LOCAL_ROOM)):
        told = orient(start(hosted=hosted), "At what temperature should it be fired?")
        assert room / 2 < len(told) <= room
        assert told.splitlines()[1].endswith(f"{HOT} Grounds: It ran off the pot.")
        assert ("fire with gas" in told, "not shown" in told) == (True, True)


def test_a_projenius_that_passed_no_audition_is_not_consulted(store, start, provider):
    run = start()
    run.settings = Settings(seats=replace(run.settings.seats, projenius=f"openai:untried@{provider.url}"))
    assert "helm seats audition projenius" in conclude(run, session(HOT))[-1]
    assert (provider.requests, confidences(store)) == ([], {HOT: "established"})


def test_through_the_loop_a_second_run_is_shown_the_firsts_results_and_corrections(store, start, provider):
    def work(finding, status):
        return {
            "work": "Tried.",
            "findings": [{"text": finding}],
            "answer": finding,
            "open_questions": [],
            "status": status,
        }

    passed, projenius = {"claim": "", "grounds": "", "verdict": "pass"}, provider.answering
    script = {
        "Questions": [{"questions": []}],
        "Contract": [{"objective": "Find the heat.", "criteria": [{"text": "A cone."}, {"text": "A reason."}]}],
        "Work": [work(HOT, "continue"), work(COOL, "end")],
        "Review": [{"claim": "C1.1", "grounds": "It ran off the pot.", "verdict": "challenge"}, passed],
        "Signal": [{"signal": 1}],
        "Ruling": [{"reason": "It did.", "ruling": {"verdict": "UPHOLD"}}],
        "Assessment": [{"marks": [{"criterion": n, "why": "Given.", "met": True} for n in (1, 2)]}],
    }

    def reply(request):
        lines = script.get(re.search(r'schema: {"title": "(\w+)', request["messages"][1]["content"])[1])
        return Says(json.dumps(lines.pop(0) if lines[1:] else lines[0])) if lines else projenius(request)

    provider.answering = reply
    first = research(start())
    assert (first.outcome, confidences(store)) == ("complete", {COOL: "established"})
    assert "Results kept: 1 established" in first.text
    provider.requests.clear()
    assert "1 result was already in the ledger" in research(start()).text
    [told] = [text for request in provider.requests if "This is cycle 1" in (text := request["messages"][1]["content"])]
    assert f"established] {COOL}" in told
    assert f"Ruled out: “{HOT}” Grounds: It ran off the pot." in told
