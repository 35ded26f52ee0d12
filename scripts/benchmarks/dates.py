"""Helm's date reader beside plain dateparser, on the English cases of Microsoft's Recognizers-Text.

    python scripts/benchmarks/dates.py FOLDER [--misses]

A case counts if it expects nothing, or only dates, times and ranges with both ends; durations, recurrences and open
ranges are left out, as are cases with no reference time.
It is right if a reader finds as many times as expected and each starts at one of the accepted
values. Ends are not compared, since dateparser gives none. Only the even-numbered cases were seen in development.
"""

import json
import statistics
import sys
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dateparser.search import search_dates

from helm.memory.dates.finding import find_times


def helm(text, now):
    found = find_times(text, now.replace(tzinfo=ZoneInfo("UTC")))
    return [None if when.ambiguous else f"{when.start:%Y-%m-%d %H:%M:%S}" for when in found]


def dateparser(text, now):
    found = search_dates(text, languages=["en"], settings={"RELATIVE_BASE": now, "PREFER_DATES_FROM": "future"})
    return [f"{moment:%Y-%m-%d %H:%M:%S}" for _, moment in found or ()]


def accepted(result):
    """The starts that the set accepts, or None if the result is not one that is scored."""
    values = (result.get("Resolution") or {}).get("values", [])
    starts = [value.get("value") or ("end" in value and value.get("start")) for value in values]
    scored = result.get("TypeName", "").rpartition(".")[2] not in ("duration", "set", "timezone")
    return starts if scored and starts and all(start and start[0].isdigit() for start in starts) else None


def main(folder, misses):
    cases = json.loads((folder / "DateTimeModel.json").read_text(encoding="utf-8-sig"))
    for reader in (helm, dateparser):
        right, times = defaultdict(list), defaultdict(list)
        for n, case in enumerate(cases):
            expected = [accepted(result) for result in case["Results"]]
            if None in expected or "ReferenceDateTime" not in case.get("Context", {}):
                continue
            now, began = datetime.fromisoformat(case["Context"]["ReferenceDateTime"][:19]), time.process_time()
            found = reader(case["Input"], now)
            times[bool(expected)].append(time.process_time() - began)
            good = len(found) == len(expected) and all(
                got and any(start in got for start in starts) for got, starts in zip(found, expected, strict=True)
            )
            group = "no date" if not expected else "range" if "range" in str(case["Results"]) else "day or time"
            for name in (group, "all"):
                right["odd" if n % 2 else "even", name].append(good)
            if misses and reader is helm and not good and not n % 2:
                print(f"  {case['Input'][:90]} @{now:%a %F} {found} {expected}")
        print(reader.__name__)
        for (half, name), scores in sorted(right.items()):
            print(f"  {half:<4} {name:<11} {sum(scores):>3}/{len(scores):<3} {statistics.mean(scores):.0%}")
        print(
            "  median ms: "
            + ", ".join(
                f"{1000 * statistics.median(times[dated]):.2f} {label}"
                for dated, label in ((True, "with a date"), (False, "without"))
            )
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--misses" in sys.argv)
