"""How well projects are recovered after nine kinds of fragmentation. Usage: fragmentation.py [SEED [PROJECTS]]

Each kind has a home of its own, with PROJECTS generated projects side by side. Their wording comes from a few
model-written templates, so this tests the mechanisms, and says little about reading real talk.

oriented   projects whose resurrection surface has every true fact and nothing false; `seconds` is the median time of
           `helm project resurrect` in a new process
precision, recall   of the decisions in force
promoted   proposals that are in force, or shown as decisions in the capsule or on the surface
stale      stale bindings that the surface flags; `false` is sound ones that it flags
reopened   projects for which a new process, asked by an old name, gives the surface that the writing process had
leaks      another project's words or events in a surface, a capsule, the decisions, the inbox or a scoped recall
effort     no person is measured. It stands in for human reconstruction effort: the true facts that the surface lacks,
           plus the false ones that it has, each of which a person would have to look up
replay     projection tables, and surfaces, that a rebuild makes again exactly

It exits 1 if a proposal is promoted, anything leaks or a replay differs.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from fragmented_projects import KINDS, Project, corrupted_cache, dormancy

from helm.continuity.capsule.building import build_capsule
from helm.continuity.capsule.lines import Section
from helm.continuity.inbox.records import returns
from helm.continuity.revival.resurrection import resurrect
from helm.home.paths import prepare_home
from helm.home.settings import Models
from helm.memory.decisions.rulings import decisions
from helm.memory.recall.hits import Query
from helm.memory.recall.search import Recall
from helm.seats.encoders import Embedder
from helm.store.ledger import listed
from helm.store.rebuild import rebuild
from helm.wiring import open_store

HELM = Path(sys.executable).with_name("helm")
ACCEPTED, EVIDENCE = 2, 5  # among the nine answers


def surface_of(project):
    capsule = build_capsule(project.store, project.id)
    return json.loads(msgspec.json.encode(resurrect(project.store, project.id, capsule, datetime.now(UTC))))["answers"]


def projections(store):
    return {table: Counter(store.rows(f"SELECT * FROM {table}")) for table in store.schema.tables}


def corrupt(store, chance):
    with store.write() as tx:
        tx.execute("DELETE FROM passages WHERE seq % 2 = ?", chance.randrange(2))
        tx.execute("DELETE FROM decision_rows WHERE seq % 3 = ?", chance.randrange(3))
        tx.execute("UPDATE decision_rows SET project = (SELECT min(project) FROM project_names), text = 'Noise'")
        for table in ("return_verdicts", "binding_rows", "checkpoints", "project_names"):
            tx.execute(f"DELETE FROM {table}")


def reopen(project):
    command = [HELM, "project", "resurrect", project.chance.choice(project.names), "--json"]
    began = time.perf_counter()
    printed = subprocess.check_output(command, env=os.environ | {"HELM_HOME": str(project.store.home.root)})
    return json.loads(printed)["answers"], time.perf_counter() - began


def leaks(project, others, answers, recall):
    store, capsule = project.store, build_capsule(project.store, project.id)
    hits = [hit for other in others for hit in recall.search(Query(f"{other.code} database", project=project.id))]
    shown = msgspec.json.encode([answers, capsule, hits, decisions(store, project.id), returns(store, project.id)])
    cited = [event for answer in answers for sentence in answer["sentences"] for event in sentence["evidence"]]
    sql = "SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?)) AND project IS NOT ?"
    foreign = store.column(sql, listed([*cited, *capsule.sources, *(hit.id for hit in hits)]), project.id)
    return foreign + [other.code for other in others if other.code.encode() in shown]


def judge(project, answers):
    """The counts, and each fault in words."""
    said = [[sentence["text"] for sentence in answer["sentences"]] for answer in answers]
    true, accepted = set(project.decided.values()), said[ACCEPTED]
    in_force = [made.text for made in decisions(project.store, project.id)]
    capsule = build_capsule(project.store, project.id).lines
    ruled = [line.text for line in capsule if line.section in (Section.DECISIONS, Section.CONSTRAINTS)]
    promoted = {
        option: text for text in (*ruled, *accepted, *in_force) for option in project.proposed - true if option in text
    }
    flagged = [text for text in said[EVIDENCE] if text.startswith("Stale")]
    unflagged = [path for path in project.stale if not any(path in text for text in flagged)]
    alarms = [text for text in flagged if not any(path in text for path in project.stale)]
    wanted = [*((ACCEPTED, option) for option in sorted(true)), *project.expected]
    lacking = [words for question, words in wanted if not any(words in text for text in said[question])]
    wrong = [text for text in accepted if text.startswith("You decided") and not any(each in text for each in true)]
    effort = len(lacking + wrong + unflagged + alarms)
    counts = Counter(
        projects=1,
        oriented=not effort,
        in_force=len(in_force),
        right=sum(any(option in text for option in true) for text in in_force),
        true=len(true),
        found=sum(any(option in text for text in in_force) for option in true),
        proposals=len(project.proposed - true),
        promoted=len(promoted),
        stale=len(project.stale),
        flagged=len(project.stale) - len(unflagged),
        alarms=len(alarms),
        effort=effort,
    )
    lacking = [project.wording.get(words, words) for words in lacking]
    faults = {"promoted": promoted.values(), "lacks": lacking + unflagged, "wrongly says": wrong + alarms}
    return counts, [f"{project.code} {fault}: {what}" for fault, each in faults.items() for what in each]


def trial(kind, folder, chance, size, embedder):
    store = open_store(prepare_home(folder / "home"))
    projects = [Project(store, folder, chance, 400 if kind is dormancy else 3) for _ in range(size)]
    for step in (Project.live, kind, Project.catch_up):
        for project in projects:
            step(project)
    tables, before = projections(store), [surface_of(project) for project in projects]
    if kind is corrupted_cache:
        corrupt(store, chance)
        assert projections(store) != tables
    rebuild(store)
    differing = [table for table, rows in projections(store).items() if rows != tables[table]]
    same = sum(surface_of(project) == surface for project, surface in zip(projects, before, strict=True))
    counts = Counter(replayed=len(tables) + size, agreed=len(tables) - len(differing) + same)
    faults, times, recall = [f"the rebuilt {table} differs" for table in differing], [], Recall(store, embedder)
    for project, surface in zip(projects, before, strict=True):
        answers, seconds = reopen(project)
        leaked = leaks(project, [other for other in projects if other is not project], answers, recall)
        judged, found = judge(project, answers)
        counts.update(judged, reopened=answers == surface, leaks=len(leaked))
        faults += found + [f"{project.code} leaks: {what}" for what in leaked]
        times.append(seconds)
    store.close()
    return counts, times, faults


def row(name, counts, times):
    shares = {"oriented": ("oriented", "projects"), "precision": ("right", "in_force"), "recall": ("found", "true")}
    shares |= {"promoted": ("promoted", "proposals"), "stale": ("flagged", "stale")}
    shares |= {"reopened": ("reopened", "projects"), "replay": ("agreed", "replayed")}
    cells = {column: f"{counts[part]:d}/{counts[whole]}" for column, (part, whole) in shares.items()}
    cells |= {"false": counts["alarms"], "leaks": counts["leaks"], "effort": counts["effort"]}
    cells["seconds"] = f"{statistics.median(times):.2f}"
    if name == KINDS[0].__name__:
        print(" " * 22, *(f"{column:>9}" for column in cells))
    print(f"{name.replace('_', ' '):22}", *(f"{cell:>9}" for cell in cells.values()), flush=True)


def main(seed=1, size=4):
    total, times, faults, embedder = Counter(), [], [], Embedder(Models().embedder)
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            chance = random.Random(f"{seed} {kind.__name__}")
            counts, took, found = trial(kind, Path(folder).resolve(), chance, size, embedder)
        row(kind.__name__, counts, took)
        total.update(counts)
        times += took
        faults += [f"{kind.__name__}: {fault}" for fault in found]
    row("all", total, times)
    print(*faults, sep="\n")
    return bool(total["promoted"] or total["leaks"] or total["agreed"] != total["replayed"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
