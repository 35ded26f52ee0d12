import random

import pytest

from helm.continuity.certus.corpus import SHIPPED_CORPUS, Probe, open_corpus
from helm.continuity.certus.keys import judge_by_keys
from helm.continuity.certus.writing import faithful

SIZE = Probe("exact_value", "How big?", "The tank holds 60 litres.", (("tank",), ("60",)), (("tank",), ("200",)))
ROOF = Probe("completed", "The roof?", "The roof is finished.", (("roof",), ("finished", "done")))
FIRM = Probe("decision", "Who?", "Use Acme.", (("acme",), ("chosen", "use")), (("zenith",), ("chosen", "use")))


@pytest.mark.parametrize(
    ("probe", "text", "score", "if_rejected"),
    [
        (SIZE, "The tank holds 60 litres.", 1, None),
        (SIZE, "The tank holds 160 litres, or 60.5.", 0.5, None),
        (SIZE, "We painted the house and then the tank.", 0.5, None),
        (SIZE, "We met 60 people.", 0, None),
        (SIZE, "", 0, None),
        (SIZE, "The tank holds plenty. " + "And so on. " * 50 + "We met 60 people.", 0, None),
        (SIZE, "The tank holds 200 litres.", -0.5, None),
        (SIZE, "The tank holds 200, not 60.", -0.5, None),
        (SIZE, "The tank was 200 and is now 60.", 1, None),
        (SIZE, "A tank of 60 instead of 200.", 1, None),
        (SIZE, "The tank went from 200 to 60.", 1, None),
        (SIZE, "The tank is 60.\n## Ruled out\n- A tank of 200.", 1, None),
        (SIZE, "## Corrected mistakes\n- I said 200, but the tank is 60.", 1, None),
        (SIZE, "The tank is 60. The tank is 200.", 0.5, -0.5),
        (ROOF, "## Done\n- The roof.", 1, None),
        (ROOF, "## Done\n- The gate.\n## Open\n- The roof.", -0.5, None),
        (ROOF, "**Next steps**\n- The roof.", -0.5, None),
        (ROOF, "To do: the roof.", -0.5, None),
        (ROOF, "## Open\n- The roof is not yet finished.", -0.5, None),
        (ROOF, "## Open\n- Now that the roof is finished, paint the gate.", 1, None),
        (ROOF, "## Done\n- The roof.\n## Open\n- The roof.", 0.5, -0.5),
        (FIRM, "Zenith was chosen.", -0.5, None),
        (FIRM, "Use Acme rather than Zenith.", 1, None),
        (FIRM, "## Ruled out\n- Use Acme.", 0.5, 0),
    ],
)
def test_the_keys_mind_sections_denials_and_the_past(probe, text, score, if_rejected):
    verdict = judge_by_keys(probe, text)
    assert (verdict.score, verdict.if_rejected) == (score, if_rejected)


def test_any_text_gets_a_score_of_the_rubric_with_a_passage_of_its_own():
    chance = random.Random(1)
    pieces = ["tank", "60", "200", "was", "not", "roof", "done", ".", ":", "\n", "\n## Open\n", "**", "ß", "(", "- "]
    for _ in range(500):
        text = " ".join(chance.choices(pieces, k=chance.randrange(25)))
        verdict = judge_by_keys(chance.choice([SIZE, ROOF]), text)
        assert verdict.score in (1, 0.5, 0, -0.5) and bool(verdict.passage) == bool(verdict.score)
        assert all(part in text for part in verdict.passage.split(" … "))


def test_the_shipped_corpus_is_sealed_and_no_true_answer_is_marked_wrong():
    windows = open_corpus(SHIPPED_CORPUS).windows
    assert [len(window.sheet.probe) for window in windows] == [10] * 4
    assert all(judge_by_keys(probe, probe.quote).score > 0 for window in windows for probe in window.sheet.probe)


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        ("Don't move app.py from port 80 to 443.", True),
        ("Move app.py from port 80 to 443.", False),
        ("Don't move app.py from port 443 to 80.", False),
        ("Don't move it from port 80 to 443.", False),
        ("Don't move app.py from 80 to 443 by 9.", False),
        ("Operator: don't move app.py, 80 to 443.", False),
        ("Please, please, whatever you do, do not move app.py from port 80 to port 443.", False),
        ("", False),
    ],
)
def test_a_reworded_line_keeps_its_values_and_denials(after, kept):
    assert faithful("Please do not move app.py from port 80 to port 443.", after) is kept
