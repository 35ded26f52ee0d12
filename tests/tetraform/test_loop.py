"""The loop, with scripted seats that are reached over HTTP."""

import json
import re
import threading
from datetime import UTC, datetime

import pytest

from helm.home.settings import Seats, Settings, Spending
from helm.memory.forgetting import forget
from helm.orders import queue
from helm.orders.events import Caps, Filed
from helm.orders.records import find_order
from helm.orders.run import Run
from helm.projects.identity import find_project
from helm.projects.policy import change_policy
from helm.seats import consulting
from helm.seats.auditions import Auditioned, script_digest
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.tetraform import loop, projenius
from helm.tetraform.journal import session_of
from tests.providers import Fails, Says

MODELS = {"researcher": "qwen3", "challenger": "llama-4", "friction": "phi-4", "parietal": "mistral"}
PASS = {"claim": "", "grounds": "", "verdict": "pass"}
DOWN = Fails(503)


def work(finding="Disks are cheapest.", status="end", text="Compared prices.", **basis):
    return {
        "work": text,
        "findings": [{"text": finding, **basis}],
        "answer": f"So: {finding}",
        "open_questions": ["And tape?"],
        "status": status,
    }


def challenge(claim="C1.1"):
    return {"claim": claim, "grounds": "It ignores failure rates.", "verdict": "challenge"}


def rule(verdict, **more):
    return {"reason": "Weighed.", "ruling": {"verdict": verdict, **more}}


def keep(side):
    return {"reason": "Compared.", "keep": side}


def marks(*met):
    return {"marks": [{"criterion": n, "why": "No prices.", "met": its} for n, its in enumerate(met, 1)]}


FORK = rule("PURSUE BOTH", researchers_path="Use disks.", challengers_path="Use the cloud.")


class Killed(BaseException):
    pass


class Bench:
    """Each reply's type has a script of its own, whose last line repeats."""

    def __init__(self, store, provider):
        self.store, self.provider, self.asked, self.spending = store, provider, [], Spending(1000)
        self.seat("vllm")
        provider.answering = self.answer

    def seat(self, kind, qualified=True, **models):
        self.engines = {role: f"{kind}:{model}@{self.provider.url}" for role, model in (MODELS | models).items()}
        with self.store.write() as tx:
            for engine in self.engines.values() if qualified else ():
                tx.append(Auditioned(engine, script_digest(), 0.1, 1, 1, 1, 1), Authority.TEST)

    def answer(self, request):
        text = "\n".join(str(message.get("content")) for message in request["messages"])
        kind = re.findall(r'schema: \{"title": "(\w+?)(?:WithoutFork)?"', text)[-1]
        self.asked.append((kind, text))
        lines = self.script[kind]
        line = lines.pop(0) if len(lines) > 1 else lines[0]
        line = line() if callable(line) else line
        return Says(json.dumps(line)) if isinstance(line, dict) else line

    def prompts(self, kind):
        return [text for its, text in self.asked if its == kind]

    def start(self, caps=None, **script):
        self.asked, self.script = [], {
            "Questions": [{"questions": []}],
            "Contract": [{"objective": "Pick a backup.", "criteria": [{"text": "Names one."}, {"text": "Prices it."}]}],
            "Work": [work()], "Review": [PASS], "Signal": [{"signal": 0}], "Assessment": [marks(True, True)],
            "Card": [{"goal": "Other.", "standing": "Early.", "ahead": "More.", "question": "Which?"}], **script,
        }  # fmt: skip
        with self.store.write() as tx:
            filed = Filed("research", "How should I back up photos?", caps=caps)
            self.order = queue.file_order(tx, filed, Authority.OPERATOR, find_project(tx, "desk"))
        return self.attempt()

    def attempt(self):
        with self.store.write() as tx:  # a pause is not waited out
            tx.execute("UPDATE orders SET due = 0")
        self.claim = queue.claim_next(self.store, "worker", external=False)
        Run(self.store, Settings(seats=Seats(**self.engines), spending=self.spending), self.claim).carry_out(
            loop.research
        )
        return find_order(self.store, self.order.id)

    def reply(self, text):
        queue.reply(self.store, self.order, text)
        return self.attempt()

    @property
    def session(self):
        return session_of(self.store, self.order.id)

    @property
    def ruled_out(self):
        return [claim.id for claim in self.session.claims if claim.ruled_out]


@pytest.fixture
def bench(store, provider, monkeypatch):
    """The project's memory has tests of its own."""
    monkeypatch.setattr(consulting, "FIRST_WAIT", 0)
    monkeypatch.setattr(loop, "orient", lambda run, request: "Tape was retracted.")
    monkeypatch.setattr(loop, "conclude", lambda run, session: ())
    return Bench(store, provider)


@pytest.fixture
def desk(store, tmp_path):
    (folder := tmp_path / "desk").mkdir()
    (folder / "prices.txt").write_text("A disk is $60.\n")
    change_policy(store, "desk", workspace=str(folder), commands=("test -f plan.md",))
    return folder


def test_a_reviewed_run_that_meets_its_contract_is_complete_and_leads_with_the_answer(bench):
    order = bench.start(Work=[work("Disks fail.", "checkpoint"), work()])
    assert (order.outcome, order.cycles, len(bench.prompts("Assessment"))) == ("complete", 2, 2)
    assert order.result.split("\n\n")[1] == "So: Disks are cheapest."
    headings = ["Results", "Challenges", "Ruled out", "Open questions", "Contract", "Cost"]
    assert re.findall(r"(?m)^## (.*)", order.result) == headings
    assert all("Tape was retracted." in bench.prompts(kind)[0] for kind in ("Questions", "Work", "Review"))
    before = bench.session
    rebuild(bench.store)
    assert (bench.session, before.outcome, before.warnings) == (before, "complete", ())


def test_two_questions_at_most_are_asked_on_cards_before_the_contract(bench):
    order = bench.start(Questions=[{"questions": ["A?", "B?", "C?"]}, {"questions": ["How much?", "Where?"]}])
    assert re.findall(r"(?m)^([\w ]+): ", order.question) == ["Goal", "Where it stands", "Ahead", "Question"]
    assert ("How much?" in order.question, "Where?" in bench.reply("200 GB").question) == (True, True)
    assert (bench.reply("At home").outcome, "200 GB" in bench.prompts("Contract")[0]) == ("complete", True)


def test_the_challenger_sees_no_history_and_friction_is_one_line(bench):
    bench.start(Work=[work("One.", "continue", "My private musing."), work()], Signal=[{"signal": 3}])
    researcher, challenger = bench.prompts("Work")[1], bench.prompts("Review")[1]
    assert ("musing" in researcher, "musing" in challenger, "C1.1: One." in challenger) == (True, False, True)
    assert [text.count("Friction: 3 (warning)") for text in (researcher, challenger)] == [1, 1]


def test_the_challenger_and_friction_are_asked_at_once(bench):
    both = threading.Barrier(2, timeout=20)
    order = bench.start(Review=[lambda: (both.wait(), PASS)[1]], Signal=[lambda: (both.wait(), {"signal": 1})[1]])
    assert (order.outcome, bench.session.cycles[0].friction) == ("complete", 1)


def test_an_upheld_claim_is_struck_out_and_does_not_block_its_correction(bench):
    order = bench.start(
        Work=[work(), work("Disks are cheapest in pairs.")], Review=[challenge(), PASS], Ruling=[rule("UPHOLD")]
    )
    assert (order.outcome, order.cycles, bench.ruled_out) == ("complete", 2, ["C1.1"])
    assert "Upheld challenge" in bench.prompts("Work")[1]


def test_a_rejected_challenge_leaves_the_claim(bench):
    order = bench.start(Review=[challenge()], Ruling=[rule("REJECT")])
    assert (order.outcome, order.cycles, bench.session.claims[0].reviewed) == ("complete", 1, True)


def test_an_upheld_challenge_that_names_no_finding_leaves_none_of_its_cycle_reviewed(bench):
    order = bench.start(Caps(1), Review=[challenge("The method")], Ruling=[rule("UPHOLD")])
    assert (order.outcome, bench.session.claims[0].reviewed, "No answer survived" in order.result) == (
        "incomplete",
        False,
        True,
    )


@pytest.mark.parametrize(
    "condition", ["foundational premise", "both paths viable", "significant drift", "values judgment"]
)
def test_an_escalation_waits_for_the_operator_whose_word_settles_it(bench, condition):
    order = bench.start(
        Review=[challenge(), PASS], Ruling=[rule("ESCALATE", condition=condition)], Comparison=[keep("challenger")]
    )
    assert (order.status, condition in order.question, "Goal: Pick a backup." in order.question) == (
        "waiting",
        True,
        True,
    )
    assert (bench.reply("The objection is right.").outcome, bench.ruled_out) == ("complete", ["C1.1"])


def test_an_escalation_on_other_grounds_is_no_ruling_and_the_challenge_stays_open(bench):
    order = bench.start(Caps(1), Review=[challenge()], Ruling=[rule("ESCALATE", condition="unsure")])
    assert (order.outcome, "A challenge is open" in order.result) == ("incomplete", True)


def forking(side="challenger"):
    turns = [work(text, "continue") for text in ("Root.", "Disk one.", "Disk two.", "Cloud one.", "Cloud two.")]
    return {
        "Work": [*turns, work()],
        "Review": [challenge(), PASS],
        "Ruling": [FORK],
        "Comparison": [keep(side), keep("researcher")],
    }


def test_a_fork_makes_branches_with_their_own_ledgers_and_compares_them_after_four_cycles(bench):
    order = bench.start(**forking())
    assert [cycle.branch for cycle in bench.session.cycles] == ["main", "1a", "1a", "1b", "1b", "main"]
    for kind in ("Work", "Review"):
        seen = [("Disk one" in text, "Cloud one" in text) for text in bench.prompts(kind)]
        assert (seen[2], seen[4], seen[5]) == ((True, False), (False, True), (False, True))
    assert (order.outcome, bench.ruled_out) == ("complete", ["C1.1", "C2.1", "C3.1"])


def test_two_viable_branches_go_to_the_operator(bench):
    assert "both paths viable" in bench.start(**forking("both")).question
    assert (bench.reply("Disks.").outcome, bench.ruled_out) == ("complete", ["C4.1", "C5.1"])


def test_a_halt_and_a_call_for_alignment_go_to_the_operator_who_can_stop_the_run(bench):
    order = bench.start(Work=[work(), work(status="alignment needed")], Signal=[{"signal": 4}, {"signal": 0}])
    assert "halt" in order.question
    assert "needs your direction" in bench.reply("Think of fire.").question
    order = bench.reply("Stop now.")
    assert (order.outcome, "You stopped it" in order.result, "Think of fire." in bench.prompts("Work")[1]) == (
        "incomplete",
        True,
        True,
    )


def test_three_refused_closes_go_to_the_operator(bench):
    order = bench.start(Assessment=[marks(True, False)])
    assert (order.status, order.cycles, "No prices." in order.question) == ("waiting", 3, True)
    assert "No prices." in bench.prompts("Work")[1]


def test_a_dead_challenger_establishes_nothing_and_dead_friction_is_unknown(bench):
    order = bench.start(Caps(2), Review=[DOWN], Signal=[DOWN])
    assert (order.outcome, "Friction: unknown, unknown" in order.result) == ("incomplete", True)
    assert not any(claim.reviewed for claim in bench.session.claims)


def test_a_challenger_that_comes_back_reviews_what_it_missed(bench):
    order = bench.start(Review=[*[DOWN] * consulting.ATTEMPTS, PASS])
    assert (order.outcome, [cycle.reviewed for cycle in bench.session.cycles]) == ("complete", [True, True])


@pytest.mark.parametrize("failure", [DOWN, Fails(401)])
def test_an_outage_pauses_the_order_however_long_it_lasts(bench, failure):
    order = bench.start(Work=[failure])
    assert order.due > datetime.now(UTC)
    assert {bench.attempt().status for _ in range(queue.MOST_SETBACKS)} == {"queued"}
    bench.script["Work"] = [work()]
    assert (bench.attempt().outcome, len(bench.prompts("Contract"))) == ("complete", 1)


def test_the_daily_cap_pauses_a_run_and_its_own_cap_ends_it(bench):
    bench.seat("compatible")
    bench.spending = Spending(0.01)
    assert bench.start(Caps(dollars=0.6), Work=[work(status="continue")]).status == "queued"
    bench.spending = Spending(0.5)
    assert "spending cap" in bench.attempt().error
    bench.spending = Spending(100)
    order = bench.attempt()
    assert (order.outcome, "cap of $0.60" in order.result, 0.6 <= bench.session.cost < 0.7) == (
        "incomplete",
        True,
        True,
    )


def test_at_the_cap_on_time_or_cycles_what_there_is_is_delivered(bench):
    assert "minutes" in bench.start(Caps(minutes=1e-9)).result
    order = bench.start(Caps(2), Work=[work(status="continue")])
    assert (order.outcome, order.cycles, "So: Disks" in order.result) == ("incomplete", 2, True)


@pytest.mark.parametrize("reply", [Says("Hm."), work() | {"findings": []}, work() | {"answer": " "}])
def test_an_empty_run_is_never_complete(bench, reply):
    assert bench.start(Caps(3), Work=[reply]).outcome == "incomplete"


def test_a_result_that_no_tool_produced_is_struck_out_by_code_and_can_be_put_right(bench, desk):
    invented, read = work("It is $5.", rests_on="tool", log="1.1"), Says(uses=("read_file", {"path": "prices.txt"}))
    corrected = work("It is $60.", text="I retract my claim that I ran a check.", rests_on="tool", log="2.1")
    order = bench.start(Work=[invented, read, corrected])
    assert (order.outcome, order.cycles, bench.ruled_out) == ("complete", 2, ["C1.1"])
    assert "A disk is $60." in bench.prompts("Review")[1]


def test_a_command_criterion_needs_the_allow_list_and_approval_and_its_exit_code_decides(bench, desk):
    terms = [{"text": "Planned.", "command": "test -f plan.md"}, {"text": "Other.", "command": "touch unlisted"}]
    assert "May it run" in bench.start(Contract=[{"objective": "Plan.", "criteria": terms}]).question
    assert (bench.reply("yes").status, bench.session.contract[0].met) == ("waiting", False)
    (desk / "plan.md").write_text("")
    assert (bench.reply("yes").outcome, bench.session.contract[1].command) == ("complete", None)
    assert not (desk / "unlisted").exists()


def test_unqualified_seats_do_two_cycles_say_so_and_are_never_complete(bench):
    bench.seat("vllm", qualified=False, challenger="Qwen/Qwen2.5-7B")
    order = bench.start()
    assert (order.outcome, order.cycles) == ("incomplete", 2)
    assert all(words in order.result for words in ("helm seats audition challenger", "one model family (qwen)"))


def test_a_seat_that_is_changed_in_mid_run_must_qualify_too(bench):
    bench.start(Work=[work(status="alignment needed"), work()])
    bench.seat("vllm", qualified=False, challenger="untried")
    assert bench.reply("Go on.").outcome == "incomplete"


def test_prompts_and_the_ledgers_growth_stay_bounded_over_fifty_cycles(bench):
    turns = [work(f"Finding {n} is " + "long " * 200, "continue", "word " * 500) for n in range(50)]
    assert bench.start(Caps(50), Work=turns).cycles == 50
    for kind in ("Work", "Review", "Signal"):
        assert len(bench.prompts(kind)[-1]) < 1.05 * len(bench.prompts(kind)[19])
    sizes = bench.store.column(
        "SELECT length(parents) + length(body) FROM events JOIN payloads USING (seq) WHERE type != 'post' ORDER BY seq"
    )
    assert sum(sizes[len(sizes) // 2 :]) < 1.1 * sum(sizes[: len(sizes) // 2])


def test_a_kill_at_each_step_resumes_to_the_same_report_and_repeats_no_call(bench, desk, monkeypatch):
    def carried_through():
        script = forking("both") | {"Questions": [{"questions": ["Where?"]}]}
        script["Work"].insert(0, Says(uses=("read_file", {"path": "prices.txt"})))
        go, kills = lambda: bench.start(**script), 0
        while True:
            try:
                order = go()
            except Killed:
                queue.set_back(bench.store, bench.claim, "Killed.", wait=0)
                go, kills = bench.attempt, kills + 1
                continue
            if order.status != "waiting":
                return order.outcome, order.result, sorted(bench.asked), kills
            go = lambda: bench.reply("Disks.")  # noqa: E731

    def dying(run, name, *arguments, step=Run.step):
        fresh, value = not run.finished(name), step(run, name, *arguments)
        if fresh:
            raise Killed
        return value

    *whole, _ = carried_through()
    monkeypatch.setattr(Run, "step", dying)
    *resumed, kills = carried_through()
    assert (resumed, whole[0], kills > 50) == (whole, "complete", True)


def test_forgetting_an_early_step_erases_all_that_followed_from_it(bench):
    bench.start(Work=[work("The vault is in Zurich.", "continue"), work()])
    forget(
        bench.store, bench.store.column("SELECT id FROM events JOIN order_steps USING (seq) WHERE name = 'contract'")
    )
    assert not any(b"Zurich" in path.read_bytes() for path in bench.store.home.root.glob("helm.*"))


def test_a_second_run_is_shown_the_first_ones_results_and_corrections(bench, desk, models, monkeypatch):
    monkeypatch.setattr(loop, "orient", projenius.orient)
    monkeypatch.setattr(loop, "conclude", projenius.conclude)
    turns = [work("One disk is a safe photo backup."), work("Two disks are a safe photo backup.")]
    assert bench.start(Work=turns, Review=[challenge(), PASS], Ruling=[rule("UPHOLD")]).outcome == "complete"
    bench.start(Caps(1))
    assert all(words in bench.prompts("Work")[0] for words in ("Two disks are", "One disk is", "failure rates"))


def test_filing_warns_of_unqualified_seats_and_refuses_a_bad_cap(helm):
    assert "helm seats set researcher" in helm("research", "Heat pumps", "--max-cycles", 3).stderr
    assert "above zero" in helm.fails("research", "Heat pumps", "--max-dollars", "nan")
