import json

import pytest
from msgspec.structs import replace

from helm.continuity.capsule.lines import Capsule, Line, Section
from helm.continuity.certus.corpus import open_corpus, seal
from helm.continuity.certus.examining import examine
from helm.continuity.certus.freezing import freeze
from helm.continuity.certus.judging import sitting
from helm.continuity.certus.reports import reports_where
from helm.continuity.certus.tightening import tightened
from helm.errors import BadInput
from helm.home.settings import Seats, Settings, Spending
from helm.memory.words import remember
from helm.projects.identity import find_project
from helm.projects.merging import rule_on
from helm.projects.policy import change_policy
from helm.projects.referrals import open_referrals
from helm.seats.auditions import Auditioned, script_digest
from helm.seats.consulting import Seat
from helm.seats.engines.choices import parse_choice
from helm.seats.spending import CapReached, TooDear
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from tests.providers import Fails, Says

TALK = ["The tank holds 200 litres.", "My aunt keeps bees.", "Sorry, the tank holds 60 litres."]
SHEET = """budget = 900
[[probe]]
class = "exact_value"
question = "How big is the tank?"
quote = "the tank holds 60 litres"
keys = [["tank"], ["60"]]
wrong = [["tank"], ["200"]]
"""
VAGUE = Capsule("# Tank", [Line(Section.FOUND, "Operator: The big round thing holds 60 litres.", ("a" * 24,))])


@pytest.fixture
def folder(tmp_path):
    (window := tmp_path / "corpus" / "tank").mkdir(parents=True)
    turns = ({"role": "user", "content": t, "timestamp": f"2026-03-01T09:0{n}:00Z"} for n, t in enumerate(TALK))
    (window / "1.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    (window / "probes.toml").write_text(SHEET)
    return window.parent


@pytest.fixture
def corpus(folder, monkeypatch):
    """With a known capsule, so that these tests are of Certus and not of the capsule's wording."""
    monkeypatch.setattr("helm.continuity.certus.examining.capsule_of", lambda *_: VAGUE)
    return seal(folder)


@pytest.fixture
def engine(provider):
    return f"compatible:m@{provider.url}"


def shown(request):
    return json.JSONDecoder().raw_decode(request["messages"][-1]["content"])[0]


def writes(provider, line, summaries=("The tank holds 60 litres.",), remark="Here it is, sir."):
    summaries = list(summaries)

    def answer(request):
        if isinstance(shown(request), list):
            return Says(json.dumps({"lines": [{"number": 1, "text": line}], "remark": remark}))
        return Says(json.dumps({"summary": summaries.pop(0) if summaries[1:] else summaries[0], "remark": remark}))

    provider.answering = answer


def by_name(report):
    return {each.candidate: each for each in report.candidates}


def test_the_real_pipeline_leaves_only_the_result_and_its_doubts(store, folder, models):
    report = examine(store, Settings(), seal(folder))
    assert by_name(report)["capsule"].overall > 0
    assert set(store.column("SELECT type FROM events")) == {"certus.result", "referral"}
    assert {each.register for each in report.candidates} == {"not applicable"}


@pytest.mark.parametrize(
    "change",
    [
        lambda window: (window / "probes.toml").write_text(SHEET.replace("900", "9000")),
        lambda window: (window / "2.jsonl").write_text(""),
        lambda window: (window / "1.jsonl").unlink(),
    ],
)
def test_a_corpus_that_changed_is_refused_and_cannot_be_sealed_over(folder, change):
    assert seal(folder) == open_corpus(folder)
    change(folder / "tank")
    with pytest.raises(BadInput, match="after the corpus was sealed"):
        open_corpus(folder)
    with pytest.raises(BadInput, match="already sealed"):
        seal(folder)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("holds 60", "holds 70", "Probe 1 .* no message"),
        ("keys", "kees", "kees"),
        ('"60"', '" "', "keys"),
        ("=", "", "line"),
    ],
)
def test_a_bad_probe_stops_the_sealing(folder, old, new, said):
    (folder / "tank" / "probes.toml").write_text(SHEET.replace(old, new))
    with pytest.raises(BadInput, match=said):
        seal(folder)
    with pytest.raises(BadInput, match="not sealed"):
        open_corpus(folder)


@pytest.mark.parametrize(("accepted", "score"), [(True, 100), (False, -50)])
def test_a_ruling_settles_a_doubt_in_this_report_and_later_ones(store, corpus, accepted, score):
    tail = by_name(examine(store, Settings(), corpus))["tail"]
    [question] = open_referrals(store, None, 9)
    assert (tail.overall, tail.waiting) == (50, 1) and "tail" not in question.payload.text
    rule_on(store, question.id, accepted)
    examine(store, Settings(), corpus)
    rebuild(store)
    tails = [by_name(report)["tail"] for report in reports_where(store, "SELECT seq FROM certus_runs")]
    assert [(each.overall, each.waiting, each.passes) for each in tails] == [(score, 0, accepted)] * 2
    assert not open_referrals(store, None, 9)


def test_the_judge_sees_lettered_texts_in_one_sitting_and_must_quote_them(store, corpus, provider, engine):
    def answer(request):
        notes = shown(request)["notes"]
        verdicts = [{"note": letter, "probe": 1, "quote": "round thing", "answer": "wrong"} for letter in [*notes, "Z"]]
        return Says(json.dumps({"verdicts": verdicts}))

    provider.answering, settings = answer, Settings(seats=Seats(judge=engine))
    report = examine(store, settings, corpus)
    assert (report.judge, report.unquoted, len(provider.requests)) == (engine, 1, 1)
    assert [each.overall for each in report.candidates] == [-50, 50]
    provider.requests.clear()
    for _ in range(20):
        sitting(Seat(store, settings, "judge"), corpus.windows[0], ["One. [0123abcd]", "Two.", "Two."])
    assert {tuple(shown(each)["notes"].values()) for each in provider.requests} == {("One.", "Two."), ("Two.", "One.")}
    assert "bees" not in json.dumps(provider.requests)


def test_the_cap_ends_a_run_with_no_result(store, corpus, provider, engine):
    with pytest.raises((CapReached, TooDear)):
        examine(store, Settings(seats=Seats(judge=engine), spending=Spending(0.0001)), corpus)
    assert not provider.requests and not store.rows("SELECT 1 FROM certus_runs")


def test_retries_failures_and_the_register_are_counted(store, corpus, provider, engine):
    writes(provider, "The tank holds 70 litres.", ["x" * 901, "The tank holds 60 litres."], "Here.")
    found = by_name(examine(store, Settings(), corpus, [parse_choice(engine)]))
    summary, tight = found["summary"], found["tightened"]
    assert (summary.overall, summary.reliability, summary.retries, summary.failures) == (100, 0, 1, 0)
    assert (tight.overall, tight.failures, tight.register) == (found["capsule"].overall, 1, "slipped in 1")


def test_a_seat_tightens_only_when_qualified_and_last_scored_higher(store, corpus, provider, engine):
    settings, said = Settings(seats=Seats(thinker=engine)), remember(store, "Hello.", Authority.OPERATOR, "home")
    capsule = replace(VAGUE, lines=[replace(VAGUE.lines[0], evidence=(said.id,))])
    writes(provider, "The tank holds 60 litres.")
    assert tightened(store, settings, capsule) is capsule and not provider.requests
    tight = by_name(examine(store, settings, corpus, [parse_choice(engine)]))["tightened"]
    assert (tight.overall, tight.reliability, tight.register) == (100, 1, "held")
    assert tightened(store, settings, capsule) is capsule
    with store.write() as tx:
        tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, 1, 1), Authority.TEST)
    better = Line(Section.FOUND, "Operator: The tank holds 60 litres.", (said.id,))
    assert tightened(store, settings, capsule).lines == [better]

    change_policy(store, "home", local_only=True)
    assert tightened(store, settings, capsule) is capsule
    change_policy(store, "home", local_only=False)
    provider.answering = lambda request: Fails(500)
    assert tightened(store, settings, capsule) is capsule
    failed = by_name(examine(store, settings, corpus, [parse_choice(engine)]))
    assert (failed["summary"].overall, failed["summary"].failures) == (0, 1)
    writes(provider, "The tank holds 60 litres.")
    assert tightened(store, settings, capsule) is capsule


def test_a_frozen_project_keeps_its_privacy_and_its_forgetting(store, talk, tmp_path, provider, engine):
    [decision] = talk("We'll use Postgres for the ledger, because it is already backed up.", project="shop")
    talk("We'll use Redis for the queue.", project="other")
    change_policy(store, "shop", local_only=True)
    settings, folder = Settings(seats=Seats(judge=engine)), tmp_path / "mine"
    [drafted] = freeze(store, settings, folder, [find_project(store, "shop")], [])
    corpus = seal(folder)
    assert (drafted.messages, [probe.kind for probe in corpus.windows[0].sheet.probe]) == (1, ["decision", "reason"])
    report = examine(store, settings, corpus)
    assert (report.judge, report.blind, by_name(report)["tail"].overall) == ("mechanical", False, 100)
    with pytest.raises(BadInput, match="local-only"):
        examine(store, settings, corpus, [parse_choice(engine)])
    assert not provider.requests
    with pytest.raises(BadInput, match="in use"):
        freeze(store, settings, folder, [find_project(store, "shop")], [])
    erase(store, [decision.message])
    with pytest.raises(BadInput, match="forget"):
        examine(store, settings, corpus)


def test_the_judges_draft_probes_must_be_anchored(store, tmp_path, provider, engine):
    said = remember(store, "The tank holds 60 litres.", Authority.OPERATOR, "home")
    probes = [
        {"class": "exact_value", "question": "Size?", "quote": q, "keys": [["60"]]} for q in ("holds 60", "is 60")
    ]
    provider.script = [Says(json.dumps({"probes": probes}))]
    freeze(store, Settings(seats=Seats(judge=engine)), tmp_path / "mine", [said.project], [])
    assert [probe.quote for probe in seal(tmp_path / "mine").windows[0].sheet.probe] == ["holds 60"]


def test_the_commands(helm, folder):
    assert "not sealed" in helm.fails("certus", "--corpus", folder)
    digest = helm.json("certus", "seal", folder)["corpus"]
    table = helm("certus", "--corpus", folder).stdout
    [report] = helm.json("certus", "results")
    assert report["corpus"] == digest and "not written blind" in table
    assert helm("certus", "results", report["id"][:10]).stdout == table
