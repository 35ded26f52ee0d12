"""The model cache, which all homes share. A model that is there under its name is whole.

Finding a fetched model takes a `stat`: no network, no lock and no heavy import.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from helm.errors import HelmError
from helm.home.locks import locked
from helm.home.paths import NAME


def cache_folder() -> Path:
    return user_cache_path(NAME, appauthor=False) / "models"


def cached(name: str) -> Path:
    """The folder of a model. The digest keeps apart names that end alike."""
    readable = re.sub(r"[^\w.-]", "-", Path(name).name)[:60]
    return cache_folder() / f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def make_once(name: str, make: Callable[[Path, Path], None]) -> Path:
    """The folder of a model, filled by `make(downloads, draft)` if nobody has made it yet.

    `downloads` outlives a failure, so that the next attempt resumes, and goes once the model is whole.
    """
    folder = cached(name)
    if folder.is_dir():
        return folder
    work = folder.with_name(f".{folder.name}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(work.with_name(f"{work.name}.lock")):
            if not folder.is_dir():
                downloads, draft = work / "downloads", work / "draft"
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(parents=True)
                downloads.mkdir(exist_ok=True)
                make(downloads, draft)
                for file in draft.iterdir():  # or a power cut could leave an empty file under the final name
                    with file.open("rb") as written:
                        os.fsync(written.fileno())
                draft.rename(folder)
                shutil.rmtree(work)
    except OSError as error:
        raise HelmError(f"Helm cannot write {name} to {folder.parent} ({error.strerror}).") from error
    return folder


def convert_in_child(name: str, module: str, *arguments: str | Path) -> None:
    """Run a converter, whose libraries would otherwise stay in this process's memory for good."""
    child = subprocess.run(
        # -P keeps the operator's working directory off the import path.
        [sys.executable, "-P", "-m", f"helm.seats.{module}", *arguments],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if child.returncode:
        last_words = child.stderr.strip().rpartition("\n")[2].rstrip(".")
        reason = last_words if child.returncode > 0 else f"stopped by signal {-child.returncode}"
        raise HelmError(f"Helm could not convert {name} ({reason}).")


def size_of(path: Path) -> int:
    return path.stat().st_size if path.is_file() else sum(file.stat().st_size for file in path.iterdir())
