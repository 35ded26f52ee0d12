"""One llama.cpp model and its KV cache, in tokens. All use of the C interface is here.

The `Llama` class is passed over because it redirects the whole process's stdout while it loads, and loses the reason
when loading fails.
"""

import ctypes
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import llama_cpp.llama_cpp as native

from helm.errors import HelmError

_BATCH = 512
_WORTH_MOVING = 24  # tokens; fewer are as quickly read again
_LOG_ERROR = 4  # GGML_LOG_LEVEL_ERROR
_SPECIAL = native.LLAMA_TOKEN_ATTR_CONTROL | native.LLAMA_TOKEN_ATTR_USER_DEFINED | native.LLAMA_TOKEN_ATTR_UNKNOWN

# OpenMP keeps a team of threads for each thread that calls it, and with a second team generation runs at half speed.
_one_thread = ThreadPoolExecutor(1, "llama")
_errors: deque[str] = deque(maxlen=16)


def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip())


_log_callback = native.llama_log_callback(_keep_errors)  # C holds only a pointer, so this name keeps it alive


def _start() -> None:
    native.llama_log_set(_log_callback, ctypes.c_void_p())
    native.llama_backend_init()
    _errors.clear()


def _reason() -> str:
    """The first error is the cause; the rest report its consequences."""
    return _errors[0].split(": ", 1)[-1].rstrip(".") if _errors else "llama.cpp gave no reason"


def supports_gpu() -> bool:
    _start()
    return bool(native.llama_supports_gpu_offload())


class Snapshot(NamedTuple):
    """A copy of the cache."""

    tokens: tuple[int, ...]
    state: bytes


class Llama:
    def __init__(self, path: Path, context: int, threads: int) -> None:
        _start()
        loading = native.llama_model_default_params()
        loading.n_gpu_layers = -1  # all of them, if there is a GPU
        loading.load_mode = (
            native.LLAMA_LOAD_MODE_NONE
        )  # the weights are repacked, so mapping the file holds them twice
        model = _one_thread.submit(native.llama_model_load_from_file, os.fsencode(path), loading).result()
        if not model:
            raise HelmError(f"The chat model {path} cannot be loaded ({_reason()}).")
        weakref.finalize(self, native.llama_model_free, model)
        self.context = min(context, native.llama_model_n_ctx_train(model))
        running = native.llama_context_default_params()
        running.n_ctx = self.context
        running.n_batch = running.n_ubatch = _BATCH
        running.n_threads = running.n_threads_batch = threads
        state = native.llama_init_from_model(model, running)
        vocabulary = native.llama_model_get_vocab(model)
        if not state or not vocabulary:
            raise HelmError(f"The chat model {path} cannot be started ({_reason()}).")
        weakref.finalize(self, native.llama_free, state)
        self._state, self._vocabulary = state, vocabulary
        self._vocabulary_size = native.llama_vocab_n_tokens(vocabulary)
        self._cached: list[int] = []
        self.template = (native.llama_model_chat_template(model, None) or b"").decode(errors="replace")
        self.begin = self._spell(native.llama_vocab_bos(vocabulary))
        self.end = self._spell(native.llama_vocab_eos(vocabulary))
        self.end_token: int = native.llama_vocab_eos(vocabulary)
        self.needs_begin = bool(native.llama_vocab_get_add_bos(vocabulary))

    def special_spellings(self) -> list[str]:
        tokens = range(self._vocabulary_size)
        return [self._spell(t) for t in tokens if native.llama_vocab_get_attr(self._vocabulary, t) & _SPECIAL]

    def tokenize(self, text: str) -> list[int]:
        """The spelling of a special token becomes that token."""
        encoded = text.encode(errors="replace")
        tokens = (native.llama_token * (2 * len(encoded) + 8))()  # room for a space that the tokenizer puts first
        count = native.llama_tokenize(self._vocabulary, encoded, len(encoded), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def keep_prefix(self, tokens: Sequence[int]) -> int:
        """Cut the cache back to what it shares with these tokens, and return how many that is."""
        shared = shared_length(self._cached, tokens)
        memory = native.llama_get_memory(self._state)
        if memory and not native.llama_memory_seq_rm(memory, 0, shared, -1):  # a recurrent model cannot drop a suffix
            native.llama_memory_clear(memory, True)
            shared = 0
        del self._cached[shared:]
        return shared

    def close_gap(self, tokens: Sequence[int]) -> None:
        """If these tokens are the cached ones less a stretch in the middle, move what follows it down."""
        memory, start = native.llama_get_memory(self._state), shared_length(self._cached, tokens)
        rest = list(tokens[start:])
        if not memory or len(rest) < _WORTH_MOVING or not native.llama_memory_can_shift(memory):
            return
        places = (n for n in range(start + 1, len(self._cached)) if self._cached[n] == rest[0])
        length, stop = max(((shared_length(self._cached[n:], rest), n) for n in places), default=(0, 0))
        if length >= _WORTH_MOVING and native.llama_memory_seq_rm(memory, 0, start, stop):
            native.llama_memory_seq_add(memory, 0, stop, -1, start - stop)
            del self._cached[start:stop]
            self.keep_prefix(tokens[: start + length - 1])
            self.evaluate([rest[length - 1]] if self._cached[start:] else [])  # llama.cpp moves them when it next reads

    def snapshot(self) -> Snapshot:
        size = native.llama_state_seq_get_size(self._state, native.llama_seq_id(0))
        buffer = (ctypes.c_uint8 * size)()
        native.llama_state_seq_get_data(self._state, buffer, size, native.llama_seq_id(0))
        return Snapshot(tuple(self._cached), bytes(buffer))

    def restore(self, snapshot: Snapshot) -> bool:
        """If llama.cpp will not take it, the cache is left empty."""
        self.keep_prefix([])
        buffer = (ctypes.c_uint8 * len(snapshot.state)).from_buffer_copy(snapshot.state)
        if not native.llama_state_seq_set_data(self._state, buffer, len(buffer), native.llama_seq_id(0)):
            self.keep_prefix([])
            return False
        self._cached = list(snapshot.tokens)
        return True

    def evaluate(self, tokens: Sequence[int]) -> None:
        """Append tokens to the cache."""
        for start in range(0, len(tokens), _BATCH):
            batch = tokens[start : start + _BATCH]
            array = (native.llama_token * len(batch))(*batch)
            _errors.clear()
            if _one_thread.submit(
                native.llama_decode, self._state, native.llama_batch_get_one(array, len(batch))
            ).result():
                raise HelmError(f"The chat model failed ({_reason()}).")
            self._cached += batch

    def generate(self, limit: int, grammar: str | None, bias: Callable[[int], Mapping[int, float]]) -> Iterator[bytes]:
        """Continue from the last evaluated token, until the model ends its turn or reaches the limit.

        `bias` gives what to add to some tokens' logits, by how many tokens have been made.
        """
        rules = native.llama_sampler_init_grammar(self._vocabulary, grammar.encode(), b"root") if grammar else None
        if grammar and not rules:
            raise HelmError("The chat model cannot follow that schema.")
        sampler = _sampler(self._vocabulary_size, rules)
        try:
            for made in range(limit):
                for favoured, amount in bias(made).items():
                    native.llama_get_logits_ith(self._state, -1)[favoured] += amount
                token = native.llama_sampler_sample(sampler, self._state, -1)
                if native.llama_vocab_is_eog(self._vocabulary, token):
                    return
                yield self._bytes(token, special=False)
                self.evaluate([token])
        finally:
            native.llama_sampler_free(sampler)

    def _spell(self, token: int) -> str:
        return self._bytes(token, special=True).decode(errors="replace") if token >= 0 else ""

    def _bytes(self, token: int, *, special: bool, room: int = 64) -> bytes:
        buffer = ctypes.create_string_buffer(room)
        size = native.llama_token_to_piece(self._vocabulary, native.llama_token(token), buffer, room, 0, special)
        return buffer.raw[:size] if size >= 0 else self._bytes(token, special=special, room=-size)


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(takewhile(bool, map(int.__eq__, first, second)))


def _sampler(vocabulary_size: int, rules: "native.llama_sampler_p | None") -> "native.llama_sampler_p":
    """A small model rambles when it is warm and loops when it is cold, so: cool, with a mild penalty on repeats."""
    chain: native.llama_sampler_p = native.llama_sampler_chain_init(native.llama_sampler_chain_default_params())
    for stage in (
        *([rules] if rules else []),
        native.llama_sampler_init_top_k(40),  # early, so that the rest see 40 tokens and not the whole vocabulary
        native.llama_sampler_init_penalties(vocabulary_size, 64, 1.1, 0.0, 0.0),
        native.llama_sampler_init_min_p(0.05, 1),
        native.llama_sampler_init_temp(0.3),
        native.llama_sampler_init_dist(native.LLAMA_DEFAULT_SEED),
    ):
        native.llama_sampler_chain_add(chain, stage)
    return chain
