"""The sweeper's figures, through the command line. Usage: sweep.py LOCOMO_JSON [ledger | import | append | export | idle]...

The idle figure reads /proc, so it needs Linux.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from helm.home.paths import prepare_home
from helm.sweep.importing import import_paths
from helm.wiring import open_store

HELM = str(Path(sys.executable).with_name("helm-agent"))


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HELM_HOME"] = f"{folder}/home"
        (files := Path(folder) / "files").mkdir()
        try:
            yield files
        finally:
            helm("down")


def helm(*arguments):
    return json.loads(subprocess.run([HELM, *map(str, arguments), "--json"], capture_output=True, check=True).stdout)


def write_sittings(sittings, folder):
    for n, turns in enumerate(sittings):
        lines = (json.dumps({"role": "user", "name": turn["speaker"], "content": turn["text"]}) for turn in turns)
        (folder / f"{n}.jsonl").write_text("\n".join(lines) + "\n")


def ledger(sittings):
    with scratch() as folder:
        write_sittings(sittings, folder)
        store, start = open_store(prepare_home(folder.with_name("home"))), time.perf_counter()
        tally, _ = import_paths(store, [folder])
        return f"{tally.added / (time.perf_counter() - start):,.0f} messages/s into the ledger"


def whole_import(sittings):
    with scratch() as folder:
        write_sittings(sittings, folder)
        start = time.perf_counter()
        added = helm("import", folder)["added"]
        return f"{added / (time.perf_counter() - start):,.0f} messages/s to banked and recallable, as a whole process"


def append(sittings):
    with scratch() as folder, (folder / "live.jsonl").open("a", buffering=1) as file:
        helm("watch", folder)
        status, waits = helm("up"), []
        headers = {"Authorization": f"Bearer {Path(status['token_file']).read_text().strip()}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for turn in sittings[0] + sittings[1]:
            file.write(json.dumps({"role": "user", "content": turn["text"]}) + "\n")
            start = time.perf_counter()
            while json.load(opener.open(urllib.request.Request(status["url"] + "/api/status", None, headers)))[
                "backlog"
            ]:
                time.sleep(0.01)
            waits.append(time.perf_counter() - start)
            time.sleep(0.23)
        return f"an appended line is fully recallable in {statistics.median(waits):.2f} s, at worst {max(waits):.2f} s"


def export(sittings):
    """A ChatGPT export whose messages are mostly metadata, as real ones are. Embedding it is left out."""
    with scratch() as folder:
        with (path := folder / "conversations.json").open("w") as file:
            n = 0
            while file.tell() < 1 << 30:
                turns, mapping = sittings[n % len(sittings)], {}
                for m, turn in enumerate(turns):
                    content = {"content_type": "text", "parts": [turn["text"]]}
                    author, metadata = {"role": ("user", "assistant")[m % 2]}, {"results": ["x" * 90] * 50}
                    message = {"id": f"{n}-{m}", "author": author, "content": content, "metadata": metadata}
                    mapping[str(m)] = {"id": str(m), "parent": str(m - 1) if m else None, "message": message}
                file.write(("," if n else "[") + json.dumps({"id": str(n), "current_node": str(m), "mapping": mapping}))
                n += 1
            file.write("]")
        helm("watch", folder)
        reading = "from helm.wiring import *; from helm.home.paths import *; from helm.sweep.importing import *;"
        reading += f"print(import_paths(open_store(find_home()), [Path({str(path)!r})])[0].added)"
        start, child = time.perf_counter(), subprocess.Popen([sys.executable, "-c", reading], stdout=subprocess.PIPE)
        added, peak = int(child.stdout.read()), os.wait4(child.pid, 0)[2].ru_maxrss >> 10
        return f"a 1 GB export of {added:,} messages: {time.perf_counter() - start:.0f} s, peak {peak} MB"


def idle(sittings):
    with scratch() as folder:
        for n in range(10_000):
            (folder / str(n // 50)).mkdir(exist_ok=True)
            (folder / str(n // 50) / f"{n}.jsonl").write_text(json.dumps({"role": "system", "content": str(n)}) + "\n")
        helm("watch", folder)
        helm("sweep")
        sweeper = next(process["pid"] for process in helm("up")["processes"] if process["name"] == "sweeper")
        time.sleep(5)

        def used():
            return sum(map(int, Path(f"/proc/{sweeper}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

        before = used()
        time.sleep(90)
        return f"watching 10,000 idle files: {100 * (used() - before) / 90:.2f}% of a core"


FIGURES = {"ledger": ledger, "import": whole_import, "append": append, "export": export, "idle": idle}

if __name__ == "__main__":
    talks = [record["conversation"] for record in json.loads(Path(sys.argv[1]).read_text())]
    for name in sys.argv[2:] or FIGURES:
        print(
            FIGURES[name]([turns for talk in talks for turns in talk.values() if isinstance(turns, list)]), flush=True
        )
