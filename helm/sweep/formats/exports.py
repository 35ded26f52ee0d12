"""How Helm's own exports begin. They carry the operator's authority, so no sweep reads one, as events or as notes."""

import re

PAGE_MARK = "<!-- helm_export -->"

# The header, or an event if the header has been lost.
_EVENTS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*(?:"helm_export"\s*:|"line":\d+,"id":"[0-9a-f]{24}","type":)')


def holds_events(head: bytes) -> bool:
    return bool(_EVENTS.match(head))


def is_exported(head: bytes) -> bool:
    return holds_events(head) or head.lstrip().startswith(PAGE_MARK.encode())
