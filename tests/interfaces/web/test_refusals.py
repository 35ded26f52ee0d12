import pytest

from helm.projects.identity import ensure_project
from tests.interfaces.web.visitor import visiting


@pytest.fixture(scope="module")
def visitor(models, tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("refusals") / "home") as visitor:
        yield visitor


def test_undoing_a_record_that_is_no_message_is_refused(visitor):
    with visitor.store.write() as tx:
        ensure_project(tx, "deck")
    record = visitor.store.value("SELECT id FROM events ORDER BY seq DESC")
    assert "not a correction" in visitor.post(f"memory/corrections/{record}/undo", 400)["detail"]


def test_a_refusal_that_quotes_the_request_stays_one_short_line(visitor):
    detail = visitor.post("api/inbox", 422, text="Done.", **{"\x1b[2J\n" + "a" * 5000: 1})["detail"]
    assert (len(detail) < 600, detail.isprintable(), detail.endswith("not permitted.")) == (True, True, True)
