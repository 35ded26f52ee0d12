"""A fictional home. Only its words are given: all that it shows is worked out from them, as in any other home."""

import json
import re
import shutil
import socket
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct

from helm.errors import HelmError
from helm.home.address import LOOPBACK
from helm.home.paths import SHIPPED, Home, prepare_home, write_private
from helm.home.supervisor import stop

_MARK = "fictional"
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # whatever the locale


class Talk(Struct, frozen=True):
    name: str
    days_ago: int
    turns: list[tuple[str, str]]
    project: str | None = None


class Story(Struct, frozen=True):
    questions: list[str]
    talks: list[Talk]


def the_story() -> Story:
    return msgspec.toml.decode((SHIPPED / "seed" / "demo.toml").read_bytes(), type=Story)


def is_demo(home: Home) -> bool:
    return (home.root.parent / _MARK).is_file() and home == home_in(home.root.parent)


def home_in(folder: Path) -> Home:
    """The transcripts lie beside it, since Helm reads nothing from inside its own home."""
    return Home(folder / "home")


def remove_demo(folder: Path) -> bool:
    """Whether there was one."""
    if not folder.exists():
        return False
    if not is_demo(home_in(folder)):
        raise HelmError(f"{folder} is not a demo that Helm made, so it was left alone; move it and try again.")
    stop(prepare_home(home_in(folder).root))
    shutil.rmtree(folder)
    return True


def new_demo(folder: Path) -> Home:
    """An empty one, in place of any other. It leaves the default port to the operator's own Helm."""
    remove_demo(folder)
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise HelmError(f"Helm cannot make {folder} ({error.strerror}).") from error
    write_private(folder / _MARK, "Made by `helm demo`; `helm demo --remove` deletes this folder.\n")
    home = prepare_home(home_in(folder).root)
    with socket.create_server((LOOPBACK, 0)) as free:
        write_private(home.settings, f"[server]\nport = {free.getsockname()[1]}\n")
    return home


def live_through(home: Home, story: Story, now: datetime) -> None:
    """Import the story, bank it, dream on it and write the digest."""
    from helm.briefing.digest import compose_digest
    from helm.dream.night import Night
    from helm.dream.run import dream
    from helm.home.settings import load_settings
    from helm.sweep.importing import import_paths
    from helm.wiring import open_store

    store, settings = open_store(home), load_settings(home)
    for talk in story.talks:
        write_private(path := home.root.with_name(f"{talk.name}.jsonl"), transcript(talk, now))
        import_paths(store, [path], talk.project)
    for failure in dream(Night(store, settings, now)):
        raise HelmError(f"The demo's dream failed in its {failure.phase} phase: {failure.reason}")
    compose_digest(store, settings, now)
    store.close()


def transcript(talk: Talk, now: datetime) -> str:
    began = (now - timedelta(days=talk.days_ago)).replace(hour=10, minute=0, second=0, microsecond=0)
    messages = (
        {
            "role": role,
            "content": re.sub(r"\{([+-]\d)}", lambda days: _WEEKDAYS[(now.weekday() + int(days[1])) % 7], text),
            "timestamp": (began + timedelta(minutes=3 * place)).isoformat(),
        }
        for place, (role, text) in enumerate(talk.turns)
    )
    return "".join(json.dumps(message) + "\n" for message in messages)
