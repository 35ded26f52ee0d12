from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from helm.errors import HelmError
from helm.home.settings import Models
from helm.seats.encoders import Embedder, Reranker

TEXTS = [
    "The invoice from the plumber is due on Friday, and it is for more than we agreed.",
    "My sister lives in Lisbon.",
    "We chose SQLite.",
]


@pytest.fixture(scope="module")
def embedder() -> Embedder:
    return Embedder(Models().embedder)


def test_a_question_is_nearest_to_its_answer(embedder: Embedder) -> None:
    vectors = embedder.embed(TEXTS)
    questions = embedder.embed(["When must I pay the bill?", "Where is my sibling's home?", "Which database?"])
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    assert (questions @ vectors.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(embedder: Embedder) -> None:
    alone = np.vstack([embedder.embed([text]) for text in TEXTS])
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(vectors, alone) for vectors in pool.map(embedder.embed, [TEXTS] * 8))


def test_any_text_has_a_unit_vector(embedder: Embedder) -> None:
    vectors = embedder.embed(["", " \n", "\x00", "half an emoji \ud83d", "東京", "x" * 1_000_000])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert embedder.embed([]).shape == (0, embedder.dimensions)


def test_only_the_first_256_tokens_count(embedder: Embedder) -> None:
    near, other_near, far, other_far = embedder.embed(
        ["word " * count + ending for count in (250, 256) for ending in ("cat", "dog")]
    )
    assert not np.array_equal(near, other_near)
    assert np.array_equal(far, other_far)


def test_an_exported_embedder_agrees_with_the_shipped_graph_of_the_same_model(embedder: Embedder) -> None:
    exported = Embedder("sentence-transformers/all-MiniLM-L6-v2")
    assert (exported.embed(TEXTS) * embedder.embed(TEXTS)).sum(axis=1).min() > 0.95


def test_a_missing_folder_is_named(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(HelmError, match=r"There is no folder .*absent"):
        Embedder(str(tmp_path / "absent"))


def test_the_reranker_puts_the_answer_first() -> None:
    reranker = Reranker()
    scores = reranker.score("Where does my sister live?", [*TEXTS, "word " * 5000])
    assert (scores > 0).tolist() == [False, True, False, False]
    assert reranker.score("Anything?", []).shape == (0,)
