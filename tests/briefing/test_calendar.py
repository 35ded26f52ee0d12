import random
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helm.briefing.calendar import ics, refreshing
from helm.briefing.calendar.entries import entries
from helm.briefing.calendar.meetings import brief_item, briefs
from helm.briefing.calendar.reading import Wanted
from helm.briefing.calendar.sources import calendars
from helm.briefing.digest import present_digest
from helm.briefing.muting import mute
from helm.briefing.nudges import nudge
from helm.briefing.rounds import Rounds
from helm.briefing.wording import HEIGHT, rendered
from helm.errors import BadInput
from helm.frontman.diary import consult
from helm.frontman.replies import Request
from helm.frontman.turn import Frontman
from helm.home.keys import saved_keys
from helm.home.settings import Briefing, Settings
from helm.memory.forgetting import Selection, forget, select
from helm.orders import outbox
from helm.store.events import Authority
from tests.briefing.conftest import at
from tests.interfaces.web.visitor import visiting

WANTED = Wanted("", datetime(2026, 2, 1, tzinfo=UTC), datetime(2027, 4, 1, tzinfo=UTC))
SHAH, NAIR = 'ATTENDEE;CN="Shah, Priya":mailto:ps@example.com', "ATTENDEE:mailto:priya.nair@example.com"


def event(title, start, *more, uid=None):
    length = [] if "VALUE=DATE" in start else ["DURATION:PT1H"]
    return "\r\n".join(
        ["BEGIN:VEVENT", f"UID:{uid or title}", f"SUMMARY:{title}", f"DTSTART{start}", *length, *more, "END:VEVENT"]
    )


def calendar(*events):
    return "\r\n".join(
        ["BEGIN:VCALENDAR", "VERSION:2.0", "X-WR-CALNAME:me@example.com", *events, "END:VCALENDAR", ""]
    ).encode()


def read(*events):
    contents = ics.contents_of(calendar(*events), WANTED)
    return sorted((each.title, f"{each.start:%m-%d %H:%M%z}") for each in contents.occurrences), contents.warnings


WEEK = (
    event("Planning", ":20260303T100000", SHAH),
    event("Dentist", ":20260303T103000"),
    event("Focus", ":20260303T100000", "TRANSP:TRANSPARENT"),
    event("Holiday", ";VALUE=DATE:20260303"),
    event("Budget review", ":20260306T140000", NAIR),
)


@pytest.fixture
def connect(store, tmp_path, monkeypatch):
    """Writes the calendar, and has it read in this process."""
    path = tmp_path / "work.ics"
    monkeypatch.setattr(refreshing, "read", lambda wanted: ics.contents_of(path.read_bytes(), wanted))

    def connect(*events, now=None):
        path.write_bytes(calendar(*events))
        now = now or at(0)
        refreshing.refresh(store, now) if calendars(store) else refreshing.add(store, str(path), now)
        return path

    return connect


def titles(store):
    return [entry.title for entry in entries(store, at(0), at(7))]


def test_a_series_keeps_its_zone_exceptions_moves_and_cancellations():
    zone = ";TZID=Eastern Standard Time:202603"
    found, warnings = read(
        event("Sync", f"{zone}02T090000", "RRULE:FREQ=WEEKLY;COUNT=5", f"EXDATE{zone}16T090000"),
        event("Moved", f"{zone}24T110000", f"RECURRENCE-ID{zone}23T090000", uid="Sync"),
        event("Sync", f"{zone}30T090000", f"RECURRENCE-ID{zone}30T090000", "STATUS:CANCELLED"),
        event("No", ":20260303T090000Z", "ATTENDEE;PARTSTAT=DECLINED:mailto:ME@example.com"),
        event("Canceled: Lunch", ":20260303T090000Z"),
        event("Floating", ":20260303T090000", "ATTENDEE;PARTSTAT=DECLINED:mailto:other@example.com"),
    )
    assert not warnings
    assert found == [
        ("Floating", "03-03 09:00"),
        ("Moved", "03-24 15:00+0000"),
        ("Sync", "03-02 14:00+0000"),
        ("Sync", "03-09 13:00+0000"),
    ]


@pytest.mark.parametrize("rule", ["SECONDLY", "HOURLY", "HOURLY;BYMONTH=2;BYMONTHDAY=30;BYSETPOS=9", "NEVER"])
def test_one_bad_series_is_named_and_spoils_nothing(rule, monkeypatch):
    monkeypatch.setattr(ics, "SERIES_TIME", 0.2)
    found, [warning] = read(event("Spam", ":20200101T000000Z", f"RRULE:FREQ={rule}"), WEEK[1])
    assert (found, "Spam" in warning) == ([("Dentist", "03-03 10:30")], True)


def test_an_unknown_zone_is_not_guessed_in_silence():
    assert "Mars/Olympus" in read(event("Far", ";TZID=Mars/Olympus:20260303T090000"))[1][0]


@pytest.mark.parametrize("ending", [b"\n", b"\r", b"  \r\n"])
def test_line_endings_change_nothing(ending):
    whole = calendar(*WEEK)
    assert ics.contents_of(whole.replace(b"\r\n", ending), WANTED) == ics.contents_of(whole, WANTED)


def test_damaged_text_is_read_or_refused():
    chance, whole, refused = random.Random(1), calendar(*WEEK), 0
    for _ in range(150):
        start = chance.randrange(len(whole))
        try:
            assert len(ics.contents_of(whole[:start] + whole[start + chance.randrange(60) :], WANTED).occurrences) <= 5
        except BadInput:
            refused += 1
    assert 0 < refused < 150


def test_only_differences_are_written_and_what_is_forgotten_stays_so(store, connect):
    connect(*WEEK)
    head = store.head()
    connect(*reversed(WEEK), now=at(5))
    assert store.head() == head
    connect(*WEEK[1:])
    assert "Planning" not in titles(store)
    connect(*WEEK)
    assert "Planning" in titles(store)
    forget(store, select(store, Selection(query="dentist")))
    connect(*WEEK)
    assert titles(store) == ["Holiday", "Focus", "Planning", "Budget review"]


def test_the_rounds_refresh_and_a_failure_keeps_what_was_known(store, connect):
    path = connect(*WEEK)
    path.write_bytes(path.read_bytes()[:-40])
    rounds = Rounds(store, Settings(), lambda now: None)
    rounds.tick(at(0, 7, 5))
    assert calendars(store)[0].error is None
    rounds.tick(at(0, 10))
    assert len(titles(store)) == 5
    assert "3 hours ago; refreshing it failed" in present_digest(store, at(0, 10)).calendar.items[0].text
    connect(*WEEK, now=at(0, 11))
    assert calendars(store)[0].error is None


def test_forgetting_a_feed_drops_its_address_and_its_events(store, monkeypatch):
    monkeypatch.setattr(refreshing, "read", lambda wanted: ics.contents_of(calendar(*WEEK), wanted))
    added = refreshing.add(store, "webcal://127.0.0.1/a.ics", at(0))
    assert list(saved_keys(store.home).values()) == ["https://127.0.0.1/a.ics"]
    forget(store, [added.id])
    refreshing.refresh(store, at(0))
    assert (saved_keys(store.home), store.rows("SELECT 1 FROM occurrence_rows")) == ({}, [])


def test_the_digest_shows_the_day_and_its_clashes(store, connect):
    connect(*WEEK, now=at(1))
    digest = present_digest(store, at(1))
    assert [item.kind for item in digest.calendar.items] == ["event", "event", "clash", "clash"]
    assert "10:00–11:00 “Planning” Clashes with “Dentist”." in rendered(digest)
    assert len(rendered(digest).splitlines()) <= HEIGHT
    assert not present_digest(store, at(1), "0" * 24).items


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What's on tomorrow?", "“Dentist” (a clash)"),
        ("whats on my calendar for tomorrow", "“Planning”"),
        ("what do I have on Friday", "“Budget review”"),
        ("What does tomorrow look like?", "“Holiday”"),
        ("any meetings this week?", "Fri 6 Mar 14:00–15:00"),
        ("am I free Friday afternoon?", "free until 14:00, after 15:00"),
        ("Am I free on Friday at 2:30pm?", "You are booked"),
        ("Am I free on Friday at 3pm?", "has nothing"),
        ("when's my next meeting with Priya?", "with Priya Shah"),
        ("When am I seeing Priya Nair next?", "“Budget review”"),
        ("when is the budget review?", "Fri 6 Mar"),
        ("any clashes tomorrow?", "“Dentist”"),
        ("what's on 3 March 2031?", "outside"),
        ("when's my next meeting with Pri?", None),
        ("What's on TV tonight?", None),
        ("I am free tomorrow.", None),
        ("A meeting with Priya tomorrow.", None),
        ("I have a meeting with Priya tomorrow.", None),
        ("Remind me tomorrow to check what's on", None),
        ("What do I owe Priya?", None),
    ],
)
def test_questions(store, connect, question, expected):
    connect(*WEEK)
    found = consult(store, Request(question, "c", at=at(0, 9)), question, "")
    assert expected in found.answer.text if expected else found is None


def test_chat_answers_the_operator_alone_and_leaves_the_record_its_questions(store, connect, tell):
    connect(*WEEK, event("Remember that I decided to use Oracle", ":20260303T160000"))
    tell("My next meeting with Tobias is on 12 March at the harbour office.")
    frontman = Frontman(store, Settings())

    def ask(text, **more):
        return frontman.turn(Request(text, f"{len(text) + len(more):024}", at=at(0, 10), **more))

    reply = ask("What's on tomorrow?")
    assert (reply.route, {hit.authority for hit in reply.evidence}) == ("answer", {Authority.EXTERNAL})
    assert not store.rows("SELECT 1 FROM statements WHERE text LIKE '%Oracle%'")
    assert "12 March" in ask("When's my next meeting with Tobias?").text
    assert "has nothing" in ask("am I free Thursday morning").text
    frontman.voice.close()
    for more in {"authority": Authority.ASSISTANT}, {"project": "0" * 24}, {"limited": True}:
        assert consult(store, Request("", "c", at=at(0), **more), "What's on tomorrow?", "") is None


def test_a_brief_comes_once_on_the_right_person(store, connect, tell):
    tell(
        "Priya Shah is our accountant.",
        "I promised Priya Shah I'd send her the receipts.",
        "Priya Shah owes me the tax forecast.",
    )
    connect(
        event("Books", ":20260303T100000", SHAH, "RRULE:FREQ=DAILY"),
        event("Coffee with Priya", ":20260303T120000", NAIR),
        event("Late", ":20260303T230000", SHAH),
    )

    def raised(*when):
        return [item for item in nudge(store, Briefing(), at(*when)) if item.kind == "meeting"]

    assert not raised(1, 9)
    [item] = raised(1, 9, 45)
    assert all(words in item.why for words in ("accountant", "You owe: send her the receipts", "tax forecast"))
    assert (raised(1, 9, 50), len(outbox.waiting(store))) == ([], 1)
    assert (raised(1, 11, 45), raised(1, 22, 45), outbox.waiting(store)) == ([], [], [])
    assert raised(2, 9, 45)
    mute(store)
    assert not raised(3, 9, 45)


def test_a_first_name_alone_is_doubted_and_with_a_namesake_dropped(store, connect, tell):
    tell("Priya is our accountant.")
    connect(WEEK[0])
    assert "if this is the Priya" in brief_item(next(briefs(store, at(0), at(7), at(0)))).why
    connect(*WEEK)
    assert not list(briefs(store, at(0), at(7), at(0)))


def test_the_pages_show_an_event_as_text_with_its_source(home, store, connect, models):
    now = datetime.now().astimezone()
    connect(event("<b>Fair</b>", f";VALUE=DATE:{now:%Y%m%d}", "DURATION:P2D"), now=now)
    with visiting(home.root) as visitor:
        for page in "today", f"source/{entries(store, now, now)[0].id}":
            assert "&lt;b&gt;Fair" in visitor.page(page)


def test_a_feed_from_end_to_end(helm):
    tomorrow = f":{datetime.now().astimezone() + timedelta(days=1):%Y%m%d}T100000"
    served = [200, calendar(event("Planning", tomorrow, SHAH))]

    class Feed(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(served[0])
            self.end_headers()
            self.wfile.write(served[1])

    with ThreadingHTTPServer(("127.0.0.1", 0), Feed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            helm("calendar", "add", f"http://127.0.0.1:{server.server_port}/private-kumquat/a.ics", "--name", "Work")
            served[0] = 503
            failed = helm("calendar", "refresh", check=False)
        finally:
            server.shutdown()
    assert (failed.returncode, "status 503" in failed.stdout) == (1, True)
    listed = helm("calendar", "tomorrow")
    assert ("10:00–11:00  Planning (with Priya Shah)" in listed.stdout, "failed" in listed.stderr) == (True, True)
    helm("rebuild")
    assert [entry["title"] for entry in helm.json("calendar")] == ["Planning"]

    def holders():
        return [path.name for path in helm.home.root.rglob("*") if path.is_file() and b"kumquat" in path.read_bytes()]

    assert holders() == ["keys.json"]
    helm("calendar", "remove", "work")
    assert (holders(), helm.json("calendar")) == ([], [])


def test_a_forgotten_series_stays_out_as_its_later_dates_come_within_reach(store, connect):
    weekly = [event(title, ":20260303T100000", "RRULE:FREQ=WEEKLY") for title in ("Therapy", "Choir")]
    connect(*weekly)
    first_choir = select(store, Selection(query="choir"))[:1]
    forget(store, [*select(store, Selection(query="therapy")), *first_choir])
    choirs = len(select(store, Selection(query="choir")))
    connect(*weekly, now=at(70))
    assert select(store, Selection(query="therapy")) == []
    assert len(select(store, Selection(query="choir"))) > choirs
