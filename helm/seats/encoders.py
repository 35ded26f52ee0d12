"""The encoders, served by ONNX Runtime. All are safe to share between threads.

Each text is a run of its own, and threads take texts side by side. Int8 activations are scaled over a whole run, so
in a batch a text's result would depend on its neighbours. This way it does not, it is nearly as fast, and memory is
that of one text a thread.
"""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from helm.errors import HelmError
from helm.home.heap import trim_heap
from helm.seats.encoder_files import ADAPTER, ENTAILMENT, GRAPH, RERANKER, TOKENIZER, fetch_encoder

T = TypeVar("T")

MAX_TOKENS = 256
LONGEST_ANSWER = 40  # tokens
_MAX_CHARACTERS = MAX_TOKENS * 32  # the tokenizer reads a whole text before it truncates
_MIDDLE_LAYERS = {"Xenova/all-MiniLM-L6-v2": "/encoder/layer.2/output/LayerNorm/Add_1_output_0"}
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can carry one, and the tokenizer refuses it


class Embedder:
    def __init__(self, name: str, threads: int = 2) -> None:
        self.name = name
        self._graph = _Graph(fetch_encoder(name, "embedder"), _MIDDLE_LAYERS.get(name))
        self._threads = threads
        self.dimensions = len(self._vector(""))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text, in order, from its first 256 tokens."""
        return _each(self._vector, texts, self._threads).reshape(len(texts), self.dimensions)

    def embed_with_form(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Also a vector from the middle layer, which the default embedder gives at no further cost.

        The last layer was trained to keep a sentence's topic. The middle one still knows its tense, mood and tone.
        """
        both = _each(self._vectors, texts, self._threads).reshape(len(texts), 2, self.dimensions)
        return both[:, 0], both[:, 1]

    def _vector(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._vectors(text)[0]
        return vector

    def _vectors(self, text: str) -> NDArray[np.float32]:
        outputs = self._graph.run(text)
        pooled = np.array([out.mean(axis=0) if out.ndim == 2 else out for out in outputs])  # an exported graph pools
        unit: NDArray[np.float32] = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)
        return unit


class Reranker:
    def __init__(self, threads: int = 2) -> None:
        self._graph = _Graph(fetch_encoder(RERANKER, "reranker"))
        self._threads = threads

    def score(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """How well each passage answers the query, as a raw logit: about -11 for not at all, up to about 11."""
        return _each(lambda passage: self._graph.run(query, passage)[0], passages, self._threads).reshape(len(passages))


class Entailment:
    def __init__(self, threads: int = 2) -> None:
        self._graph = _Graph(fetch_encoder(ENTAILMENT, "entailment"))
        self._threads = threads

    def chances(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each premise and hypothesis, the chances of contradiction, entailment and neither."""
        return softmax(_each(lambda pair: self._graph.run(*pair)[0], pairs, self._threads).reshape(len(pairs), 3))

    def adapted(self, pairs: Sequence[tuple[str, str]], weights: Path) -> NDArray[np.float32]:
        """For each pair, the logits of the task that these weights were fitted to."""
        adapter, head = _adaptation(weights)
        return _each(lambda pair: self._graph.run(*pair, adapter)[1].mean(axis=0) @ head, pairs, self._threads)


class Pointed(NamedTuple):
    chance: float  # that the text answers the question at all
    sureness: float  # the chance that these are the very words
    start: int  # the characters that answer it best
    stop: int
    yes: float  # for a yes-or-no question, the chance that the answer is yes


class Pointer:
    """The reader. It points at the words of a text that answer a question, so it cannot make any up."""

    def __init__(self, weights: Path, threads: int = 2) -> None:
        self._graph = _Graph(fetch_encoder(ENTAILMENT, "entailment"))
        self._adapter, self._head = _adaptation(weights)
        self._threads = threads

    def point(self, pairs: Sequence[tuple[str, str]]) -> list[Pointed]:
        """For each question and text."""
        rows = _each(self._point, pairs, self._threads).tolist()
        return [Pointed(chance, sureness, int(start), int(stop), yes) for chance, sureness, start, stop, yes in rows]

    def _point(self, pair: tuple[str, str]) -> NDArray[np.float32]:
        tokens = self._graph.encode(*reversed(pair))  # the text is the premise
        scores = self._graph.run_encoded(tokens, self._adapter)[1] @ self._head
        places = [place for place, side in enumerate(tokens.sequence_ids) if side == 0]
        if not places:
            return np.zeros(5, np.float32)
        starts, stops = softmax(scores[places, :2].T)
        spans = np.tril(np.triu(np.outer(starts, stops)), LONGEST_ANSWER)
        first, last = (places[place] for place in np.unravel_index(spans.argmax(), spans.shape))
        chance, yes = 1 / (1 + np.exp(-scores[0, 2:]))
        return np.array([chance, spans.max(), tokens.offsets[first][0], tokens.offsets[last][1], yes], np.float32)


@cache
def _adaptation(weights: Path) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    with np.load(weights) as saved:
        return saved["adapter"].astype(np.float32), saved["head"]


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: NDArray[np.float32] = odds / odds.sum(axis=-1, keepdims=True)
    return chances


class _Graph:
    def __init__(self, folder: Path, also_output: str | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so it has no threads of its own to spin on llama.cpp's cores
        options.log_severity_level = 3
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            graph = _with_output((folder / GRAPH).read_bytes(), also_output) if also_output else folder / GRAPH
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library's errors have a narrower base
            raise HelmError(f"The model in {folder} is damaged; delete it and run `helm models fetch`.") from error
        trim_heap()
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._inputs = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self._unadapted = np.zeros(self._inputs.pop(ADAPTER), np.float32) if ADAPTER in self._inputs else None

    def run(
        self, text: str, pair: str | None = None, adapter: NDArray[np.float32] | None = None
    ) -> list[NDArray[np.float32]]:
        """The outputs for one text, or for one pair."""
        return self.run_encoded(self.encode(text, pair), adapter)

    def encode(self, text: str, pair: str | None) -> Encoding:
        return self._tokenizer.encode(_readable(text), None if pair is None else _readable(pair))

    def run_encoded(self, tokens: Encoding, adapter: NDArray[np.float32] | None) -> list[NDArray[np.float32]]:
        rows = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        feed: dict[str, NDArray[Any]] = {name: np.array([rows[name]], np.int64) for name in self._inputs}
        if self._unadapted is not None:
            feed[ADAPTER] = self._unadapted if adapter is None else adapter
        return [output[0] for output in self._session.run(None, feed)]


def _with_output(model: bytes, tensor: str) -> bytes:
    """Protocol buffers merge when they are joined, so this adds `graph { output { name } }` without importing onnx."""
    addition = tensor.encode()
    for field in (1, 12, 7):
        addition = bytes([field << 3 | 2, len(addition)]) + addition
    return model + addition


def _readable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text[:_MAX_CHARACTERS])


def _each(run: Callable[[T], NDArray[np.float32]], texts: Sequence[T], threads: int) -> NDArray[np.float32]:
    if min(threads, len(texts)) <= 1:
        return np.array([run(text) for text in texts], np.float32)
    with ThreadPoolExecutor(threads) as pool:
        return np.array(list(pool.map(run, texts)), np.float32)
