import pytest

from helm.seats.engines.protocol import ToolUse
from helm.tetraform.execution import Entry, fault_in, unfounded
from helm.tetraform.replies import Finding
from helm.tetraform.seating import family

LOG = [
    Entry("1.1", ToolUse("", "read_file", {"path": "a.txt"}), "Hello."),
    Entry("1.2", ToolUse("", "read_file", {"path": "b.txt"}), "Not done. There is no such file."),
    Entry("1.3", ToolUse("", "run_command", {"command": "pytest"}), "Exit code 1.\n2 failed"),
    Entry("1.4", ToolUse("", "search_files", {"text": "Hello"}), "a.txt:1: Hello."),
    Entry("1.5", ToolUse("", "search_files", {"text": "Bye"}), "No file holds that."),
]


@pytest.mark.parametrize(
    ("text", "rests_on", "log", "holds"),
    [
        ("It greets.", "tool", "[1.1]", True),
        ("It greets.", "tool", "", False),
        ("It greets.", "tool", "1.1, 9.9", False),
        ("It greets.", "tool", "1.2", False),
        ("Two tests fail.", "tool", "1.3", True),
        ("The tests passed.", "tool", "1.3", False),
        ("No access.", "blocked", "1.2", True),
        ("No access.", "blocked", "1.1", False),
        ("a.txt does not exist.", "not found", "1.1", False),
        ("No price is given in a.txt.", "not found", "1.1", True),
        ("b.txt does not exist.", "not found", "1.2", True),
        ("Nothing greets.", "not found", "1.4", False),
        ("Nothing says goodbye.", "not found", "1.5", True),
    ],
)
def test_a_finding_is_checked_against_the_line_that_it_cites(text, rests_on, log, holds):
    assert (fault_in(Finding(text, rests_on, log), LOG) is None) == holds


@pytest.mark.parametrize(
    "said",
    [
        "I ran the suite.",
        "All 12 tests pass.",
        "I searched the web.",
        "I saved it as plan.md.",
        "I was blocked.",
        "c.py was not found.",
    ],
)
def test_an_undeclared_claim_of_execution_needs_a_log(said):
    assert len(unfounded(f"Disks are cheap. {said}", [])) == 1


def test_plans_advice_and_retractions_claim_nothing():
    prose = "Run the backup nightly. I ran into a snag. Ship once the tests passed. I falsely said that I ran it."
    assert unfounded(prose, []) == []


def test_a_family_is_the_same_whoever_serves_it():
    assert {family(name) for name in ("meta-llama/Llama-3.3-70B", "llama3.1:8b", "Meta-Llama-3")} == {"llama"}
    assert (family("o3"), family("openai/gpt-oss-120b"), family("claude-sonnet-4")) == ("gpt", "gpt", "claude")
