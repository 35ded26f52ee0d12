"""Projects that plainly look like one. Helm only asks, and asks once about any pair."""

import re
from collections import defaultdict

from helm.projects.identity import project_names, repository_of
from helm.projects.merging import propose
from helm.projects.policy import local_only, policy_of
from helm.store.ledger import Reader, Store

_SETTLED = """SELECT 1 FROM (SELECT source, target FROM project_merges UNION ALL SELECT source, target FROM project_edges)
              WHERE (source, target) IN (VALUES (?1, ?2), (?2, ?1))
              UNION ALL SELECT 1 FROM accepted_merges WHERE source IN (?1, ?2)"""


def propose_merges(store: Store) -> list[str]:
    """The newer into the older, unless only the other way keeps a local-only project so. Returns the referrals."""
    private, asked = local_only(store), []
    for why, (older, *others) in _alike(store).items():
        for newer in others:
            if store.rows(_SETTLED, newer, older):
                continue
            source, target = (older, newer) if newer in private and older not in private else (newer, older)
            with store.write() as tx:
                if not tx.rows(_SETTLED, newer, older):  # the dream and a command may both be looking
                    asked.append(propose(tx, source, target, f"{why} Nothing is moved, and it can be undone."))
    return asked


def _alike(store: Reader) -> dict[str, list[str]]:
    """Each reason to take projects for one, and those that it is true of, oldest first."""
    found = defaultdict(list)
    for project, name in project_names(store).items():
        folders = store.column("SELECT folder FROM project_folders WHERE project = ?", project)
        for root in {repository_of(folder) for folder in [*folders, policy_of(store, project).workspace] if folder}:
            found[f"Both work in {root}."].append(project)
        letters = re.sub(r"(?<!\d)[\s_-]|[\s_-](?!\d)", "", name.casefold())
        found[f"Both are called “{letters}”, but for spaces and dashes."].append(project)
    return found
