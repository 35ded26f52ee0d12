"""Writing an export. It never replaces a file, and one that fails leaves nothing behind."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from helm.continuity.exchange.choosing import Choice, choosing
from helm.continuity.exchange.lines import EVENTS, FORMAT, Header, Record, create, write_lines
from helm.continuity.exchange.pages import write_pages
from helm.continuity.exchange.sealing import sealing
from helm.errors import BadInput, HelmError
from helm.memory.statements.readings import CURSOR
from helm.projects.policy import local_only
from helm.store.erase import keys_of
from helm.store.events import Authority
from helm.store.ledger import Store
from helm.store.masking import MASK


class Exported(Struct, frozen=True):
    path: str
    events: int
    conversations: int
    withheld: int  # the project's events that draw on something outside it


def export(store: Store, destination: Path, project: str | None = None, passphrase: str | None = None) -> Exported:
    """A passphrase, or a name that ends in `.jsonl`, gets the events alone. A folder that exists gets a new name in it."""
    now, path = datetime.now().astimezone(), destination.expanduser().absolute()
    sealed = passphrase is not None
    try:
        path = path / f"helm-export-{now:%Y%m%d-%H%M%S}{'.sealed' if sealed else ''}" if path.is_dir() else path
        alone = sealed or path.suffix == ".jsonl"
        with ExitStack() as on_failure, choosing(store, project) as choice:
            if not alone:
                path.mkdir(mode=0o700)
                on_failure.callback(shutil.rmtree, path)
            with create(events := path if alone else path / EVENTS) as file:
                on_failure.callback(events.unlink)
                private = [each for each in local_only(store) if project in (None, each)]
                with nullcontext(file.write) if passphrase is None else sealing(file, passphrase) as write:
                    count = write_lines(write, Header(FORMAT, now, project, private), _records(store, choice))
            conversations = 0 if alone else write_pages(choice, path, store.secrets())
            on_failure.pop_all()
    except FileExistsError as error:
        raise BadInput(f"{path} already exists, and was left alone.") from error
    except OSError as error:
        raise HelmError(f"{path} could not be written: {error.strerror}.") from error
    return Exported(str(path), count, conversations, choice.withheld)


def _records(store: Store, choice: Choice) -> Iterator[Record]:
    banked, secrets = store.cursor(CURSOR), store.secrets()
    for line, (event, body) in enumerate(choice.events(), 2):
        for secret in secrets:  # a key of no known shape may have been pasted before Helm was given it
            body = body and body.replace(secret, MASK)
        yield Record(
            line=line,
            id=event.id,
            type=event.type,
            version=event.version,
            said_at=datetime.fromisoformat(event.said_at),
            recorded_at=datetime.fromisoformat(event.recorded_at),
            project=event.project,
            conversation=event.conversation,
            authority=Authority(event.authority),
            keys=tuple(key.hex() for key in keys_of(store, event.id)),
            parents=tuple(event.parents.split()),
            banked=event.seq <= banked,
            payload=msgspec.json.decode(body or "null"),
        )
