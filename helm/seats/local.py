"""The local chat model. It keeps one prompt cache, so the caller makes one call at a time."""

import codecs
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from helm.errors import BadInput
from helm.seats.hardware import model_threads
from helm.seats.llama import Llama, Snapshot, shared_length
from helm.seats.prefixes import read_prefix, write_prefix
from helm.seats.template import ChatTemplate, Turn

__all__ = ["LocalModel", "Snapshot", "Turn"]

_CONTEXT = 4096
_PREFILL_PIECE = 16  # a turn that arrives during a prefill waits for at most this many tokens
_UNHURRIED = 8  # tokens of a brief reply, after which a full stop grows likelier with each
_HURRY, _MOST_HURRY = 0.8, 6.0  # logits: enough to take a stop that the grammar allows, too few to force one


class LocalModel:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self._path = path
        self._llama = Llama(path, _CONTEXT, model_threads())
        self._template = ChatTemplate(self._llama, self.name)
        self.context = self._llama.context
        self._full_stop = self._llama.tokenize("end.")[-1]
        self.last_evaluated = 0  # prompt tokens that the last stream did not find in the cache

    def count_tokens(self, turns: Sequence[Turn]) -> int:
        """The length of the prompt that `stream` would make of these turns."""
        return len(self._template.tokens(turns))

    def prefill(self, turns: Sequence[Turn], interrupted: Callable[[], bool], draft: str = "") -> None:
        """Read these turns, and a draft of the user's next one. What was read before an interruption is kept."""
        tokens = self._ahead(turns, draft)
        self._check_fits(tokens)
        for start in range(self._llama.keep_prefix(tokens), len(tokens), _PREFILL_PIECE):
            if interrupted():
                return
            self._llama.evaluate(tokens[start : start + _PREFILL_PIECE])

    def prefill_kept(self, turns: Sequence[Turn], file: Path, interrupted: Callable[[], bool]) -> bool:
        """The same, through a file that outlasts the process and holds these turns alone. Says if the file served."""
        tokens = self._ahead(turns, "")
        if (kept := read_prefix(file, self._path, tokens)) and self._llama.restore(kept):
            return True
        self.prefill(turns, interrupted)
        if not interrupted():
            write_prefix(file, self._path, self._llama.snapshot())
        return False

    def slide(self, turns: Sequence[Turn]) -> None:
        """After a conversation has lost its oldest turns, keep the rest without reading them again.

        What is kept was read in the light of what has gone, so never slide from one conversation to another.
        """
        self._llama.close_gap(self._ahead(turns, ""))

    def snapshot(self) -> Snapshot:
        """Between two pieces of a stream, the model may be put to other use if this is restored afterwards."""
        return self._llama.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        if not self._llama.restore(snapshot):
            self._llama.evaluate(snapshot.tokens)

    def stream(
        self,
        turns: Sequence[Turn],
        max_tokens: int,
        grammar: str | None = None,
        pause: Callable[[], None] | None = None,
        *,
        brief: bool = False,
        at_least: int = 0,
    ) -> Generator[str, None, None]:
        """The reply in pieces. It ends early if the context fills, and nothing is generated ahead of the reader.

        `pause` is called between small pieces of work, for a caller that must give way. A `brief` reply leans towards
        ending its sentence, and none can end before `at_least` tokens.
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

        def bias(made: int) -> dict[int, float]:
            if made < at_least:
                return {self._llama.end_token: -1000}
            hurry = min((made - _UNHURRIED) * _HURRY, _MOST_HURRY)
            return {self._full_stop: hurry} if brief and hurry > 0 else {}

        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")  # a character can span tokens
        for piece in self._llama.generate(min(max_tokens, self.context - len(tokens)), grammar, bias):
            pause()
            if text := decoder.decode(piece):
                yield text

    def _ahead(self, turns: Sequence[Turn], draft: str) -> list[int]:
        """A template may render a turn differently while it is the last, so take what two continuations agree on."""
        texts = (draft, f"{draft} A") if draft else ("A", "B")
        one, other = (self._template.tokens([*turns, Turn("user", text)]) for text in texts)
        return one[: shared_length(one, other)]

    def _check_fits(self, tokens: Sequence[int]) -> None:
        if len(tokens) >= self.context:
            raise BadInput(f"That is {len(tokens):,} tokens and {self.name} holds {self.context:,}; send less at once.")
