"""The projects, and what it takes to come back to one."""

from datetime import UTC, datetime

from fastapi import APIRouter, Response

from helm.continuity.capsule.building import build_capsule
from helm.continuity.inbox.records import returns
from helm.continuity.knowtext import knowtext
from helm.continuity.revival.resurrection import resurrect
from helm.errors import BadInput
from helm.interfaces.web.pages import Pages
from helm.interfaces.web.paging import Paged
from helm.projects.identity import project_names
from helm.projects.lineage import edges, naming_history
from helm.store.ledger import listed
from helm.store.log import log_lines

LISTED = 40
RETURNS = 20

_BY_ACTIVITY = """SELECT project, (
                      SELECT said_at FROM events WHERE project = named.project AND type = 'message' ORDER BY seq DESC LIMIT 1
                  ) AS last FROM (SELECT DISTINCT project FROM project_names WHERE NOT alias) AS named
                  ORDER BY unixepoch(last) DESC, project LIMIT ? OFFSET ?"""


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/projects")
    def projects(pager: Paged) -> Response:
        pager.size = LISTED
        with store.snapshot():
            names = project_names(store)
            found = [
                (project, names[project], naming_history(store, project), last and datetime.fromisoformat(last))
                for project, last in pager.cut(store.rows(_BY_ACTIVITY, pager.most, pager.skip))
            ]
        return pages.render("projects.html", "projects", projects=found, pager=pager)

    @router.get("/projects/{project}")
    def one(project: str) -> Response:
        if project not in project_names(store):
            raise BadInput("There is no such project.")
        capsule = build_capsule(store, project)
        surface = resurrect(store, project, capsule, datetime.now(UTC))
        cited = [event for answer in surface.answers for said in answer.sentences for event in said.evidence]
        sql = "SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?)) AND type IN ('message', 'artifact')"
        waiting = returns(store, project, open_only=True)
        return pages.render(
            "project.html",
            "projects",
            surface=surface,
            spoken=set(store.column(sql, listed(cited))),
            edges=[edge for edge in edges(store, project) if edge.source != edge.target],
            knowtext={field: entries for field, entries in knowtext(store, project).items() if entries},
            returns=waiting[::-1][:RETURNS],
            waiting=len(waiting),
            capsule=capsule.text,
        )

    @router.get("/projects/records/{event}")
    def record(event: str) -> Response:
        [line] = log_lines(store, "WHERE id = ?", store.find_id(event))
        return pages.render("record.html", "projects", line=line, name=project_names(store).get(line.project or ""))
