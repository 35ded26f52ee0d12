"""Have the user's service manager start Helm at login: systemd on Linux, launchd on macOS. One service per home."""

import hashlib
import html
import os
import platform
import shutil
import subprocess
import sysconfig
from pathlib import Path
from string import Template

from msgspec import Struct
from platformdirs import user_config_path, user_data_path

from helm.errors import HelmError
from helm.home.paths import NAME, SHIPPED, Home, write_private
from helm.home.pidfiles import comes_true


class Service(Struct, frozen=True):
    name: str
    file: str


class _Systemd:
    def __init__(self, name: str) -> None:
        self.name = name
        self.file = user_config_path() / "systemd" / "user" / f"{name}.service"

    def render(self, command: Path, home: Home) -> str:
        if set(str(command)) & set("'\"\\"):
            raise HelmError(f"systemd cannot run {command}; install Helm at a path with no quote or backslash.")
        return _fill("helm.service", command=self._escape(command), home=self._escape(home.root))

    @staticmethod
    def _escape(path: Path) -> str:
        return str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")

    def load(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.file.name)
        _run("systemctl", "--user", "restart", self.file.name)

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")


class _Launchd:
    def __init__(self, name: str) -> None:
        self.name = name
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
        self._domain = f"gui/{os.getuid()}"

    def render(self, command: Path, home: Home) -> str:
        escape = html.escape
        return _fill("services/helm.plist", name=self.name, command=escape(str(command)), home=escape(str(home.root)))

    def load(self) -> None:
        self._unload()
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def remove(self) -> None:
        self._unload()
        self.file.unlink()

    def _unload(self) -> None:
        target = f"{self._domain}/{self.name}"

        def unloaded() -> bool:
            return _attempt("launchctl", "print", target).returncode != 0

        if not unloaded():
            _attempt("launchctl", "bootout", target)  # it can return, even with an error, while the job is still ending
            if not comes_true(unloaded, within=20):
                raise HelmError(f"launchd would not unload {target}; try `launchctl bootout {target}`.")


def install(home: Home) -> Service:
    """Write the service file and start it. Installing again replaces it; a first install that fails leaves no file."""
    service, command = _service_for(home), installed_command()
    if not f"{command}{home.root}".isprintable():
        raise HelmError("A service file cannot hold a path with unprintable characters; move Helm or its home.")
    text, existed = service.render(command, home), service.file.exists()
    try:
        service.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(service.file, text)
    except OSError as error:
        raise HelmError(f"Helm cannot write {service.file} ({error.strerror}).") from error
    try:
        service.load()
    except HelmError:
        if not existed:
            service.file.unlink()
        raise
    return Service(service.name, str(service.file))


def uninstall(home: Home) -> Service | None:
    """Stop the service and remove its file. None when there was none."""
    service = _service_for(home)
    if not service.file.exists():
        return None
    service.remove()
    return Service(service.name, str(service.file))


def _service_for(home: Home) -> _Systemd | _Launchd:
    name = NAME
    if home.root != user_data_path(NAME, appauthor=False).resolve():
        name += "-" + hashlib.sha256(bytes(home.root)).hexdigest()[:8]
    return _Launchd(name) if platform.system() == "Darwin" else _Systemd(name)


def installed_command() -> Path:
    """This installation's command, before any other on PATH."""
    found = shutil.which(NAME, path=sysconfig.get_path("scripts")) or shutil.which(NAME)
    if found is None:
        raise HelmError(f"The {NAME} command is not installed; run scripts/helm once, or put it on PATH.")
    return Path(found).absolute()


def _fill(template: str, **values: str) -> str:
    return Template((SHIPPED / template).read_text(encoding="utf-8")).substitute(values)


def _attempt(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise HelmError(
            f"This machine has no {command[0]}; have its service manager run `{NAME} up --foreground`."
        ) from error


def _run(*command: str) -> None:
    if (done := _attempt(*command)).returncode:
        reason = " ".join(done.stderr.split()).rstrip(".") or f"status {done.returncode}"
        raise HelmError(f"`{' '.join(command)}` failed ({reason}); `helm up` works without a service.")
