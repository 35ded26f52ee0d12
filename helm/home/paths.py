"""Where things are. Everything private is under one folder that only its owner can enter."""

import errno
import os
from dataclasses import dataclass
from pathlib import Path

from helm.errors import HelmError

NAME = "helm-agent"

_PACKAGE = Path(__file__).resolve().parent.parent
# seed/, config/ and services/ are inside the package in a wheel, and beside it in a checkout.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
DEFAULTS = {"helm.toml": "config/helm.toml", "seed.md": "seed/seed.md"}


@dataclass(frozen=True)
class Home:
    root: Path

    @property
    def store(self) -> Path:
        return self.root / "helm.db"

    @property
    def settings(self) -> Path:
        return self.root / "helm.toml"

    @property
    def seed(self) -> Path:
        return self.root / "seed.md"

    @property
    def token(self) -> Path:
        return self.root / "token"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def run(self) -> Path:
        """Locks and addresses, which mean nothing once Helm is down."""
        return self.root / "run"


def find_home() -> Home:
    """The home that HELM_HOME names, or the default one, made on first use."""
    if named := os.environ.get("HELM_HOME"):
        return prepare_home(Path(named).expanduser())
    from platformdirs import user_data_path

    return prepare_home(user_data_path(NAME, appauthor=False))


def prepare_home(root: Path) -> Home:
    home = Home(root.resolve())
    try:
        for folder in (home.root, home.logs, home.run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.root.stat().st_mode & 0o077:
            home.root.chmod(0o700)
        for name, default in DEFAULTS.items():
            if not (home.root / name).exists():
                write_private(home.root / name, (SHIPPED / default).read_text(encoding="utf-8"))
    except OSError as error:
        raise HelmError(f"Helm cannot use {home.root} as its home ({error.strerror}); set HELM_HOME.") from error
    return home


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a reader or a crash never meets half of it."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        if error.errno == errno.ENOSPC:
            raise disk_full(path.parent) from error
        raise


def disk_full(folder: Path) -> HelmError:
    return HelmError(f"The disk that holds {folder} is full. Free some space and try again.")
