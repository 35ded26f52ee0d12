"""`helm service` against a temporary HOME and stand-in service managers, and `helm logs`."""

import json
import os
import platform
import plistlib
import shutil
import subprocess
import sysconfig
from itertools import islice
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from helm.errors import BadInput, HelmError
from helm.home.logs import read_logs
from helm.home.paths import Home, find_home, prepare_home
from helm.home.service import install, uninstall
from helm.interfaces.cli import service as commands

ANALYZE = shutil.which("systemd-analyze")
ODD = "100% %h $HOME ; #a <b> & café"

SYSTEMCTL = '#!/bin/sh\necho "$*" >>"$HOME/calls"\n'
LAUNCHCTL = """#!/bin/sh
case $1 in
    print) [ -s "$HOME/loaded" ]; exit ;;
    bootstrap) [ ! -s "$HOME/loaded" ] && echo yes >"$HOME/loaded" || exit 5 ;;
    bootout) : >"$HOME/loaded" ;;
esac
echo "$1 $2" >>"$HOME/calls"
"""


def provide(path: Path, script: str) -> None:
    path.write_text(script)
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def tools(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The only folder on PATH, so that the machine's own service manager is out of reach."""
    folder = tmp_path / ODD
    folder.mkdir()
    for name, script in (("systemctl", SYSTEMCTL), ("launchctl", LAUNCHCTL), ("helm-agent", "#!/bin/sh\n")):
        provide(folder / name, script)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(folder))
    return folder


def calls() -> list[str]:
    return (Path.home() / "calls").read_text().splitlines()


def run(*arguments: str) -> str:
    app = typer.Typer()
    app.add_typer(commands.app, name="service")
    app.command()(commands.logs)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_install_and_uninstall_with_systemd(home: Home, tmp_path: Path) -> None:
    unit = Path(json.loads(run("service", "install", "--json"))["file"])
    assert unit.parent == tmp_path / "config/systemd/user"
    assert f'Environment="HELM_HOME={home.root}"' in unit.read_text()
    assert calls() == ["--user daemon-reload", f"--user enable {unit.name}", f"--user restart {unit.name}"]
    assert str(unit) in run("service", "uninstall")
    assert calls()[3:] == [f"--user disable --now {unit.name}", "--user daemon-reload"]
    assert not unit.exists()
    assert "no service" in run("service", "uninstall")


def test_each_home_has_its_own_service(home: Home, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("HELM_HOME")
    default, second, third = (install(each) for each in (find_home(), home, prepare_home(tmp_path / "third")))
    assert default.name == "helm-agent"
    assert install(home) == second
    uninstall(home)
    assert [Path(service.file).exists() for service in (default, second, third)] == [True, False, True]


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_reads_odd_paths_back_unchanged(tmp_path: Path) -> None:
    odd = prepare_home(tmp_path / f"""{ODD} 'c' "d" \\n""")
    environment = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}
    verdict = subprocess.run(
        [ANALYZE, "--user", "--man=no", "verify", install(odd).file], env=environment, capture_output=True, text=True
    )
    assert verdict.returncode == 0, verdict.stderr  # it also checks that the command exists
    assert f"Environment: HELM_HOME={odd.root}\n" in verdict.stdout


def test_install_twice_and_uninstall_with_launchd(tools: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    odd = prepare_home(tmp_path / f"""{ODD} 'c' "d" """)
    install(odd)
    service = install(odd)
    agent = plistlib.loads(Path(service.file).read_bytes())
    assert agent["Label"] == service.name
    assert agent["ProgramArguments"] == [str(tools / "helm-agent"), "up", "--foreground"]
    assert agent["EnvironmentVariables"] == {"HELM_HOME": str(odd.root)}
    uninstall(odd)
    domain = f"gui/{os.getuid()}"
    assert calls() == [f"bootstrap {domain}", f"bootout {domain}/{service.name}"] * 2
    assert not Path(service.file).exists()


@pytest.mark.parametrize(
    ("tool", "script", "complaint"),
    [
        ("systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n", "Failed to connect to bus"),
        ("systemctl", None, "has no systemctl"),
        ("helm-agent", None, "not installed"),
    ],
)
def test_a_failed_install_says_why_and_leaves_no_unit(
    home: Home, tools: Path, tmp_path: Path, tool: str, script: str | None, complaint: str
) -> None:
    (tools / tool).unlink()
    if script:
        provide(tools / tool, script)
    with pytest.raises(HelmError, match=complaint):
        install(home)
    assert not list(tmp_path.rglob("*.service"))


def test_paths_that_a_unit_cannot_hold_are_refused(
    home: Home, tools: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with pytest.raises(HelmError, match="unprintable"):
        install(prepare_home(tmp_path / "two\nlines"))
    quoted = shutil.copytree(tools, tmp_path / "it's")
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(quoted))
    with pytest.raises(HelmError, match="no quote"):
        install(home)


def test_logs_merge_by_time_and_reach_back_past_a_rotation(home: Home) -> None:
    (home.logs / "sweeper.log.1").write_text("2026-01-01 09:00:01,000 one\n  its tra")
    (home.logs / "sweeper.log").write_bytes(b"ceback\n2026-01-01 09:00:03,000 three \xff\x1b\n")
    (home.logs / "frontman.log").write_text("2026-01-01 09:00:02,000 two\n")
    assert run("logs", "-n", "3").splitlines() == [
        "sweeper       its traceback",
        "frontman    2026-01-01 09:00:02,000 two",
        "sweeper     2026-01-01 09:00:03,000 three \ufffd",
    ]
    assert run("logs", "frontman") == "2026-01-01 09:00:02,000 two\n"
    assert run("logs", "-n", "0") == ""
    assert json.loads(run("logs", "supervisord", "--json")) == []


def test_logs_of_an_unknown_process_name_the_known_ones(home: Home) -> None:
    with pytest.raises(BadInput, match="frontman"):
        run("logs", "../token")


def test_following_loses_no_line_at_a_rotation(home: Home) -> None:
    path = home.logs / "sweeper.log"
    path.write_text("one\n")
    lines = read_logs(home, "sweeper", last=1, follow=True)
    assert next(lines).text == "one"
    with path.open("a") as file:
        file.write("two\nth")
    path.rename(home.logs / "sweeper.log.1")
    path.write_text("ree\n")
    assert [line.text for line in islice(lines, 2)] == ["two", "three"]
