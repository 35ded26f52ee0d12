"""The operator's daily jobs, in headless Chromium, against the demo."""

import json
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from helm.home.address import published
from helm.home.browsers import page_path
from helm.home.pidfiles import comes_true
from helm.home.settings import save_setting
from helm.interfaces.web.pages import TABS
from helm.memory.beliefs.records import beliefs, find_belief
from helm.orders import outbox
from helm.orders.records import find_order
from helm.orders.reminders import set_reminder
from helm.orders.schedules import Schedule
from helm.wiring import open_store
from tests.tetraform.test_loop import PASS, Bench, marks, work

PATIENCE = 60_000  # milliseconds; only a failure waits this long
MARKUP = (
    '<b id="stored">x</b><img src="/stored.png"><script>stored()</script> ![p](/stored.png) [l](javascript:stored())'
)
UNBROKEN = "w" * 120


@pytest.fixture(scope="module")
def browser(demo):
    """Playwright holds an event loop in this thread, so it must not outlive the module."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium and put it on PATH; on Debian: sudo apt-get install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        context = browser.new_context(base_url=f"{published(demo.home)}{page_path(demo.home)}/")
        context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        with context.new_page() as page:
            page.goto(demo("open", "--link").stdout.strip())
        yield context
        browser.close()


@pytest.fixture
def page(browser, demo):
    """Any test fails on a script's error, a breach of the content security policy, or a request that strays."""
    faults, own = [], f"{published(demo.home)}{page_path(demo.home)}/"
    with browser.new_page() as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda sent: (sent.url.startswith(own) and "stored." not in sent.url) or faults.append(sent))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def ledger(demo):
    with closing(open_store(demo.home)) as store:
        yield store


def say(page, text):
    """The reply, once it is whole."""
    page.get_by_label("Message").fill(text)
    with page.expect_response("**/api/chat"):
        page.keyboard.press("Enter")
    expect(page.locator("#turns")).to_have_attribute("aria-busy", "false")
    return page.locator(".theirs").last


def research(page, demo, ledger, provider, question, finding):
    bench = Bench(ledger, provider)
    bench.script = {
        "Questions": [{"questions": []}],
        "Contract": [{"objective": question, "criteria": [{"text": "Names one."}, {"text": "Prices it."}]}],
        "Work": [work(finding)], "Review": [PASS], "Signal": [{"signal": 0}], "Assessment": [marks(True, True)],
    }  # fmt: skip
    for seat, engine in bench.engines.items():
        save_setting(demo.home, "seats", seat, engine)
    page.goto("orders")
    page.get_by_label("What should Helm work on?").fill(question)
    page.get_by_role("button", name="Dispatch").click()
    expect(page.locator("#report")).to_be_visible()
    return page.url.rpartition("/")[2]


def test_a_draft_is_read_ahead_and_the_reply_grows_as_it_is_written(page):
    page.goto("chat")
    with page.expect_response("**/api/chat/draft") as draft:
        page.keyboard.insert_text("Good morning")
    assert (draft.value.status, draft.value.request.post_data_json["text"]) == (200, "Good morning")
    page.evaluate("""() => {
        window.seen = new Set();
        const note = () => seen.add(document.querySelector(".theirs")?.textContent);
        new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
    }""")
    reply = say(page, "Good morning! Tell me a short story about a teapot.").inner_text()
    assert any(part and part != reply and reply.startswith(part) for part in page.evaluate("[...seen]"))


def test_evidence_opens_its_source_and_the_conversation_reopens(page):
    page.goto("chat")
    reply = say(page, "Where do we buy our stoneware clay?")
    expect(reply).to_contain_text("Harrowby Minerals")
    words = reply.inner_text()
    reply.get_by_role("link").first.click()
    expect(page.locator("#shown")).to_contain_text("We buy our stoneware clay from Harrowby Minerals.")
    expect(page.locator(".transcript")).to_contain_text("The big kiln takes fourteen hours to cool.")

    page.get_by_role("link", name="Chat", exact=True).click()
    expect(page.locator(".theirs")).to_have_count(0)
    page.get_by_text("Earlier conversations").click()
    page.get_by_role("link", name="Where do we buy").click()
    expect(page.locator(".theirs")).to_have_text(words, use_inner_text=True)


def test_a_message_that_cannot_be_sent_is_given_back(browser):
    with browser.new_page() as page:
        page.goto("chat")
        page.route("**/api/chat", lambda route: route.abort())
        page.get_by_label("Message").fill("The glaze recipe is in the blue folder.")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("helm up")
        expect(page.get_by_label("Message")).to_have_value("The glaze recipe is in the blue folder.")


def test_a_reminder_arrives_live_and_is_delivered_only_once_it_is_seen(page, ledger):
    def waiting():
        return [post.text for post in outbox.waiting(ledger) if post.kind == "reminder"]

    page.goto("chat")
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    set_reminder(ledger, Schedule(now := datetime.now(UTC), None, "Unload the kiln", now))
    assert comes_true(waiting, within=PATIENCE / 1000)
    page.wait_for_timeout(2500)  # longer than the page leaves between looks
    assert waiting() == ["Unload the kiln"]
    page.evaluate("delete document.hidden")
    expect(page.locator("#deliveries")).to_contain_text("Unload the kiln")
    assert comes_true(lambda: not waiting(), within=PATIENCE / 1000)


def test_the_digests_items_are_dealt_with_in_place(page, demo):
    page.goto("today")
    page.evaluate("window.stayed = true")
    receipts, quote = (page.locator("main .card", has_text=words) for words in ("clay receipts", "repair quote"))
    receipts.get_by_role("button", name="Done").click()
    expect(receipts).to_have_count(0)
    assert "clay receipts" not in demo("owed").stdout

    quote.get_by_role("button", name="Stop telling me").click()
    expect(quote).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(quote).to_be_visible()

    page.get_by_role("button", name="Keep the first").click()
    expect(page.locator("#toast")).to_contain_text("Kept the earlier")
    assert (demo.json("conflicts"), page.evaluate("window.stayed")) == ([], True)


@pytest.mark.parametrize(("ruling", "status"), [("Ratify", "ratified"), ("Reject", "rejected")])
def test_one_key_rules_on_a_belief_and_another_undoes_it(page, ledger, ruling, status):
    [belief] = beliefs(ledger, None, "proposed")
    page.goto("review")
    expect(page.locator("main")).to_contain_text(belief.text)
    page.keyboard.press(page.get_by_role("button", name=ruling).first.get_attribute("data-key"))
    expect(page.locator("#toast").get_by_role("button", name="Undo")).to_be_visible()
    assert find_belief(ledger, belief.id).status == status
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("Undone")
    expect(page.locator("main")).to_contain_text(belief.text)
    assert find_belief(ledger, belief.id).status == "proposed"


def test_research_is_dispatched_and_its_report_is_read_as_it_arrives(page, demo, ledger, provider):
    order = research(page, demo, ledger, provider, "Which kiln should we buy?", "A top loader is cheapest.")
    expect(page.locator("#report")).to_contain_text("So: A top loader is cheapest.")
    expect(page.locator("#report").get_by_role("heading", name="Open questions")).to_be_visible()
    assert comes_true(lambda: find_order(ledger, order).status == "closed", within=PATIENCE / 1000)
    assert find_order(ledger, order).outcome == "complete"


def test_stored_markup_stays_text_and_no_page_is_wider_than_a_phone(page, demo, ledger, provider):
    def check(quotes=False):
        text = page.locator("body").inner_text()
        assert "A fictional demo" in text and (not quotes or '<b id="stored">' in text), page.url
        assert page.locator("#stored, .sheet :is(img, script, [href^='javascript' i])").count() == 0, page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url

    page.set_viewport_size({"width": 390, "height": 800})
    words = f"{MARKUP} {UNBROKEN}"
    order = research(page, demo, ledger, provider, f"Is {words} a glaze?", f"It is {words}.")
    check(quotes=True)

    page.goto("chat")
    say(page, f"I promised Tamsin I'd send her the label {words} by tomorrow.")
    set_reminder(ledger, Schedule(now := datetime.now(UTC), None, words, now))
    expect(page.locator("#deliveries")).to_contain_text(MARKUP)
    check(quotes=True)

    demo("decide", f"Label every pot {words}.")
    [hit, *_] = demo.json("recall", "Tamsin label")
    for path in (
        page.url,
        f"source/{hit['id']}",
        f"orders/{order}",
        "orders/results",
        "memory?q=Tamsin",
        "memory/decisions",
    ):
        page.goto(path)
        check(quotes=True)
    (told := demo.home.root.with_name("told.json")).write_text(
        json.dumps([{"role": "assistant", "content": f"Celadon {words}"}])
    )
    demo("import", told)
    page.goto(f"source/{demo.json('recall', 'celadon')[0]['id']}")
    expect(page.locator("#shown .prose")).to_contain_text("Celadon")
    check(quotes=True)
    for path in (*TABS, "review/beliefs", "memory/people", "memory/promises", f"memory/forget/{hit['id']}"):
        page.goto(path)
        check()


def test_a_project_is_resurrected_and_its_capsule_copied_on_a_phone(page, demo):
    demo("decide", f"Wedge the clay twice {MARKUP} {UNBROKEN}.", "--project", "wheel")
    demo("project", "rename", "wheel", "throwing")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto("projects")
    page.get_by_role("link", name="throwing").click()

    accepted = page.locator("section", has_text="What has been accepted?")
    expect(accepted).to_contain_text(MARKUP)
    expect(page.locator("main")).to_contain_text("first named wheel")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for tab in TABS:
        expect(page.locator(f".tabs a[href={tab}][accesskey]")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Copy capsule").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == demo("capsule", "--project", "throwing").stdout.strip()

    page.locator("li", has_text="first named wheel").get_by_role("link").click()
    expect(page.locator("main")).to_contain_text("project.named")
    page.go_back()
    accepted.get_by_role("link").first.click()
    expect(page.locator("#shown")).to_contain_text("Wedge the clay twice")
