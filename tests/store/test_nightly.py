import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from helm.errors import HelmError
from helm.memory.words import remember
from helm.store.backup import back_up, backups_folder
from helm.store.events import Authority
from helm.store.nightly import back_up_nightly, nightly_backups, outlived


def named(day):
    return f"helm-{day:%Y%m%d}-030000-000-nightly.db"


def test_a_backup_is_made_only_when_something_has_changed(store):
    assert back_up_nightly(store)
    assert back_up_nightly(store) is None
    remember(store, "A note.", Authority.OPERATOR)
    assert back_up_nightly(store)
    store.home.seed.write_text("Be brief.")
    latest = back_up_nightly(store)
    assert nightly_backups(store.home)[-1] == latest
    latest.write_text("damaged")
    assert back_up_nightly(store)


def test_two_years_of_nights_leave_days_weeks_and_months():
    kept = []
    for n in range(730):
        kept.append(Path(named(date(2025, 1, 1) + timedelta(n))))
        kept = [path for path in kept if path not in outlived(kept)]
        assert len(kept) <= 17
    days = [path.name[9:13] for path in kept]
    assert days == ["0731", "0831", "0930", "1031", "1130", "1213", "1220", *(f"12{day}" for day in range(25, 32))]


def test_only_nightly_backups_are_ever_deleted(store):
    folder = back_up(store).parent
    for name in ("helm-20200101-030000-000.db", "helm-20200101-030000-000-format-1.db", "helm-mine-nightly.db"):
        (folder / name).touch()
    theirs = set(folder.iterdir())
    for n in range(40):
        (folder / named(date(2021, 1, 1) + timedelta(n))).touch()
    (folder / f".{named(date(2021, 3, 1))}.draft").touch()
    made = back_up_nightly(store)
    assert set(folder.iterdir()) - set(nightly_backups(store.home)) == theirs
    assert made in nightly_backups(store.home)
    assert 7 <= len(nightly_backups(store.home)) <= 10


def test_a_backup_does_not_fill_the_disk_and_a_failed_one_deletes_nothing(store, monkeypatch):
    backups_folder(store.home).mkdir()
    for n in range(20):
        (backups_folder(store.home) / named(date(2021, 1, 1) + timedelta(n))).touch()
    usage = shutil.disk_usage(store.home.root)._replace(free=1 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(HelmError, match="make room"):
        back_up_nightly(store)
    assert len(nightly_backups(store.home)) == 20
