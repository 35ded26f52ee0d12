from datetime import UTC, datetime

import pytest
from msgspec import Struct

from helm.errors import BadInput, HelmError
from helm.frontman.replies import Request
from helm.frontman.turn import Frontman
from helm.home.keys import save_key
from helm.home.settings import Seats, Settings, Spending
from helm.memory.forgetting import forget
from helm.memory.words import remember
from helm.projects.policy import change_policy
from helm.seats.consulting import Seat
from helm.seats.engines.choices import LOCAL, PROVIDERS, parse_choice
from helm.seats.engines.protocol import Ask, Line, Rejected, Tool, Unavailable
from helm.seats.spending import CallMade, CapReached, open_call, spent_today, usage
from helm.store.events import Authority
from helm.wiring import open_store
from tests.providers import Fails, Says

KEY = "an odd key with no known shape"
HELLO = Ask((Line("system", "Be brief."), Line("user", "Hello.")), max_tokens=200)
LOOK = Tool(
    "look", "Look something up.", {"type": "object", "properties": {"what": {"type": "string"}}, "required": ["what"]}
)
MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "google": "gemini-flash-latest",
    "openai": "gpt-4o",
    "openrouter": "openai/gpt-4o",
}
protocols = pytest.mark.parametrize("name", ["openai", "anthropic", "google", "ollama"])


class Colour(Struct, forbid_unknown_fields=True):
    warm: bool


@pytest.fixture
def seat(store, provider, monkeypatch):
    monkeypatch.setattr("helm.seats.consulting.FIRST_WAIT", 0.001)

    def seat(name, *script, cap=2, project=None, store=store):
        provider.script[:] = script
        save_key(store.home, provider.url, KEY)
        seats = Seats(thinker=f"{name}:{MODELS.get(name, 'm')}@{provider.url}")
        return Seat(store, Settings(seats=seats, spending=Spending(cap)), "thinker", project)

    return seat


@pytest.mark.parametrize("name", PROVIDERS)
def test_every_provider_streams_with_a_limit_and_its_call_is_recorded(store, provider, seat, name):
    said, pieces = remember(store, "Hello.", Authority.OPERATOR), []
    assert (
        seat(name, Says("Good day.")).consult(HELLO, [said.id], lambda piece: not pieces.append(piece)).text
        == "Good day."
    )
    [call], [row] = store.events(CallMade, "WHERE type = 'call'"), usage(store, 1)
    assert ("".join(pieces), call.payload.sent, row.seat, row.tokens_in, row.tokens_out) == (
        "Good day.",
        (said.id,),
        "thinker",
        1000,
        100,
    )
    assert (row.cost > 0) == (name not in ("ollama", "llama-server", "vllm"))
    assert KEY in str(provider.headers)
    assert ": 200" in str(provider.requests[0])
    assert name not in ("llama-server", "compatible") or provider.requests[0]["max_tokens"] == 200


@protocols
def test_a_tool_use_goes_back_with_its_result(provider, seat, name):
    thinker = seat(name, Says(uses=("look", {"what": "tides"})), Says("High at six."))
    first = thinker.consult(Ask(HELLO.lines, (LOOK,)), [])
    assert [(use.name, use.arguments) for use in first.uses] == [("look", {"what": "tides"})]
    assert (
        thinker.consult(Ask((*HELLO.lines, first, Line("tool", "six o'clock", first.uses)), (LOOK,)), []).text
        == "High at six."
    )
    assert "six o'clock" in str(provider.requests[1])
    assert name != "google" or "c2lnbmVk" in str(provider.requests[1])


@protocols
def test_overload_a_broken_stream_and_an_empty_reply_are_each_tried_again(store, provider, seat, name):
    script = Fails(529), Says(uses=("look", {"what": "half"}), breaks=True), Says(length=True), Says("At last.")
    assert seat(name, *script).consult(HELLO, []).text == "At last."
    assert ": 400" in str(provider.requests[3])  # room for reasoning that had used the whole budget
    assert [(row.calls, row.failed) for row in usage(store, 1)] == [(4, 3)]


@protocols
def test_a_long_retry_after_goes_to_the_caller_and_a_bad_key_is_not_retried(provider, seat, name):
    with pytest.raises(Unavailable) as waiting:
        seat(name, Fails(429, headers={"Retry-After": "120"})).consult(HELLO, [])
    with pytest.raises(Rejected, match="refused the key") as refusal:
        seat(name, Fails(401, f"bad key {KEY}")).consult(HELLO, [])
    assert (waiting.value.retry_after, len(provider.requests), KEY in str(refusal.value)) == (120, 2, False)


def test_a_prompt_that_is_too_long_loses_tool_output_and_not_the_request(provider, seat):
    thinker = seat(
        "openai", Says(uses=("look", {"what": "x"})), Fails(400, "maximum context length exceeded"), Says("Done.")
    )
    first = thinker.consult(Ask(HELLO.lines, (LOOK,)), [])
    thinker.consult(Ask((*HELLO.lines, first, Line("tool", "word " * 2000, first.uses)), (LOOK,)), [])
    assert "cut to fit" in str(provider.requests[2])
    assert "Hello." in str(provider.requests[2])


@protocols
def test_structured_output_is_validated_and_never_defaulted(seat, name):
    assert seat(name, Says('{"warm": "very"}'), Says('```json\n{"warm": true}\n```')).consult_for(
        Colour, HELLO, []
    ) == Colour(True)
    with pytest.raises(Unavailable, match="no valid reply"):
        seat(name, Says("Red.")).consult_for(Colour, HELLO, [])


def test_the_local_model_keeps_to_a_schema_by_grammar(store, models):
    ask = Ask((Line("user", "Is red a warm colour?"),))
    assert isinstance(Seat(store, Settings(), "judge", attempts=1).consult_for(Colour, ask, []), Colour)


def test_the_cap_holds_across_restarts_kills_and_erasure(store, provider, seat):
    said = remember(store, "Hello.", Authority.OPERATOR)
    with store.write() as tx:  # a call whose process died, and another from an earlier day
        open_call(tx, CallMade("thinker", "x", reserved=0.01), None, 1)
        tx.append(CallMade("thinker", "x", reserved=9), Authority.HARNESS, said_at=datetime(2020, 1, 1, tzinfo=UTC))
    with pytest.raises(CapReached):
        for _ in range(50):
            seat("openai", Says("Hi."), cap=0.03, store=open_store(store.home)).consult(HELLO, [said.id])
    forget(store, [said.id])
    assert 0.02 < spent_today(store) <= 0.03
    assert len(provider.requests) < 7


def test_nothing_that_derives_from_a_local_only_project_goes_to_a_hosted_seat(store, seat):
    change_policy(store, "clinic", local_only=True)
    private, public = (
        remember(store, "A diagnosis.", Authority.OPERATOR, "clinic"),
        remember(store, "Hello.", Authority.OPERATOR),
    )
    with store.write() as tx:
        quoting = tx.append(public.payload, Authority.ASSISTANT, parents=[private.id])
    assert seat("openai").engine_for([public.id]) != LOCAL
    assert seat("openai").engine_for([quoting.id]) == seat("openai", project=private.project).engine_for([]) == LOCAL
    assert seat("llama-server").engine_for([private.id]) != LOCAL


def test_a_key_reaches_neither_the_store_nor_a_prompt_and_an_inherited_one_no_other_address(
    store, provider, seat, monkeypatch
):
    seat("openai", Says("Hi.")).consult(Ask((Line("user", f"Is {KEY} right?"),)), [])
    remember(store, f"It is {KEY}.", Authority.OPERATOR)
    assert KEY not in str(provider.requests)
    assert not any(KEY.encode() in path.read_bytes() for path in store.home.root.glob("helm.*"))
    monkeypatch.setenv("OPENAI_API_KEY", "inherited")
    assert parse_choice("openai:m@http://127.0.0.1:1").key(store.home) is None


def test_the_frontman_uses_its_engine_except_off_the_record_and_falls_back_when_it_fails(store, provider, models):
    provider.script[:] = Says("A haiku has three lines."), Fails(500)
    frontman = Frontman(store, Settings(seats=Seats(frontman=f"vllm:m@{provider.url}")))
    assert frontman.turn(Request("What is a haiku?", "a")).text == "A haiku has three lines."
    assert frontman.turn(Request("What is a sonnet?", "b", off_record=True)).text
    assert frontman.turn(Request("What is a limerick?", "c")).text
    frontman.voice.close()
    assert "sonnet" not in str(provider.requests)
    assert sorted((row.engine[:5], row.calls, row.failed) for row in usage(store, 1)) == [
        ("local", 1, 0),
        ("vllm:", 2, 1),
    ]


@pytest.mark.parametrize("spelling", ["gpt-4o", "acme:m", "vllm:m", "compatible:m@https://me:secret@127.0.0.1/v1"])
def test_a_misspelt_engine_is_refused(spelling):
    with pytest.raises(BadInput):
        parse_choice(spelling)


def test_an_engine_that_is_down_is_an_error(store, provider, seat):
    thinker = seat("openai")
    provider.close()
    with pytest.raises(HelmError, match="could not be reached"):
        thinker.consult(HELLO, [])
    assert spent_today(store) == 0


def test_an_audition_is_recorded_and_decides_what_an_engine_is_fit_for(helm, provider):
    provider.script[:] = [Says("No record.")]
    assert "--key" in helm.fails("seats", "set", "judge", f"groq:m@{provider.url}")
    helm("seats", "set", "judge", f"compatible:m@{provider.url}", "--key", input=KEY)
    result = helm.json("seats", "audition", "judge")
    assert (result["content"], result["structure"], result["grounding"], result["tools"]) == (1, 0, 0.5, 0.3)
    assert {row["seat"]: row["verdict"] for row in helm.json("seats")}["judge"] == "fell short on structure, grounding"
    assert helm.json("seats", "auditions")[0]["result"] == result
    assert helm.json("usage")["today"] > 0
    assert KEY not in helm.home.settings.read_text()
