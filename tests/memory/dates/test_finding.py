import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.memory.dates.finding import find_times

LONDON = ZoneInfo("Europe/London")
WEDNESDAY = datetime(2027, 1, 6, 13, tzinfo=LONDON)


def shown(when):
    if when.start == when.end:
        return f"{when.start:%y-%m-%d %H:%M}"
    if when.start.hour or when.end.hour:
        return f"{when.start:%y-%m-%d %H}h-{when.end:%H}h"
    last = when.end - timedelta(days=1)
    return f"{when.start:%y-%m-%d}" + (f"..{last:%m-%d}" if last != when.start else "")


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "by Friday": "27-01-08",
        "we met on Friday": "27-01-01",
        "on Wednesday": "27-01-13",
        "Wednesday at 5": "27-01-06 17:00",
        "next Tuesday at 3": "27-01-12 15:00",
        "Thursday next week": "27-01-14",
        "a week on Friday": "27-01-15",
        "tomorrow at 9": "27-01-07 09:00",
        "9am tomorrow": "27-01-07 09:00",
        "dinner tomorrow at 8": "27-01-07 20:00",
        "wake me at 6": "27-01-07 06:00",
        "pick her up at 5": "27-01-06 17:00",
        "remind me at 9 to call Mum": "27-01-06 21:00",
        "tonight": "27-01-06 18h-00h",
        "tonight at 2": "27-01-07 02:00",
        "tomorrow morning": "27-01-07 06h-12h",
        "Friday from 3 to 5pm": "27-01-08 15h-17h",
        "3pm EST": "27-01-06 20:00",
        "this week": "27-01-04..01-10",
        "end of the week": "27-01-08",
        "end of the month": "27-01-31",
        "EOD Friday": "27-01-08",
        "the first Monday of next month": "27-02-01",
        "in two weeks": "27-01-20",
        "in 3 working days": "27-01-11",
        "in an hour and a half": "27-01-06 14:30",
        "in 1h30m": "27-01-06 14:30",
        "half past four": "27-01-06 16:30",
        "quarter to 6": "27-01-06 17:45",
        "Friday the 15th around 4": "27-01-15 16:00",
        "the 15th day of next month": "27-02-15",
        "20 minutes past eight": "27-01-06 20:20",
        "the 14th": "27-01-14",
        "the 3rd of next month": "27-02-03",
        "3 March": "27-03-03",
        "3-5 March": "27-03-03..03-05",
        "March 3rd 2027": "27-03-03",
        "in May": "27-05-01..05-31",
        "2027-03-03": "27-03-03",
        "2027-07-03T10:00:00Z": "27-07-03 11:00",
        "25/12/2027": "27-12-25",
        "last weekend": "27-01-02..01-03",
        "two days ago": "27-01-04",
        "I'll be home on Christmas Eve": "27-12-24",
    }.items(),
)
def test_a_time_is_read_as_people_mean_it(text, expected):
    assert [shown(when) for when in find_times(text, WEDNESDAY)] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "This may take a while, and 3 may fail",
        "We march on. I sat in the sun",
        "Wait a second, take the second one on the 3rd floor",
        "It costs $12.30, or sells at 5 dollars",
        "Upgrade to 3.11.2 from v1.2.2024",
        "Call 555-12-2024 or +44 20 7946 0958",
        "Send it to April",
        "About 3/4 of them run 24/7",
        "It ran in 5 minutes",
        "Good morning, it is off by 2",
        "30 February 2027",
    ],
)
def test_a_lookalike_is_no_time(text):
    assert find_times(text, WEDNESDAY) == []


def test_a_numeric_date_with_two_readings_is_not_guessed():
    [when] = find_times("due 01/02/2027", WEDNESDAY)
    assert when.ambiguous
    assert [f"{reading:%d %b}" for reading in when.readings] == ["02 Jan", "01 Feb"]


def test_days_follow_the_clocks_and_hours_do_not(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Europe/London")
        time.tzset()
        found = find_times("tomorrow at 9, or else in 24 hours", datetime(2027, 3, 27, 9, tzinfo=UTC))
    time.tzset()
    assert [when.start.isoformat() for when in found] == ["2027-03-28T09:00:00+01:00", "2027-03-28T10:00:00+01:00"]


MOMENTS = st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1), timezones=st.just(LONDON))  # noqa: DTZ001
WORDS = "at by in the next last of to from end 0 3 12 31 9999 29th Feb may Friday week months ago half past pm 1:30 01/02 tonight - é"


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8), MOMENTS, st.sampled_from(["future", "past", None]))
def test_whatever_is_found_is_in_order_and_runs_forwards(words, said_at, tense):
    text, reached = " ".join(words), 0
    for when in find_times(text, said_at, tense):
        assert reached <= when.span.start < when.span.stop <= len(text)
        assert when.start.timestamp() <= when.end.timestamp()
        reached = when.span.stop


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(MOMENTS, MOMENTS, st.sampled_from(["%d %B %Y at %H:%M", "%b %d, %Y %I:%M %p", "%Y-%m-%d %H:%M"]))
def test_a_written_moment_reads_back(moment, said_at, form):
    moment = moment.replace(hour=13 + moment.hour % 11, second=0, microsecond=0, fold=0)
    assert [when.start for when in find_times(moment.strftime(form), said_at)] == [moment]
