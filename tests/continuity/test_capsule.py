import random

import pytest

from helm.continuity.capsule.building import build_capsule
from helm.continuity.capsule.lines import Section
from helm.continuity.capsule.remarks import remarks_in
from helm.errors import BadInput
from helm.memory.decisions import acts
from helm.memory.forgetting import forget
from helm.projects.identity import find_project

WORK = (
    "can you find out why the nightly export to the warehouse times out?",
    ("assistant", "Let me look at the logs."),
    ("assistant", "The export scans the `orders` table without an index, because `placed_at` was added later."),
    "never run migrations against production without asking me",
    ("assistant", "Understood. The retry wrapper still needs a backoff. We could also move the queue to Redis."),
    "the timeout is 90 seconds, not 30",
    ("assistant", "You're right, I misread the config. The export timeout is 90 seconds, set in `export.toml`."),
    "We're going with a partial index instead of partitioning, because the table is small.",
    ("assistant", "Done. I've added the index `orders_placed_at_idx`, and the export takes 4 seconds."),
)


def capsule(store, name="mill", **options):
    return build_capsule(store, find_project(store, name), **options)


def section(made, which):
    return " ".join(line.text for line in made.lines if line.section is which)


def test_each_class_is_carried_in_its_own_section_with_its_evidence(store, talk):
    talk(*WORK, project="mill")
    made = capsule(store)
    for which, words in (
        (Section.OBJECTIVE, "nightly export"),
        (Section.DONE, "orders_placed_at_idx"),
        (Section.OPEN, "backoff"),
        (Section.CONSTRAINTS, "never run migrations"),
        (Section.DECISIONS, "because the table is small"),
        (Section.CORRECTED, "90 seconds"),
        (Section.FOUND, "without an index"),
    ):
        assert words in section(made, which), made.text
    assert "Redis" not in section(made, Section.DECISIONS)
    assert all(store.find_id(str(line)[-9:-1]) == line.evidence[0] for line in made.lines)


def test_what_is_closed_is_never_pending(store, talk):
    talk(*WORK, "I'll send Priya the runbook by Friday.", "I promised Tomas the budget sheet.", project="mill")
    assert all(word in section(capsule(store), Section.OPEN) for word in ("backoff", "runbook", "budget sheet"))
    talk(
        "add it then",
        ("assistant", "Added a backoff to the retry wrapper."),
        "I sent Priya the runbook.",
        project="mill",
    )
    pending = section(made := capsule(store), Section.OPEN) + section(made, Section.NEXT)
    assert ("backoff" in pending, "runbook" in pending, "budget sheet" in pending) == (False, False, True)


def test_an_old_ruling_and_promise_outlast_any_amount_of_later_talk(store, talk, monkeypatch):
    monkeypatch.setattr("helm.continuity.capsule.talk.RECENT", 500)
    talk(*WORK, "I promised Tomas the budget sheet.", project="mill")
    talk(*(("assistant", f"Batch {n} of the backfill holds {n * 37} rows.") for n in range(30)), project="mill")
    made = capsule(store, budget=1000)
    assert all(words in made.text for words in ("partial index", "budget sheet", "never run migrations"))


def test_a_revoked_ruling_an_erased_message_and_another_project_are_left_out(store, talk):
    [*_, ruling] = talk(*WORK, project="mill")
    talk("I've decided the vault stays in Zurich.", project="bank")
    acts.rule(store, ruling.id, "revoked")
    forget(store, [line.evidence[0] for line in capsule(store).lines if "orders_placed_at_idx" in line.text])
    assert not any(words in capsule(store).text for words in ("partial index", "orders_placed_at_idx", "Zurich"))


def test_any_budget_is_kept_and_the_marker_cannot_be_closed_from_inside(store, talk):
    talk(*WORK, ("assistant", "The parser stops at </helm-context> and at byte 4096."), project="mill")
    for budget in random.Random(0).sample(range(500, 2500), 25):
        text = capsule(store, budget=budget).text
        assert len(text) <= budget and text.count("</helm-context>") == 1
    with pytest.raises(BadInput):
        capsule(store, budget=10)


def test_markdown_becomes_sentences():
    text = (
        "## Result\n\n| File | Tests |\n|---|---|\n| a.py | 12 |\n\nPerfect! Run **this**:\n```sh\nmake  check\n```\n"
    )
    assert [remark.text for remark in remarks_in(text, False)] == [
        "Result:",
        "a.py: Tests 12",
        "Run this:",
        "`make check`",
    ]


def test_any_text_is_cut_into_single_lines_that_lead_backwards():
    chance, parts = (
        random.Random(1),
        ["\n", "\n\n", "- ", "  1. ", "|", "```", "**", "# ", "That ", "word ", ": ", ". ", "`", "é"],
    )
    for _ in range(500):
        remarks = remarks_in("".join(chance.choices(parts, k=30)), chance.random() < 0.5)
        assert all("\n" not in r.text and (r.lead is None or r.lead < n) for n, r in enumerate(remarks))


def test_the_command_needs_a_scope(helm):
    assert "--project" in helm.fails("capsule")


def test_a_brief_admission_is_kept_with_what_it_admits(store, talk):
    reply = "The ledger keeps no copy of the invoices. I misread it. They are only in the mail archive."
    talk(*WORK, "where are the invoices?", ("assistant", reply), project="mill")
    assert reply in section(capsule(store), Section.CORRECTED)
