"""Makes the fixtures of today's store format: `python -m tests.store.formats.make`.

Run it when a format is about to be released. Those of a released format are never made again.
"""

import json
import lzma
import os
import shlex
import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from helm.continuity.exchange.exporting import export
from helm.home.paths import prepare_home
from helm.interfaces.cli.main import app
from helm.memory.words import Artifact, Message, Source, System, ToolCall, ToolResult
from helm.projects.identity import ensure_project, find_project
from helm.store.encryption import encrypt
from helm.store.events import Authority
from helm.store.key import Key
from helm.store.ledger import Store
from helm.store.migrate import migrate
from helm.store.schema import Schema
from helm.wiring import SCHEMA, open_store

KEY, PASSPHRASE = Key(bytes(range(32))), "a fixture's passphrase"

TALK = (
    (Message, "operator", "We decided to use cedar for the ferry's deck, because it is light."),
    (Message, "assistant", "Cedar will need oiling each spring."),
    (Message, "operator", "Odile Varnish is our rigger. I promised Odile Varnish the sail plan by Friday."),
    (Message, "operator", "I prefer bronze fittings."),
    (Message, "operator", "The slipway is booked for the spring tide."),
    (ToolCall, "assistant", "tides --harbour Wrenmouth"),
    (ToolResult, "tool", "High water at Wrenmouth is 4.2 metres."),
    (Artifact, "external", "Harbour notice: the lighthouse is being repainted."),
    (System, "harness", "The conversation was resumed."),
    (Message, "operator", "We decided to use larch for the ferry's deck instead of cedar."),
)


def helm(line):
    result = CliRunner().invoke(app, [*shlex.split(line), "--json"], catch_exceptions=False)
    assert not result.exit_code, (line, result.output)
    return json.loads(result.stdout)


def live(store):
    with store.write() as tx:
        ferry = ensure_project(tx, "ferry")
        for day, (kind, authority, text) in enumerate(TALK, 1):
            words, at = kind(text, Source("list", "/fiction/ferry.jsonl", day)), datetime(2026, 3, day, 9, tzinfo=UTC)
            tx.append(words, Authority(authority), said_at=at, project=ferry, conversation="deck")
    helm("sweep")
    helm("decide 'The hull is painted green.' --because 'it hides weed' --rejected white -p ferry")
    helm("decide 'The ferry carries goats.' -p ferry")
    helm("decisions revoke " + next(d["id"] for d in helm("decisions") if "goats" in d["text"]))
    helm("remember 'The boathouse roof leaks over the lathe.' -p boathouse")
    helm("remember 'The marzipan is hidden in the bilge.' -p ferry")
    helm("forget --query marzipan --yes")
    helm("project alias ferry wren")
    helm("project grant boathouse --to ferry")
    helm("project set boathouse --local-only")
    helm("sources exclude '*.private.md'")
    helm("order add 'Price forty metres of rope.' --kind external -p ferry")
    claim = helm("order claim --as chandler")
    helm(f"order answer {claim['id']} 'Ninety crowns.' --fence {claim['fence']}")
    helm("order cancel " + helm("order add 'Count the oars.' --kind external")["id"])
    helm("remind 'tomorrow at 9 to oil the deck'")
    helm("handoff chatgpt -p ferry")
    helm("project checkpoint ferry")
    helm("dream")
    helm("digest")


def make(folder, scratch):
    os.environ["HELM_HOME"] = str(scratch / "home")
    with closing(open_store(prepare_home(scratch / "home"))) as store:
        live(store)
        store.rows("VACUUM INTO ?", str(scratch / "helm.db"))
        export(store, scratch / "boathouse.sealed", find_project(store, "boathouse"), PASSPHRASE)
        print(*store.column("SELECT DISTINCT type FROM events ORDER BY 1"))
    data = (scratch / "helm.db").read_bytes()
    assert not [path for path in (scratch, Path.cwd(), Path.home(), "/.cache") if os.fsencode(path) in data]
    (folder / "helm.db.xz").write_bytes(lzma.compress(data))
    shutil.copy(store.anchor.path, folder)
    shutil.copy(scratch / "boathouse.sealed", folder)

    with closing(Store(prepare_home(scratch / "bare"), Schema())) as bare:  # small, since it cannot be compressed
        migrate(bare)
        with bare.write() as tx:
            tx.append(Message(TALK[0][2], Source("chat")), Authority.OPERATOR)
    (scratch / "key").write_text(KEY.written)
    encrypt(bare.home, scratch / "key")
    shutil.copy(bare.home.store, folder / "encrypted.db")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        (folder := Path(__file__).with_name(f"{SCHEMA.version:04}")).mkdir(exist_ok=True)
        make(folder, Path(scratch).resolve())
