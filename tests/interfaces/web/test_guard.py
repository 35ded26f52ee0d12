import time
from http.cookies import SimpleCookie

import pytest
from fastapi.testclient import TestClient

from helm.home import browsers
from helm.home.tokens import Caller, issue, operator_token
from helm.interfaces.web.pages import TABS
from tests.conftest import Helm
from tests.interfaces.web.visitor import ORIGIN, visiting


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with visiting(tmp_path_factory.mktemp("guard")) as visitor:
        visitor.home = visitor.store.home
        yield visitor


@pytest.fixture
def stranger(site):
    return TestClient(site.client.app, base_url=ORIGIN, follow_redirects=False)


@pytest.fixture
def browser(site, stranger):
    enter(stranger, browsers.new_link(site.home))
    return stranger


def enter(client, link):
    return client.get("/enter", params={"link": link})


def later(monkeypatch, seconds):
    moment = time.time() + seconds
    monkeypatch.setattr(browsers.time, "time", lambda: moment)


def test_a_link_works_once(site, stranger):
    link = browsers.new_link(site.home)
    assert stranger.get(f"{site.base}/today").status_code == 401
    assert enter(stranger, link).headers["location"] == f"{site.base}/today"
    assert "Nothing is on record yet" in stranger.get(f"{site.base}/today").text
    for spent in (link, "", "guess"):
        refused = enter(stranger, spent)
        assert (refused.status_code, "set-cookie" in refused.headers, site.base in refused.text) == (401, False, False)


def test_a_link_expires_and_so_in_time_does_a_session(site, browser, monkeypatch):
    link = browsers.new_link(site.home)
    later(monkeypatch, browsers.LINK + 1)
    assert enter(browser, link).status_code == 401
    [session] = browser.cookies.values()
    assert browsers.is_signed_in(site.home, session)
    later(monkeypatch, browsers.SESSION)
    assert not browsers.is_signed_in(site.home, session)


def test_the_cookie_is_hidden_from_scripts_other_sites_and_other_paths(site, stranger):
    [cookie] = SimpleCookie(enter(stranger, browsers.new_link(site.home)).headers["set-cookie"]).values()
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "strict", site.base)
    assert cookie.value not in (site.home.root / "browsers.json").read_text()
    for headers in ({"Cookie": f"{cookie.key}={cookie.value}"}, {"Authorization": f"Bearer {cookie.value}"}):
        assert stranger.get("/api/status", headers=headers).status_code == 401
    assert enter(stranger, cookie.value).status_code == 401


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": ORIGIN, "Sec-Fetch-Site": "same-origin"}, 200),
        ({}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:2"}, 403),
        ({"Origin": ORIGIN, "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://other.invalid:1", "Host": "other.invalid:1"}, 403),
    ],
)
def test_a_change_needs_the_same_origin(site, browser, headers, code):
    assert browser.post(f"{site.base}/today/read", headers=headers).status_code == code


def test_a_page_on_another_port_cannot_even_read(site, browser):
    assert browser.get(f"{site.base}/today", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_no_token_opens_the_pages_or_is_shown_in_them(site, stranger):
    for token in (operator_token(site.home), issue(site.home, Caller("tool", "agent"))):
        bearer = {"Authorization": f"Bearer {token}"}
        assert stranger.get("/api/status", headers=bearer).status_code == 200
        assert [stranger.get(f"{base}/today", headers=bearer).status_code for base in ("", site.base)] == [403, 401]
        assert stranger.post("/today/read", headers=bearer).status_code == 403
        assert enter(stranger, token).status_code == 401
        assert not any(token in site.page(tab) for tab in TABS)


def test_every_answer_forbids_inline_code_other_hosts_and_caching(site, browser):
    for path in (f"{site.base}/today", f"{site.base}/static/helm.js", f"{site.base}/absent", "/enter", "/api/status"):
        headers = browser.get(path).headers
        sources = {word for rule in headers["content-security-policy"].split(";") for word in rule.split()[1:]}
        assert (sources, headers["cache-control"]) == ({"'none'", "'self'"}, "no-store")


@pytest.mark.parametrize("path", ["today?on=2020-01-01", "today?on=0001-01-01", "today?on=soon", "source/absent"])
def test_a_bad_address_gets_a_page_that_explains(site, browser, path):
    response = browser.get(f"{site.base}/{path}", headers={"Accept": "text/html"})
    assert response.status_code in (400, 422) and "That did not work" in response.text


def test_signing_out_ends_every_session_and_link(site, browser):
    link = browsers.new_link(site.home)
    Helm(site.home)("open", "--sign-out")
    refused = browser.get(f"{site.base}/today", headers={"Accept": "text/html"})
    assert (refused.status_code, "helm open" in refused.text, enter(browser, link).status_code) == (401, True, 401)
    enter(site.client, browsers.new_link(site.home))


def test_a_damaged_list_of_browsers_admits_nobody_until_the_next_link(site, browser):
    (site.home.root / "browsers.json").write_text("{")
    assert browser.get(f"{site.base}/today").status_code == 401
    assert enter(site.client, browsers.new_link(site.home)).status_code == 200
