"""Decisions, and the history of each."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from helm.errors import BadInput
from helm.interfaces.web.pages import Pages, Undo, done
from helm.interfaces.web.paging import Paged
from helm.memory.decisions import acts
from helm.memory.decisions.rulings import Status, find_decision, history_of, in_present_words, latest_decisions
from helm.memory.words import well_formed
from helm.projects.identity import project_names, require_project
from helm.prose import one_line


class Verdict(BaseModel):
    verdict: Literal["accepted", "revoked"]


class Replacement(BaseModel):
    text: str = ""
    reason: str = ""


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/memory/decisions")
    def decisions(pager: Paged, status: Status = "in_force", project: str = "") -> Response:
        with store.snapshot():
            scope = require_project(store, project or None)
            found = in_present_words(store, latest_decisions(store, scope, status, pager.most, pager.skip), scope)
            histories = [(decision, history_of(store, decision.id)) for decision in pager.cut(found)]
        chosen = {"status": status, "project": project, "projects": project_names(store)}
        return pages.render("decisions.html", "memory", 200, histories=histories, pager=pager, **chosen)

    @router.get("/memory/decisions/{beginning}")
    def decision(beginning: str) -> Response:
        with store.snapshot():
            [shown] = in_present_words(store, [find_decision(store, beginning)])
            history = history_of(store, shown.id)
        return pages.render("decision.html", "memory", shown=shown, history=history, projects=project_names(store))

    @router.post("/memory/decisions/{beginning}")
    def rule(beginning: str, body: Verdict) -> Response:
        before = find_decision(store, beginning)
        if before.status == {"accepted": "in_force", "revoked": "revoked"}[body.verdict]:
            raise BadInput(f"That decision is already {before.status.replace('_', ' ')}.")
        acts.rule(store, before.id, body.verdict)
        undo = None
        if before.status == "review":
            undo = Undo(f"review/{before.id}/undo")
        elif before.status != "superseded":
            opposite = "revoked" if body.verdict == "accepted" else "accepted"
            undo = Undo(f"memory/decisions/{before.id}", {"verdict": opposite})
        return done(f"{'In force' if body.verdict == 'accepted' else 'Revoked'}: {one_line(before.text, 80)}", undo)

    @router.post("/memory/decisions/{beginning}/replace")
    def replace(beginning: str, body: Replacement) -> Response:
        """Revoking the new decision puts the old one back in force."""
        made = acts.decide(store, body.text, well_formed(body.reason).strip() or None, replaces=beginning)
        undo = Undo(f"memory/decisions/{made.id}", {"verdict": "revoked"})
        return done(f"In force: {one_line(made.text, 80)}", undo)
