"""A project's folder, as an order may touch it. No path leads out of it, by `..` or by a link."""

import difflib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from helm.errors import BadInput
from helm.projects.policy import local_only, policy_of
from helm.store.ledger import Store, listed
from helm.store.masking import MASK, mask
from helm.sweep.sources import exclusions

LARGEST_FILE = 2 << 20  # bytes
MOST_MATCHES = 100
MOST_FILES = 20_000  # that one search reads
_UNSEARCHED = {".git", ".hg", ".venv", "venv", "node_modules", "__pycache__"}
NO_MATCH = "No file holds that."


class Workspace:
    def __init__(self, store: Store, project: str | None, root: Path) -> None:
        self.root = root.resolve()
        private = [other for other in local_only(store) if other != project]
        others = [policy_of(store, other).workspace for other in private]
        others += store.column(
            "SELECT folder FROM project_folders WHERE project IN (SELECT value FROM json_each(?))", listed(private)
        )
        self._barred = [store.home.root, *(Path(folder).resolve() for folder in others if folder)]
        self._excluded = exclusions(store)
        self._secrets = store.secrets()

    def read(self, name: str) -> str:
        path = self._place(name)
        if path.is_dir():
            return "\n".join(
                sorted(entry.name + "/" * entry.is_dir() for entry in path.iterdir() if self._open_to(entry))
            )
        return mask(self._text(path), self._secrets)[0]

    def size(self, name: str) -> int:
        path = self._place(name)
        return path.stat().st_size if path.exists() else 0

    def search(self, text: str) -> str:
        matches: list[str] = []
        for _, path in zip(range(MOST_FILES), self._files(), strict=False):
            with suppress(BadInput, OSError):
                content = self._text(path)
                # Matched after masking, or a credential could be guessed a letter at a time.
                lines = mask(content, self._secrets)[0].splitlines() if text.lower() in content.lower() else []
                name = path.relative_to(self.root)
                matches += (
                    f"{name}:{n}: {line[:300]}" for n, line in enumerate(lines, 1) if text.lower() in line.lower()
                )
            if len(matches) >= MOST_MATCHES:
                break
        return "\n".join(matches[:MOST_MATCHES]) or NO_MATCH

    def diff(self, name: str, text: str) -> str:
        """What writing would change. It also refuses whatever may not be written."""
        path = self._place(name)
        if ".git" in (part.lower() for part in path.relative_to(self.root).parts):  # where a file can be a command
            raise BadInput("Files under .git cannot be written.")
        if MASK in text:
            raise BadInput("That would overwrite a credential with its mask.")
        old = self._text(path).splitlines() if path.exists() else []
        shown = str(path.relative_to(self.root))
        return "\n".join(difflib.unified_diff(old, text.splitlines(), shown, shown, lineterm=""))

    def write(self, name: str, text: str) -> str:
        """By replacing the file, so that a crash leaves it whole and a hard link to it is left alone."""
        path = self._place(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".helm-{os.urandom(4).hex()}")
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(path.stat().st_mode if path.exists() else 0o644)
        draft.replace(path)
        return "Written."

    def _place(self, name: str) -> Path:
        if "\0" in name or not self._open_to(self.root / name):
            raise BadInput("That path is outside the workspace, or excluded from it.")
        return (self.root / name).resolve()

    def _open_to(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return (
            real.is_relative_to(self.root)
            and not any(map(real.is_relative_to, self._barred))
            and str(real) not in self._excluded
        )

    def _files(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = sorted(set(folders) - _UNSEARCHED)
            yield from filter(self._open_to, (Path(folder, name) for name in sorted(names)))

    @staticmethod
    def _text(path: Path) -> str:
        if not path.is_file() or path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"There is no such file of at most {LARGEST_FILE >> 20} MB.")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise BadInput("That file is not UTF-8 text.") from error
