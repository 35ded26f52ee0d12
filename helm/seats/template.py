"""Turns to tokens, by the chat template in a model's own file. Only the template can write a special token."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from jinja2 import TemplateError
from msgspec import Struct

from helm.errors import HelmError
from helm.seats.llama import Llama

# Put inside each special spelling in a turn's text. The prompt is tokenized in parts that end at these, so no part
# holds the whole spelling. Unicode reserves this code point for a program's own use.
_CUT = "\ufdd0"


class Turn(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatTemplate:
    def __init__(self, llama: Llama, name: str) -> None:
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter  # after llama.py has prepared for its loading

        if not llama.template:
            raise HelmError(f"{name} has no chat template; choose an instruction-tuned model.")
        try:
            self._render = Jinja2ChatFormatter(llama.template, eos_token=llama.end, bos_token=llama.begin)
        except TemplateError as error:
            raise HelmError(f"The chat template of {name} cannot be read ({error}).") from error
        self._llama, self._name = llama, name
        spellings = [re.escape(spelling) for spelling in llama.special_spellings() if spelling.strip()]
        self._special = re.compile(f"(?=(?:{'|'.join(spellings) or _CUT}))(.)", re.DOTALL)

    def tokens(self, turns: Sequence[Turn]) -> list[int]:
        """The prompt for the assistant's next turn."""
        messages: list[Any] = [{"role": t.role, "content": self._special.sub(rf"\1{_CUT}", t.content)} for t in turns]
        try:
            prompt = self._render(messages=messages, enable_thinking=False).prompt
        except (TemplateError, ValueError) as error:
            raise HelmError(f"The chat template of {self._name} refuses this conversation ({error}).") from error
        if self._llama.needs_begin and not prompt.startswith(self._llama.begin):
            prompt = self._llama.begin + prompt
        return [token for part in prompt.split(_CUT) for token in self._llama.tokenize(part)]
