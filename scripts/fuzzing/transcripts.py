"""Damaged transcripts, through the real import."""

import io
import json
import shutil
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from typing import Any

import apsw
import zstandard

from fuzzing.findings import Findings
from fuzzing.mutations import corrupt, encoded, restructure
from helm.errors import HelmError
from helm.home.paths import prepare_home
from helm.store.ledger import Store
from helm.store.log import LogLine, log_lines
from helm.sweep.files import is_candidate
from helm.sweep.importing import import_paths
from helm.sweep.intake import Intake
from helm.wiring import open_store

LARGEST_SAMPLE = 25_000  # bytes


def samples_in(folder: Path) -> dict[str, Any]:
    samples = {}
    for n, path in enumerate(sorted(folder.rglob("*"))):
        if path.is_file() and is_candidate(path.name) and path.stat().st_size <= LARGEST_SAMPLE:
            with suppress(ValueError):  # one that is damaged already has no structure to change
                text = path.read_text(encoding="utf-8")
                if path.suffix == ".jsonl":
                    samples[f"{n}-{path.name}"] = [json.loads(line) for line in text.split("\n") if line.strip()]
                else:
                    samples[f"{n}-{path.name}"] = json.loads(text) if path.suffix == ".json" else text
    return samples


def _written(name: str, sample: Any) -> bytes:
    if isinstance(sample, str):
        return sample.encode()
    if name.endswith(".db"):
        return _database(sample)
    return b"".join(encoded(line) + b"\n" for line in sample) if name.endswith(".jsonl") else encoded(sample)


def _database(tables: dict[str, list[dict[str, Any]]]) -> bytes:
    def cell(value: object) -> object:
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
            return value
        return value.encode(errors="surrogatepass") if isinstance(value, str) else encoded(value)

    with closing(apsw.Connection(":memory:")) as db:
        db.execute("PRAGMA page_size = 512")
        for table, rows in tables.items():
            names = list(dict.fromkeys(name for row in rows for name in row if name.isidentifier())) or ["empty"]
            db.execute(f"CREATE TABLE {table}({', '.join(f'[{name}]' for name in names)})")
            for row in rows:
                cells = [cell(row.get(name)) for name in names]
                marks = ", ".join("CAST(? AS TEXT)" if isinstance(each, bytes) else "?" for each in cells)
                db.execute(f"INSERT INTO {table} VALUES ({marks})", cells)
        return db.serialize("main")


def _packed(random: Random, name: str, data: bytes) -> tuple[str, bytes]:
    if name.endswith(".jsonl") and random.random() < 0.5:
        return f"{name}.zst", zstandard.compress(data)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        method = random.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA))
        archive.writestr(zipfile.ZipInfo(f"é/{name}"), data, method)
    return f"{name}.zip", packed.getvalue()


def mutant(random: Random, name: str, sample: Any) -> tuple[str, bytes, list[str]]:
    """Its name, its bytes, and the changes to its structure if those are all."""
    if isinstance(sample, str) or random.random() < 0.3:
        data = _written(name, sample)
        if random.random() < 0.4:
            name, data = _packed(random, name, data)
        return name, corrupt(random, data), []
    sample = json.loads(json.dumps(sample))  # unlike a deep copy, it parts values that were shared
    part = random.choice(random.choice(list(sample.values()))) if name.endswith(".db") else sample
    changes = restructure(random, part)
    return name, _written(name, sample), changes


def _taken(store: Store, path: Path, data: bytes, findings: Findings, cut: int = 0) -> list[LogLine]:
    """With a cut, the file is swept while it is half written too."""
    before = store.head().seq
    for written in (data[:cut], data) if cut else ():
        path.write_bytes(written)
        Intake(store).sweep(path)
    path.write_bytes(data)
    try:
        tally, failure = import_paths(store, [path])
        sentences = [*tally.problems, *filter(None, [failure])]
    except HelmError as error:
        sentences = [str(error)]
    for sentence in sentences:
        findings.check_sentence(sentence.replace(str(path), "FILE"))
    return log_lines(store, "WHERE seq > ?", before)


def fuzz_transcripts(samples: dict[str, Any], rounds: int, seed: int, folder: Path) -> Findings:
    """Each round damages every sample once, and has a new store, in which nothing is yet a duplicate."""
    findings, others = Findings(), {}
    open_store(prepare_home(folder / "empty")).close()

    def new_store() -> Store:
        shutil.rmtree(folder / "home", ignore_errors=True)
        return open_store(prepare_home(shutil.copytree(folder / "empty", folder / "home")))

    with closing(new_store()) as store:
        for name, sample in samples.items():
            lines = [line for line in _taken(store, folder / name, _written(name, sample), findings) if line.text]
            own = {line.text for line in lines if line.authority == "operator"}
            others[name] = {line.text for line in lines} - own
    for number in range(rounds):
        with closing(new_store()) as store:
            for original, sample in samples.items():
                random = Random(f"{seed} {number} {original}")
                name, data, changes = mutant(random, original, sample)
                cut = random.randrange(len(data) + 1) if random.random() < 0.2 else 0
                with findings.case(f"round {number}, {name}: {', '.join(changes) or 'bytes'}"):
                    lines = _taken(store, folder / name, data, findings, cut)
                    findings.outcomes[original][
                        next(filter(None, (line.source.get("via") for line in lines)), "nothing")
                    ] += 1
                    if changes and others[original] & {line.text for line in lines if line.authority == "operator"}:
                        findings.add(f"another's words were taken for the operator's in {original}")
            findings.check_store(store, f"round {number}")
    return findings
