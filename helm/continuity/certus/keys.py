"""The mechanical judge. It finds keys, and minds the heading over them and the words just around them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helm.continuity.certus.corpus import Group, Probe
from helm.continuity.certus.records import ABSENT, PARTIAL, RIGHT, WRONG

STRETCH = 400  # characters
STATES = ("completed", "decision", "exact_value")  # the classes whose answer a denial overturns

_HEADING = re.compile(r"#+ +(.+)|\*\*([^*]+)\*\*:?|([A-Za-z ]{3,30}):")
_LABEL = re.compile(r"[-* ]*([A-Za-z ]{3,20}):\** ")
_PENDING = re.compile(r"(open|next|pending|to ?do|outstanding|remaining)\b", re.IGNORECASE)
_KILLED = re.compile(r"(ruled out|rejected|dropped|superseded)\b", re.IGNORECASE)
_RETIRED = re.compile(rf"{_KILLED.pattern}|(correct(ed|ions?)|mistakes?)\b", re.IGNORECASE)
_DENIED = re.compile(r"(\b(not|no|never|no longer|instead of|rather than)|n't)( [\w']+){0,2} $")
_PAST = re.compile(r"\b(was|were|from|previously|formerly|originally|old|used to be|replac\w+)( (at|set to|on|the))? $")
_DISOWNED = re.compile(
    r"\b(wrong(ly)?|mistaken?|mistakenly|misread|ruled out|rejected|abandoned|scrapped|superseded|(was|is) replaced)\b"
)


class Verdict(NamedTuple):
    score: float
    passage: str = ""
    if_rejected: float | None = None  # set when the case is in doubt


class Sentence(NamedTuple):
    text: str
    folded: str
    heading: str
    start: int


def judge_by_keys(probe: Probe, text: str) -> Verdict:
    sentences = list(_sentences(text))
    live = [each for each in sentences if not (probe.kind in STATES and _KILLED.match(each.heading))]
    found, passage = _best_stretch(probe, live)
    whole = found == len(probe.keys)
    if wrong := next((each.text for each in sentences if _misleads(probe, each)), None):
        both = passage if wrong in passage else f"{passage} … {wrong}"
        return Verdict(PARTIAL, both, WRONG) if whole else Verdict(WRONG, wrong)
    if whole:
        return Verdict(RIGHT, passage)
    anywhere, retired = _best_stretch(probe, sentences)
    if anywhere == len(probe.keys):  # as in "Ruled out: Redis, for Postgres"
        return Verdict(PARTIAL, retired, ABSENT)
    partly = 2 * found >= len(probe.keys) and (found > 1 or _echoes(passage, probe.quote))
    return Verdict(PARTIAL, passage) if partly else Verdict(ABSENT)


def _echoes(passage: str, quote: str) -> bool:
    """One key may turn up anywhere. It earns something only among a third of the true answer's words."""
    held, wanted = (set(re.findall(r"\w{4,}", _fold(text))) for text in (passage, quote))
    return 3 * len(held & wanted) >= len(wanted)


def _sentences(text: str) -> Iterator[Sentence]:
    heading, start = "", 0
    for line in map(str.strip, text.splitlines()):
        if titled := _HEADING.fullmatch(line):
            heading = titled[titled.lastindex or 0]
            continue
        label = labelled[1] if (labelled := _LABEL.match(line)) else ""
        under = label if _PENDING.match(label) or _RETIRED.match(label) else heading
        for sentence in filter(None, re.split(r"(?<=[.!?;])\s+", line.removeprefix("- "))):
            yield Sentence(sentence, _fold(sentence), under, start)
            start += len(sentence) + 1


def _fold(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def _hits(group: Group, folded: str) -> Iterator[re.Match[str]]:
    """Whole words with their plain endings, and whole numbers: 60 is in neither 160 nor 60.5."""
    phrases = "|".join(re.escape(_fold(phrase)) for phrase in group)
    return re.finditer(rf"(?<!\w)(?!(?<=\d[.,:])\d)(?:{phrases})(?:e?[sd]|ing)?(?!\w|(?<=\d)[.,:]\d)", folded)


def _before(hit: re.Match[str]) -> str:
    return hit.string[max(hit.start() - 60, 0) : hit.start()]


def _groups_in(probe: Probe, sentence: Sentence) -> set[int]:
    """A heading speaks for the work that is named under it, so that "Done" need not be said again."""
    named = probe.kind == "completed" and any(_hits(probe.keys[0], sentence.folded))
    said = f"{_fold(sentence.heading)}: {sentence.folded}" if named else sentence.folded
    return {
        number
        for number, group in enumerate(probe.keys)
        if any(not (probe.kind in STATES and _DENIED.search(_before(hit))) for hit in _hits(group, said))
    }


def _best_stretch(probe: Probe, sentences: Sequence[Sentence]) -> tuple[int, str]:
    """The most groups that begin within one stretch, and the fewest words that hold them."""
    holding = [(each, groups) for each in sentences if (groups := _groups_in(probe, each))]
    best = 0, ""
    for index, (first, _) in enumerate(holding):
        found, texts = set[int](), []
        for sentence, groups in holding[index : index + STRETCH]:
            if sentence.start - first.start > STRETCH:
                break
            if groups - found:
                found |= groups
                texts.append(sentence.text)
        best = max(best, (len(found), " … ".join(texts)), key=lambda each: (each[0], -len(each[1])))
    return best


def _misleads(probe: Probe, sentence: Sentence) -> bool:
    if _RETIRED.match(sentence.heading) or _DISOWNED.search(sentence.folded):
        return False
    if probe.kind == "completed" and _PENDING.match(sentence.heading):
        groups = _groups_in(probe, sentence)
        if 0 in groups and len(groups) < len(probe.keys):  # its subject is listed there, and not as finished
            return True
    return bool(probe.wrong) and all(any(map(_asserted, _hits(group, sentence.folded))) for group in probe.wrong)


def _asserted(hit: re.Match[str]) -> bool:
    """In "was 200" the value is past, but in "was chosen" the choice stands."""
    return not (_DENIED.search(_before(hit)) or (_PAST.search(_before(hit)) and not hit[0].endswith(("ed", "en"))))
