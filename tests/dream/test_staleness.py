import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from helm.dream import staleness
from helm.dream.expiry import Date, expiry_of
from helm.dream.folders import Folder, Thing, things_named
from helm.dream.night import Night
from helm.home.settings import Models, Settings
from helm.memory.dates.finding import find_times
from helm.memory.indexing import Indexer
from helm.memory.statements.readings import EXTRACTOR, Found, Kind, Reading
from helm.memory.truth.stale import stale_statements
from helm.memory.words import Message, Source, remember
from helm.projects.identity import project_of_folder
from helm.store.erase import erase
from helm.store.events import Authority
from helm.store.rebuild import rebuild

SAID = datetime(2026, 3, 3, 12).astimezone()  # a Tuesday


def flags(store, days):
    staleness.flag_stale(Night(store, Settings(), SAID + timedelta(days)))
    return {flag.text: flag.reason for flag in stale_statements(store)}


def state(store, text, folder=None, kind=Kind.FACT):
    with store.write() as tx:
        where = {"project": folder and project_of_folder(tx, str(folder)), "said_at": SAID}
        message = tx.append(Message(text, Source("chat")), Authority.OPERATOR, **where)
        tx.append(
            Reading(EXTRACTOR, (Found(0, len(text), kind, 1),)), Authority.INFERRED, parents=[message.id], **where
        )
    return message


def git(folder, *arguments):
    alone = {"PATH": "/usr/bin:/bin:/usr/local/bin", "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    subprocess.run([shutil.which("git"), *who, *arguments], cwd=folder, env=alone, check=True, capture_output=True)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    for name in ("src/cart.py", "setup.cfg", "web/src/app.ts"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    for command in ("init -b main", "add .", "commit -m first", "branch feature/coupons"):
        git(folder, *command.split())
    return folder


def test_a_plan_is_flagged_once_its_date_has_passed_and_a_reading_after_a_while(store, models):
    plan, build = "The plumber is coming on Friday.", "The build is red."
    for text in (plan, build, "Ana's birthday is on 12 April.", "I flew to Porto last Friday.", "My van is red."):
        remember(store, text, Authority.OPERATOR, at=SAID)
    Indexer(store, Models()).drain()
    assert flags(store, 3) == {}
    assert flags(store, 4) == {plan: "its date, 6 Mar 2026, has passed"}
    assert flags(store, 900) == {plan: "its date, 6 Mar 2026, has passed", build: "a status on 3 Mar 2026"}
    head = store.head()
    assert len(flags(store, 901)) == 2
    assert store.head() == head


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("The parcel arrives tomorrow.", 1),
        ("I'm in Berlin this week.", 5),
        ("Mum is staying from Friday to Sunday.", 5),
        ("I'll call her at 5pm.", 0),
        ("It's raining here.", 2),
        ("The staging server is down.", 7),
        ("My checking balance is $4,210.", 30),
        ("I'm currently reading Middlemarch.", 90),
        ("From April the rent is 950.", None),
        ("The shop opens at 8am.", None),
        ("The job fires at midnight.", None),
        ("Leo turns 9 on 18 March.", None),
        ("Never deploy on Friday.", None),
        ("Choir is on Wednesday evenings.", None),
        ("I swim every Thursday.", None),
        ("Our anniversary is on 3 June.", None),
        ("I paid the plumber today.", None),
        ("If the build is red, nobody merges.", None),
        ("The main colour is green.", None),
        ("The outage is down to a typo.", None),
    ],
)
def test_how_long_a_statement_lasts(text, days):
    times = find_times(text, SAID)
    dates = [Date(int(when.start.timestamp()), int(when.end.timestamp()), when.span.of(text)) for when in times]
    expiry = expiry_of(text, Kind.FACT, int(SAID.timestamp()), dates)
    assert (expiry and (datetime.fromtimestamp(expiry.due, UTC) - SAID).days) == days


def test_a_flag_follows_a_file_that_goes_and_comes_back(store, folder):
    texts = ["Totals are in src/cart.py.", f"See {folder}/src/cart.py:12 for totals."]
    for text in texts:
        state(store, text, folder)
    assert flags(store, 1) == {}
    for day in (2, 4):
        (folder / "src/cart.py").unlink()
        assert flags(store, day) == dict.fromkeys(texts, "src/cart.py is gone")
        (folder / "src/cart.py").touch()
        assert flags(store, day + 1) == {}


def test_a_name_that_was_never_seen_is_flagged_only_if_it_was_plainly_reported(store, folder):
    gone = state(store, "Tax is worked out in src/tax.py.", folder).payload.text
    state(store, "We could add src/vat.py.", folder, Kind.PROPOSAL)
    state(store, "Tax is in src/tax.py, in no project.")
    for text in (
        "I deleted src/old.py.",
        "The page starts in src/app.ts.",  # it is under web/
        "It runs on Node.js.",
        "It calls src/cart.Total first.",
        "The guide is at https://example.org/src/guide.html.",
        "The hosts are in /etc/nothing.conf and ../src/outside.py.",
        "The else branch and the read/write branch are slow.",
    ):
        state(store, text, folder)
    assert flags(store, 1) == flags(store, 60) == {gone: "src/tax.py is gone"}
    assert store.column("SELECT name FROM watched_things") == ["src/tax.py"]


def test_a_folder_that_is_not_here_proves_nothing(store, folder):
    state(store, "Totals are in src/cart.py on the branch feature/coupons.", folder)
    assert flags(store, 1) == {}
    shutil.rmtree(folder)
    assert flags(store, 2) == {}
    folder.mkdir()  # an empty mount point
    assert flags(store, 3) == {}


def test_branches_are_found_packed_remote_or_from_a_worktree(store, folder, tmp_path):
    git(folder, "worktree", "add", "--detach", tmp_path / "tree")
    text = state(store, "The work is on the `feature/coupons` branch.", tmp_path / "tree").payload.text
    git(folder, "pack-refs", "--all")
    assert flags(store, 1) == {}
    git(folder, "branch", "-D", "feature/coupons")
    assert flags(store, 2) == {text: "the branch feature/coupons is gone"}
    git(folder, "update-ref", "refs/remotes/origin/feature/coupons", "HEAD")
    assert flags(store, 3) == {}


def test_a_link_out_of_the_folder_is_not_followed(folder, tmp_path):
    (folder / "out").symlink_to(tmp_path)
    assert Folder(str(folder)).has(Thing("file", "out/nothing.txt")) is None


def test_any_text_names_only_things_inside_the_folder(folder):
    rng = random.Random(6)
    parts = ["src", "/", "..", ".", "a.py", " ", "`", "branch ", "-x", "\0", "é", "~", str(folder), "x" * 300]
    found = [
        thing
        for _ in range(3000)
        for thing, _ in things_named("".join(rng.choices(parts, k=8)), Kind.FACT, [str(folder)])
    ]
    assert len(found) > 100
    for thing in found:
        assert (folder / thing.name).resolve().is_relative_to(folder)
        assert Folder(str(folder)).has(thing) is not True


def test_a_rebuild_agrees_and_an_erasure_leaves_nothing(store, folder):
    messages = [state(store, text, folder) for text in ("Tax is in src/tax.py.", "I currently use src/cart.py.")]
    before = flags(store, 1)
    rebuild(store)
    assert flags(store, 1) == before != {}
    erase(store, [message.id for message in messages])
    assert flags(store, 400) == {}
    assert not store.rows("SELECT 1 FROM payloads WHERE body LIKE '%.py%'")
    assert not store.rows("SELECT name FROM watched_things UNION SELECT reason FROM expiring_statements")


def test_a_statement_is_read_once(store, monkeypatch):
    read = []
    monkeypatch.setattr(staleness, "expiry_of", lambda text, *_: read.append(text))
    for text in ("One.", "Two."):
        state(store, text)
        flags(store, 1)
    assert read == ["One.", "Two."]
