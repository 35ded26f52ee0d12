import re

import pytest

from helm.continuity.handing.records import HandedOff
from helm.continuity.inbox.records import find_return
from helm.home.tokens import Caller, issue, operator_token, revoke
from helm.memory.forgetting import forget
from helm.projects.identity import ensure_project
from helm.store.events import Authority
from tests.interfaces.web.visitor import visiting


@pytest.fixture(scope="module")
def site(tmp_path_factory, models):
    with visiting(tmp_path_factory.mktemp("webhook") / "home") as site:
        yield site


@pytest.fixture
def post(site, request):
    with site.store.write() as tx:
        project = ensure_project(tx, request.node.name)
    token = issue(site.store.home, Caller(request.node.name, "external", project, inbox=True))

    def post(code, headers=(), **body):
        response = site.client.post("/api/inbox", json=body, headers=post.headers | dict(headers))
        assert response.status_code == code, response.text
        return response

    post.project, post.name, post.headers = project, request.node.name, {"Authorization": f"Bearer {token}"}
    return post


def test_the_token_reaches_no_other_route_and_no_other_token_reaches_this(site, post):
    paths = site.client.app.openapi()["paths"]
    routes = {(method, re.sub(r"{.*?}", "abcd", path)) for path in paths for method in paths[path]}
    others = routes - {("post", "/api/inbox"), ("get", "/enter")} | {("get", "/openapi.json"), ("get", "/api/inbox")}
    assert {("post", "/api/chat"), ("get", "/api/recall"), ("get", "/api/status")} < others
    assert {site.client.request(*route, headers=post.headers).status_code for route in others} == {403}
    post(403, {"Authorization": f"Bearer {operator_token(site.store.home)}"}, text="Hello")
    revoke(site.store.home, post.name)
    post(401, text="Hello")


def test_a_retry_is_stored_once_even_after_it_is_forgotten(site, post):
    first = post(201, text="Build passed.", id=7, proposals=["Ship on Monday."]).json()
    came = find_return(site.store, first["id"])
    assert (came.project, came.authority, came.sender) == (post.project, "external", post.name)
    assert came.proposals == ("Ship on Monday.",)
    forget(site.store, [came.id])
    again = post(200, {"Idempotency-Key": "7"}, text="Build passed.", proposals=["Ship on Monday."]).json()
    assert again == {"id": came.id, "duplicate": True}
    post(409, text="Build failed.", id="7")
    assert post(201, text="No id.").json()["id"] == post(200, text="No id.").json()["id"]


def test_limits(post):
    post(413, text="x" * 200_001)
    post(400, text=" ")
    post(422, text="Mine.", authority="operator")
    for n in range(60):
        post(201, text=f"Run {n}")
    assert 0 < int(post(429, text="One more").headers["Retry-After"]) <= 61
    post(200, text="Run 0")


def test_it_may_answer_only_its_own_projects_handoff(site, post):
    handed = HandedOff("other", "project", (), (), (), "shareable", "", 0)
    with site.store.write() as tx:
        ours = tx.append(handed, Authority.OPERATOR, project=post.project).id
        theirs = tx.append(handed, Authority.OPERATOR, project=ensure_project(tx, "elsewhere")).id
    for body in ({"text": "Done.", "handoff": ours[:10]}, {"text": f"Handoff: {ours[:10]}\nDone."}):
        assert find_return(site.store, post(201, **body).json()["id"]).handoff == ours
    assert post(400, text="Done.", handoff=theirs).json() == post(400, text="Done.", handoff="0" * 10).json()
