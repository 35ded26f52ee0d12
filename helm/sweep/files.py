"""Which files under a folder might be transcripts. Their shape decides the rest."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from helm.memory.words import well_formed

TEXT = (".md", ".markdown", ".txt")
DATABASES = (".db", ".sqlite", ".sqlite3")

_CANDIDATE = re.compile(
    r"(?<!\.meta)\.(?:jsonl?|ndjson|md|markdown|txt|zip|zst|db|sqlite3?|jsonl\.(?:reset|deleted)\.[^/]+)$",
    re.IGNORECASE,
)
_PASSED_OVER = frozenset(
    {".git", ".hg", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX", ".Trash", ".trash", "tool-results"}
)


def is_candidate(path: str) -> bool:
    *folders, name = path.split("/")
    return bool(_CANDIDATE.search(name)) and not name.startswith("._") and _PASSED_OVER.isdisjoint(folders)


class Exclusions:
    """Shell patterns. One excludes a path if it matches the whole of it, its end, or any folder on the way."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        bare = [pattern.rstrip("/").removeprefix("**/").removesuffix("/**").removesuffix("/*") for pattern in patterns]
        forms = [f"{'' if p.startswith('/') else '*/'}{p}{tail}" for p in bare for tail in ("", "/*")]
        self._matcher = re.compile("|".join(map(fnmatch.translate, forms)), re.IGNORECASE) if forms else None

    def __contains__(self, path: str) -> bool:
        return self._matcher is not None and bool(self._matcher.match(path.replace("\\", "/")))


def files_under(root: str, home: Path, excluded: Exclusions) -> Iterator[str]:
    """In order of name. Links are not followed, since they may lead out of what the operator connected."""
    if root in excluded or f"{root}/".startswith(f"{home}/"):
        return
    try:
        with os.scandir(root) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except FileNotFoundError:
        return
    except OSError:  # a file, or a folder that cannot be listed: opening it will say which
        yield root
        return
    for entry in entries:
        if well_formed(entry.name) != entry.name:
            continue
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in _PASSED_OVER:
                yield from files_under(entry.path, home, excluded)
        elif is_candidate(entry.name) and entry.is_file(follow_symlinks=False) and entry.path not in excluded:
            yield entry.path
