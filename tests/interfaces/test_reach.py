from helm.home.tokens import Caller, issue
from helm.interfaces.hooks.connections import HOOK_CALLER
from helm.memory.words import remember
from helm.projects.policy import change_policy
from helm.store.events import Authority
from tests.interfaces.web.visitor import visiting


def test_an_agent_reaches_a_local_only_project_only_by_a_token_that_is_tied_to_it(models, tmp_path):
    with visiting(tmp_path) as visitor:
        store, client = visitor.store, visitor.client
        clinic = remember(store, "Zeta has a rash.", Authority.OPERATOR, "clinic").project
        remember(store, "The shop opens at nine.", Authority.OPERATOR, "shop")
        change_policy(store, "clinic", local_only=True)
        callers = Caller("any", "assistant"), Caller("own", "assistant", clinic), HOOK_CALLER
        loose, tied, hooks = ({"Authorization": f"Bearer {issue(store.home, caller)}"} for caller in callers)
        head = store.head()
        for scope in ({}, {"project": "clinic"}):
            assert client.get("/api/recall", params={"q": "Zeta", **scope}, headers=loose).status_code == 403
            assert client.post("/api/chat", json={"text": "Who is Zeta?", **scope}, headers=loose).status_code == 403
            assert (
                client.post("/api/orders", json={"kind": "think", "text": "Go.", **scope}, headers=loose).status_code
                == 403
            )
        assert store.head() == head
        assert client.get("/api/recall?q=shop&project=shop", headers=loose).json()
        assert client.get("/api/recall?q=shop&project=shop", headers=hooks).status_code == 403
        assert "rash" in client.get("/api/recall?q=Zeta", headers=tied).text
