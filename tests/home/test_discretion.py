"""A log cannot be erased or encrypted, so nothing that was said may reach one."""

import json
import sys

from helm.home.pidfiles import comes_true
from helm.home.settings import save_setting
from helm.orders.records import list_orders
from tests.providers import Fails, Says

MARK = "xylowren"


def test_no_log_or_run_file_holds_what_was_said(helm, store, provider, tmp_path):
    home, talks = helm.home, tmp_path / "talks"
    for seat in ("frontman", "thinker", "dreamer"):
        save_setting(home, "seats", seat, f"compatible:m@{provider.url}")
    save_setting(home, "commands", "crash", [sys.executable, "-c", "import sys; raise ValueError(sys.stdin.read())"])
    talks.mkdir()
    for name, words in (("read", "fire on Mondays"), ("watched", "never fire on Mondays")):
        line = json.dumps({"role": "user", "content": f"We decided that the {MARK} kiln will {words}."})
        (talks / f"{name}.jsonl").write_text(f"{line}\n{line[:-3]}\n")
    (talks / "broken.json").write_text(f'[{{"role": "user", "content": {MARK}')
    helm("import", talks / "read.jsonl", "--project", "kiln")
    helm("watch", talks)
    helm("up")

    def orders_end():
        assert comes_true(lambda: not list_orders(store, ("queued", "running")), within=120)

    for answer in (Says(f"The {MARK} is warm."), Fails(400, f"cannot parse {MARK}")):
        provider.script, asked = [answer], len(provider.requests)
        helm("ask", f"Write me a short rhyme about a {MARK}.")
        assert MARK in json.dumps(provider.requests[asked:])
        helm("order", "add", f"Think about the {MARK}.")
        orders_end()
    helm("project", "set", "kiln", "--workspace", talks)
    helm("order", "add", f"Break the {MARK}.", "--kind", "command", "--using", "crash", "--project", "kiln")
    helm("ask", f"What did we decide about the {MARK} kiln?", "--off-record")
    helm("dream", check=False)
    orders_end()
    helm("down")

    types = store.column("SELECT type FROM events JOIN payloads USING (seq) WHERE body LIKE ?", f"%{MARK}%")
    assert {"message", "order.filed", "order.step", "order.log"} <= set(types)
    assert len(list_orders(store, ("failed",))) == 2
    assert "WARNING" in (home.logs / "frontman.log").read_text()
    files = [path for folder in (home.logs, home.run) for path in folder.rglob("*") if path.is_file()]
    lines = [f"{path.name}: {line}" for path in files for line in path.read_text(errors="replace").splitlines() or [""]]
    assert [line for line in lines if MARK in line.lower()] == []
