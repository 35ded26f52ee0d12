"""The local chat model. It keeps one prompt cache, so the caller makes one call at a time."""

import codecs
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from helm.errors import BadInput
from helm.seats.hardware import model_threads
from helm.seats.llama import Llama, shared_length
from helm.seats.template import ChatTemplate, Turn

__all__ = ["LocalModel", "Turn"]

_CONTEXT = 4096
_PREFILL_PIECE = 16  # a turn that arrives during a prefill waits for at most this many tokens


class LocalModel:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self._llama = Llama(path, _CONTEXT, model_threads())
        self._template = ChatTemplate(self._llama, self.name)
        self.context = self._llama.context
        self.last_evaluated = 0  # prompt tokens that the last stream did not find in the cache

    def count_tokens(self, turns: Sequence[Turn]) -> int:
        """The length of the prompt that `stream` would make of these turns."""
        return len(self._template.tokens(turns))

    def prefill(self, turns: Sequence[Turn], interrupted: Callable[[], bool]) -> None:
        """Read these turns ahead of the user's next one. What was read before an interruption is kept."""
        # A template may render a turn differently while it is the last, so take what two continuations agree on.
        one, other = (self._template.tokens([*turns, Turn("user", text)]) for text in ("A", "B"))
        tokens = one[: shared_length(one, other)]
        self._check_fits(tokens)
        for start in range(self._llama.keep_prefix(tokens), len(tokens), _PREFILL_PIECE):
            if interrupted():
                return
            self._llama.evaluate(tokens[start : start + _PREFILL_PIECE])

    def stream(
        self,
        turns: Sequence[Turn],
        max_tokens: int,
        grammar: str | None = None,
        pause: Callable[[], None] | None = None,
    ) -> Generator[str, None, None]:
        """The reply in pieces. It ends early if the context fills, and nothing is generated ahead of the reader.

        `pause` is called between small pieces of work, for a caller that must give way.
        """
        tokens = self._template.tokens(turns)
        self._check_fits(tokens)
        unread = tokens[self._llama.keep_prefix(tokens[:-1]) :]  # the last token is always read, for its logits
        self.last_evaluated = len(unread)
        step = _PREFILL_PIECE if pause else len(unread)
        pause = pause or (lambda: None)
        for start in range(0, len(unread), step):
            pause()
            self._llama.evaluate(unread[start : start + step])
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")  # a character can span tokens
        for piece in self._llama.generate(min(max_tokens, self.context - len(tokens)), grammar):
            pause()
            if text := decoder.decode(piece):
                yield text

    def _check_fits(self, tokens: Sequence[int]) -> None:
        if len(tokens) >= self.context:
            raise BadInput(f"That is {len(tokens):,} tokens and {self.name} holds {self.context:,}; send less at once.")
