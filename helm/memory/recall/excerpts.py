"""The part of a hit to show where there is room for only a few lines."""

import re

from helm.memory.terms import content_words, folded, indexable, stem

LEAD = 60  # characters shown before the first word that matched


def excerpt(text: str, question: str, width: int) -> str:
    """One line: the stretch that holds the most of the question's words."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    stems = {stem(folded(word)) for word in content_words(question)}
    found = [
        (word.start() + max(0, word[0].find(part)), part)
        for word in re.finditer(r"[^\W_]+", line)
        for part in indexable(word[0]).split()
        if stem(folded(part)) in stems
    ]
    starts = [0, *(min(max(0, place - LEAD), len(line) - width) for place, _ in found)]
    start = max(
        starts, key=lambda at: len({folded(part) for place, part in found if at <= place <= at + width - len(part)})
    )
    stop = start + width
    if start and (space := line.find(" ", start, start + LEAD // 2)) > 0:
        start = space + 1
    return ("…" if start else "") + line[start:stop].rstrip() + ("…" if stop < len(line) else "")
