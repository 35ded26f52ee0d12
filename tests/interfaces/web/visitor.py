"""A signed-in visitor to the pages, served in this process. No worker runs, so an order moves only when a test moves it."""

import html
import re
from contextlib import closing, contextmanager

from fastapi.testclient import TestClient

from helm.frontman.turn import Frontman
from helm.home.browsers import new_link, page_path
from helm.home.paths import prepare_home
from helm.home.settings import load_settings, save_setting
from helm.interfaces.api.app import create_app
from helm.wiring import open_store

ORIGIN = "http://127.0.0.1:1"


class Visitor:
    def __init__(self, frontman):
        self.frontman, self.store = frontman, frontman.store
        self.client = TestClient(create_app(frontman, 1), base_url=ORIGIN, headers={"Origin": ORIGIN})
        self.client.get("/enter", params={"link": new_link(self.store.home)}, follow_redirects=False)
        self.base = page_path(self.store.home)

    def page(self, path):
        response = self.client.get(f"{self.base}/{path}")
        assert response.status_code == 200, response.text
        return response.text

    def reads(self, path):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.page(path))).split())

    def post(self, path, code=200, **fields):
        response = self.client.post(f"{self.base}/{path}", json=fields)
        assert response.status_code == code, response.text
        return response.json()


@contextmanager
def visiting(root):
    home = prepare_home(root)
    save_setting(home, "models", "chat", "/absent.gguf")
    with closing(open_store(home)) as store:
        frontman = Frontman(store, load_settings(home))
        with closing(frontman.voice):
            yield Visitor(frontman)
