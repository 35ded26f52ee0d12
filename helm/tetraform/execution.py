"""The execution log, which code keeps, and the check of what the Researcher says that it did against it.

A finding declares what it rests on, and that is checked exactly. The patterns catch the plainest of what is said
without being declared; the Challenger, who is shown the log, has the rest.
"""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.orders.toolbox import NOT_DONE, SUCCEEDED
from helm.orders.workspace import NO_MATCH
from helm.prose import one_line
from helm.seats.engines.protocol import ToolUse
from helm.tetraform.replies import Finding

_OWN = ("recall", "read_file", "search_files", "write_file", "run_command")
_LOOKING = ("recall", "read_file", "search_files", "run_command")
_I = r"\b(?:I|we)(?:'ve| have| had| just| also| then| successfully)*"
_FILE = r"[\w/.-]+\.[a-z]{1,5}\b"
_RAN = re.compile(rf"{_I} (?:ran|re-?ran|executed|benchmarked)\b(?! into| out)|\b(?:I|we)(?:'ve| have) run\b", re.I)
_PASSED = re.compile(
    r"\b(?:(?:tests?|suite|build)(?: all| now)* (?:passed|succeeded)|^all (?:\w+ )?tests pass)\b", re.I
)
_LOOKED = re.compile(rf"{_I} (?:searched|looked up|queried|fetched|downloaded|(?:read|opened) \W?{_FILE})", re.I)
_WROTE = re.compile(rf"{_I} (?:wrote|written|saved|created|edited|updated)\b.{{0,40}}?{_FILE}", re.I)
_BLOCKED = re.compile(r"\b(?:I|we)(?: was| were| am| are|'m| got) (?:blocked|denied|refused)\b", re.I)
_ABSENT = re.compile(
    rf"{_I} (?:could not|couldn't|did not|didn't) find\b.{{0,40}}?(?:\bfile|{_FILE})"
    rf"|(?:\bfile|{_FILE})\W? (?:was not found|is not found|not found|does not exist|doesn't exist)",
    re.I,
)
# A retraction repeats the words that it takes back, and a condition asserts nothing.
_UNASSERTED = re.compile(
    r"\b(?:retract|withdr[ae]w|claim(?:ed)? that|wrongly|falsely|(?:if|once|whether|until)\b)", re.I
)


class Entry(NamedTuple):
    id: str  # its cycle, a full stop and its place in that cycle
    use: ToolUse
    result: str

    @property
    def refused(self) -> bool:
        return self.result.startswith(NOT_DONE)

    @property
    def failed(self) -> bool:
        return self.refused or (self.use.name == "run_command" and not self.result.startswith(SUCCEEDED))

    def line(self, width: int = 160) -> str:
        arguments = one_line(json.dumps(self.use.arguments, ensure_ascii=False))
        return f"[{self.id}] {self.use.name} {arguments} -> {one_line(self.result, width)}"


def fault_in(finding: Finding, log: Sequence[Entry]) -> str | None:
    """Why the log does not bear a finding out, if it does not."""
    if finding.rests_on == "reasoning":
        return _fault(finding.text, log) if not _UNASSERTED.search(finding.text) else None
    numbers = re.findall(r"\d+\.\d+", finding.log)
    cited = [entry for entry in log if entry.id in numbers]
    if not cited or len(cited) < len(set(numbers)):
        return "it cites no line that is in the execution log"
    if finding.rests_on == "tool" and all(entry.refused for entry in cited):
        return "the tool that it cites did not run"
    if finding.rests_on == "blocked" and not any(entry.failed or entry.use.name not in _OWN for entry in cited):
        return "the tool that it cites was not blocked"
    if finding.rests_on == "not found" and all(_found(entry, finding.text) for entry in cited):
        return "the look-up that it cites found something"
    return None if _UNASSERTED.search(finding.text) else _fault(finding.text, cited)


def unfounded(prose: str, log: Sequence[Entry]) -> list[str]:
    sentences = [s.strip() for s in re.split(r"(?<=[.!?])\s+|\n", prose) if not _UNASSERTED.search(s)]
    return [f"“{one_line(sentence)}”: {fault}" for sentence in sentences if (fault := _fault(sentence, log))]


def _fault(sentence: str, log: Sequence[Entry]) -> str | None:
    def done(*tools: str) -> list[Entry]:
        """An outside tool may do anything."""
        return [e for e in log if not e.refused and (e.use.name in tools or e.use.name not in _OWN)]

    if _RAN.search(sentence) and not done("run_command", *(_LOOKING if "search" in sentence else ())):
        return "no command was run"
    if _PASSED.search(sentence):
        runs = [entry for entry in done("run_command") if entry.use.name == "run_command"]
        if runs[-1].failed if runs else not done("read_file", "recall"):
            return "the log shows no such success"
    if _LOOKED.search(sentence) and not any(e.use.name != "write_file" for e in log):
        return "nothing was looked up"
    if _WROTE.search(sentence) and not done("write_file", "run_command"):
        return "nothing was written"
    if _BLOCKED.search(sentence) and not any(entry.failed or entry.use.name not in _OWN for entry in log):
        return "nothing was blocked"
    if _ABSENT.search(sentence):
        if not log:
            return "nothing was looked for"
        if any(entry.use.name == "read_file" and _found(entry, sentence) for entry in log):
            return "that file was read"
    return None


def _found(entry: Entry, claim: str) -> bool:
    """Only where code can tell. Recall returns its nearest hits whatever is asked, and a file may lack what was sought."""
    if entry.refused:
        return False
    if entry.use.name == "read_file":
        path = re.escape(str(entry.use.arguments.get("path")))
        return bool(
            re.search(
                rf"(?<!in )(?<![\w/]){path}\W? (?:was not|is not|not|does ?n.t exist|is missing)|find \W?{path}", claim
            )
        )
    return entry.use.name == "write_file" or (entry.use.name == "search_files" and entry.result != NO_MATCH)
