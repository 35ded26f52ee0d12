"""scripts/helm and scripts/test, in a copy of the checkout whose Python has a pip that only records its calls."""

import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent

PYTHON = r"""#!/bin/sh
bin=${0%/*}
case "$1 $2 ${3-}" in
    "-m venv "*) [ ! -e "$SCRATCH/no-venv" ] && mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
    "-m pip --version") ;;
    "-m pip show") [ -e "$bin/helm" ] ;;
    "-m pip install")
        echo "$*" >>"$SCRATCH/installs"
        echo Collecting things
        cat >/dev/null
        [ ! -e "$SCRATCH/offline" ] || exit 1
        [ ! -e "$SCRATCH/slow" ] || sleep 1
        printf '#!/bin/sh\nprintf "<%%s>" "$@"; cat; exit 7\n' >"$bin/helm"
        chmod +x "$bin/helm" ;;
    "-m pytest "*) echo "$PWD: $*" ;;
    *) exec REAL_PYTHON "$@" ;;
esac
"""


@dataclass
class Machine:
    scratch: Path
    root: Path

    def provide(self, command: str, script: str) -> None:
        (self.scratch / "bin" / command).write_text(script)
        (self.scratch / "bin" / command).chmod(0o755)

    def run(self, *arguments: str, script: Path | str = "scripts/helm", stdin: str = "") -> subprocess.CompletedProcess:
        return subprocess.run(
            [self.root / script, *arguments],
            env={"PATH": str(self.scratch / "bin"), "SCRATCH": str(self.scratch)},
            cwd=self.scratch,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=30,
        )

    def installs(self) -> list[str]:
        record = self.scratch / "installs"
        return record.read_text().splitlines() if record.exists() else []


@pytest.fixture
def machine(tmp_path: Path) -> Machine:
    machine = Machine(tmp_path, tmp_path / "a checkout's 100%")
    shutil.copytree(CHECKOUT / "scripts", machine.root / "scripts")
    for name in ("constraints.txt", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, machine.root)
    (tmp_path / "bin").mkdir()
    for tool in ("cat", "chmod", "cksum", "cp", "dirname", "mkdir", "readlink", "rm", "sleep", "tee"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    machine.provide("python3", PYTHON.replace("REAL_PYTHON", shlex.quote(sys.executable)))
    machine.provide("g++", "#!/bin/sh\n")
    return machine


def test_it_sets_up_once_and_leaves_stdin_stdout_and_status_to_helm(machine: Machine) -> None:
    first, second = (machine.run("ask", "two words", "", stdin="piped") for _ in range(2))
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == (7, "<ask><two words><>piped")
    assert "Collecting things" in first.stderr
    assert second.stderr == ""
    [install] = machine.installs()
    assert install.endswith("-c constraints.txt -e .")


@pytest.mark.parametrize(
    ("command", "script", "complaint"),
    [
        ("python3", None, "Python 3.11"),
        ("python3", "#!/bin/sh\nexit 1\n", "Python 3.11"),
        ("g++", None, "C++ compiler"),
        ("g++", "#!/bin/sh\necho No developer tools were found >&2; exit 1\n", "C++ compiler"),
    ],
)
def test_a_missing_prerequisite_is_one_sentence(
    machine: Machine, command: str, script: str | None, complaint: str
) -> None:
    (machine.scratch / "bin" / command).unlink()
    if script:
        machine.provide(command, script)
    done = machine.run("status")
    [sentence] = done.stderr.splitlines()
    assert complaint in sentence
    assert (done.returncode, done.stdout) == (1, "")
    assert not (machine.root / ".venv").exists()


def test_a_newer_python_is_found_behind_an_old_default(machine: Machine) -> None:
    (machine.scratch / "bin/python3").rename(machine.scratch / "bin/python3.12")
    machine.provide("python3", "#!/bin/sh\nexit 1\n")
    assert machine.run("status").stdout == "<status>"


@pytest.mark.parametrize(("fault", "advice"), [("offline", "run this again"), ("no-venv", "python3-venv")])
def test_a_failed_set_up_says_so_and_resumes(machine: Machine, fault: str, advice: str) -> None:
    (machine.scratch / fault).touch()
    failed = machine.run("status")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert advice in failed.stderr.splitlines()[-1]
    (machine.scratch / fault).unlink()
    assert machine.run("status").stdout == "<status>"


def test_two_at_once_install_once(machine: Machine) -> None:
    (machine.scratch / "slow").touch()
    with ThreadPoolExecutor() as pool:
        assert [done.stdout for done in pool.map(machine.run, ["one", "two"])] == ["<one>", "<two>"]
    assert len(machine.installs()) == 1


@pytest.mark.parametrize("name", ["constraints.txt", "pyproject.toml"])
def test_new_requirements_go_into_the_same_venv_and_need_no_compiler(machine: Machine, name: str) -> None:
    machine.run()
    (machine.root / ".venv/kept").touch()
    (machine.scratch / "bin/g++").unlink()
    with (machine.root / name).open("a") as file:
        file.write("# changed\n")
    assert machine.run("status").stdout == "<status>"
    assert len(machine.installs()) == 2
    assert (machine.root / ".venv/kept").exists()


def test_a_moved_checkout_gets_a_new_venv(machine: Machine) -> None:
    machine.run()
    (machine.root / ".venv/stale").touch()
    machine.root = machine.root.rename(machine.scratch / "moved")
    assert machine.run("status").stdout == "<status>"
    assert len(machine.installs()) == 2
    assert not (machine.root / ".venv/stale").exists()


def test_it_works_through_a_chain_of_symlinks(machine: Machine) -> None:
    machine.run()
    near, far = machine.scratch / "bin/near", machine.scratch / "far"
    near.symlink_to(os.path.relpath(machine.root / "scripts/helm", near.parent))
    far.symlink_to(near)
    assert machine.run("status", script=far).stdout == "<status>"
    assert len(machine.installs()) == 1


def test_the_test_script_adds_the_dev_tools_and_passes_arguments_on(machine: Machine) -> None:
    machine.run()
    done = machine.run("-k", "ledger", script="scripts/test")
    machine.run(script="scripts/test")
    machine.run()
    assert done.stdout == f"{machine.root}: -m pytest -k ledger\n"
    assert [install.split()[-1] for install in machine.installs()] == [".", ".[dev]"]


def test_constraints_are_plain_exact_versions() -> None:
    pins = [line for line in (CHECKOUT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert pins
    assert [pin for pin in pins if "==" not in pin or set(pin) & set("+@/")] == []
