import pytest

from helm.frontman.routing import COMMANDS, Router


@pytest.fixture(scope="module")
def router(embedder):
    return Router(embedder)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("did i decide to paint the hall green", "whether"),
        ("Have we actually settled on Porto?", "whether"),
        ("what is 17 times 23?", "hard"),
        ("What did Ansel bring me from Ghent?", "record"),
        ("What does Mireille charge us for a deep clean?", "record"),
        ("give me a shout at five to feed the meter", "remind"),
        ("I'd like a careful comparison of standing desks. No hurry.", "research"),
    ],
)
def test_the_kind(router, text, kind):
    assert router.intent(text).kind == kind


@pytest.mark.parametrize(
    "text", ["Long meeting. I need an hour to digest.", "Sang flat at the wedding. We shall never mention it."]
)
def test_talk_is_no_command(router, text):
    assert router.intent(text).kind not in COMMANDS
