"""The stretches of Markdown in which a line is only text, whatever it looks like."""

import re

from helm.sweep.formats.wrappers import HELM_TAG

_FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*\Z)|~{3,}+)")
_ELEMENT = re.compile(rf"\s*+<({HELM_TAG}|tool-use|think)[\s>]")


class Fences:
    """Follows code fences, and the elements that quote other text, from line to line."""

    def __init__(self) -> None:
        self._marks = ""
        self.element = ""

    @property
    def open(self) -> bool:
        return bool(self._marks or self.element)

    def feed(self, line: str) -> None:
        if self._marks:
            bare = line.strip()
            if bare.startswith(self._marks) and not bare.strip(self._marks[0]):
                self._marks = ""
            return
        if not self.element:
            if fence := _FENCE.match(line):
                self._marks = fence[1]
            elif element := _ELEMENT.match(line):
                self.element = element[1]
        if self.element and f"</{self.element}>" in line:
            self.element = ""
