"""`helm encrypt` and `helm key`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from helm.errors import BadInput
from helm.home.paths import find_home
from helm.interfaces.cli.opening import the_store
from helm.interfaces.cli.output import AsJson, emit_json, note, say
from helm.prose import counted

LONGEST_SECRET = 4000

app = typer.Typer()
key = typer.Typer(help="Copy an encrypted store's key, or give Helm that copy.")
app.add_typer(key, name="key")

KeyFile = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Keep the key in this file, outside the home, and not in the system keyring."),
]


@app.command()
def encrypt(key_file: KeyFile = None, as_json: AsJson = False) -> None:
    """Encrypt the store and its backups. Helm stops meanwhile; if this is cut short, run it again."""
    from helm.interfaces.cli.keeping import helm_stopped
    from helm.store import encryption
    from helm.store.custody import Custody

    store = the_store()
    store.close()
    with helm_stopped(store.home):
        made = encryption.encrypt(store.home, _whole(key_file))
        place = Custody(made.key_id, made.key_file).place
        if as_json:
            emit_json(made)
        else:
            files = counted(len(made.encrypted), "file")
            say(f"The store is encrypted ({files} changed just now). Its key is in {place}.")
        note("Without that key, nobody can open the store or its backups.")
        note("Run `helm key show` now, and keep a copy away from this computer: in a password manager, or on paper.")
        for path in made.beyond_reach:
            note(f"The backup {path} could not be reached or changed; delete it, or run `helm encrypt` again later.")


@key.command()
def show(as_json: AsJson = False) -> None:
    """Print the key, for a recovery copy."""
    from helm.store.custody import key_of_home

    if not (found := key_of_home(find_home())):
        raise BadInput("This home has no key; `helm encrypt` makes one.")
    emit_json({"key": found.written, "key_id": found.id}) if as_json else say(found.written)
    note("Keep it apart from your backups. On a new computer, run `helm key use` and then `helm restore FILE`.")


@key.command()
def use(key_file: KeyFile = None, as_json: AsJson = False) -> None:
    """Give Helm a recovery copy: typed, on stdin, or already in the key file."""
    from helm.store.custody import key_in
    from helm.store.encryption import still_plain, use_key
    from helm.store.key import read_key

    file = _whole(key_file)
    given = key_in(file) if file and file.exists() else read_key(ask_secret("Recovery key"), "That")
    custody = use_key(home := find_home(), given, file)
    if as_json:
        emit_json({"key_id": custody.key_id, "key_file": custody.file})
    else:
        say(f"This home's key is now in {custody.place}.")
    if plain := still_plain(home):
        note(f"{plain[0]} is not encrypted; `helm encrypt` encrypts it with this key.")


def ask_secret(name: str, twice: bool = False) -> str:
    """Never an argument, which other users and the shell's history would see."""
    if sys.stdin.isatty():
        return str(typer.prompt(name, hide_input=True, confirmation_prompt=twice, err=True))
    line = sys.stdin.buffer.readline(LONGEST_SECRET).decode("utf-8-sig", errors="surrogateescape")
    if not (secret := line.rstrip("\r\n")):
        raise BadInput(f"The {name.lower()} is needed; type it at a terminal, or send it on stdin.")
    return secret


def _whole(path: Path | None) -> Path | None:
    return path.expanduser().resolve() if path else None
