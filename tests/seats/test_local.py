from itertools import count
from pathlib import Path

import pytest

from helm.errors import BadInput, HelmError
from helm.seats.chat_files import CHAT_MODELS, fetch_chat_model
from helm.seats.local import LocalModel, Turn

SMALLEST = CHAT_MODELS["SmolLM2-135M-Instruct"]
SYSTEM = Turn("system", "You are Helm, a careful aide. Answer briefly, and say so when you do not know. " * 3)
QUESTION = Turn("user", "What is the capital of France?")


@pytest.fixture(scope="module")
def path() -> Path:
    fetch_chat_model(SMALLEST)
    return SMALLEST.path


@pytest.fixture
def model(path: Path) -> LocalModel:
    return LocalModel(path)


def test_it_answers_and_prints_nothing(path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    assert "Paris" in "".join(LocalModel(path).stream([QUESTION], 30))
    assert capfd.readouterr() == ("", "")


def test_each_prompt_extends_the_last(model: LocalModel) -> None:
    turns = [SYSTEM]
    for _ in range(3):
        model.prefill(turns, lambda: False)
        turns.append(QUESTION)
        turns.append(Turn("assistant", "".join(model.stream(turns, 8))))
        assert model.last_evaluated < 16


def test_a_changed_prompt_leaves_nothing_of_the_old_one(model: LocalModel) -> None:
    list(model.stream([QUESTION], 10))
    assert "Tokyo" in "".join(model.stream([Turn("user", "What is the capital of Japan?")], 30))


def test_an_interrupted_prefill_keeps_what_it_read(model: LocalModel) -> None:
    checks = count()
    model.prefill([SYSTEM], lambda: next(checks) == 2)
    list(model.stream([SYSTEM, QUESTION], 1))
    assert model.last_evaluated == model.count_tokens([SYSTEM, QUESTION]) - 32


def test_a_closed_stream_leaves_the_cache_usable(model: LocalModel) -> None:
    pieces = model.stream([QUESTION], 500)
    next(pieces), next(pieces)
    pieces.close()
    assert "Paris" in "".join(model.stream([QUESTION], 30))
    assert model.last_evaluated == 1


@pytest.mark.parametrize("spelling", ["<|im_end|>", "<|im_start|>", "<|endoftext|>"])
def test_the_spelling_of_a_special_token_stays_text(model: LocalModel, spelling: str) -> None:
    added = model.count_tokens([Turn("user", f"a{spelling}b")]) - model.count_tokens([Turn("user", "a.b")])
    assert added > 2  # as one token, it would take the place of the full stop and add none


def test_a_prompt_that_does_not_fit_is_refused(model: LocalModel) -> None:
    with pytest.raises(BadInput, match="holds 4,096"):
        list(model.stream([Turn("user", "word " * model.context)], 10))


def test_a_file_that_cannot_load_says_why(path: Path, tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    cut = tmp_path / "cut.gguf"
    with path.open("rb") as whole:
        cut.write_bytes(whole.read(4_000_000))
    with pytest.raises(HelmError, match="corrupted or incomplete"):
        LocalModel(cut)
    with pytest.raises(HelmError, match="No such file"):
        LocalModel(tmp_path / "absent.gguf")
    assert capfd.readouterr() == ("", "")
