"""Reading a list of records as a JSON Lines log, for the readers' tests."""

import io
import json

from helm.store.events import Authority, key_of
from helm.sweep.reading import Resume, read_stream


def written(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def steps(data, resume=Resume()):  # noqa: B008
    return list(read_stream(lambda: io.BytesIO(data), "session.jsonl", resume))


def entries(*records):
    read = steps(written(records))
    assert [step.fault for step in read if step.fault] == []
    return [entry for step in read for entry in step.entries]


def told(found):
    return [(entry.kind.TYPE, entry.authority.value, entry.text) for entry in found]


def typed(found):
    return [entry.text for entry in found if entry.authority is Authority.OPERATOR]


def new_among(found):
    """As the ledger takes them: an entry is old if either of its names is known."""
    known, new = set(), []
    for entry in found:
        names = {key_of(*name) for name in (entry.identity, entry.alias) if name}
        new += [] if names & known else [entry]
        known |= names
    return new


def kept(*readings):
    return [entry.text for entry in new_among(entry for reading in readings for entry in reading)]


def stored(*files):
    found = [entry for records in files for entry in entries(*records)]
    assert all(entry.identity for entry in found)
    return new_among(found)


def check_two_pieces(records):
    def placed(read):
        return [(entry.line or step.line, entry) for step in read for entry in step.entries]

    whole = placed(steps(data := written(records)))
    for cut in range(1, len(records)):
        first = steps(written(records[:cut]))
        last = max(n for n, step in enumerate(first) if step.resume)
        assert b"zebra" not in first[last].resume.state
        assert placed(first) == whole[: len(placed(first))]
        assert placed(first[: last + 1] + steps(data, first[last].resume)) == whole
