"""The work that the soak gives Helm. Each kind notes what Helm acknowledged, and is later checked against the ledger."""

import json
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from helm.dream.records import DREAMT
from helm.dream.schedule import COUNTED_FROM
from helm.home.address import published
from helm.interfaces.cli import client
from helm.interfaces.ordering import place_order
from helm.memory.words import Message
from helm.orders.outbox import Delivery
from helm.orders.records import find_order
from helm.orders.reminders import set_reminder
from helm.orders.schedules import Schedule
from helm.store.events import Authority

HELM = (sys.executable, "-P", "-c", "from helm.interfaces.cli.main import main; main()")
THINGS = ("ladder", "projector", "toolbox", "tent", "kettle", "microscope", "banner", "drill")
TURNS = (
    "The {thing} is in locker {n}.",
    "Remember that shelf {n} holds the {thing}.",
    "Where is the {thing} for job {n}?",
    "Tell me a joke about {n} penguins.",
)
LINES = (
    "We decided to keep the {thing} in bay {n}.",
    "The {thing} on site {n} was serviced in March.",
    "Can you check the {thing} in van {n}?",
)
MOST_OPEN = 4  # orders, so that the queue can drain at the end
DREAM_EVERY = 30  # seconds


class Load:
    def __init__(self, store, project, transcripts, seed):
        self.store, self.project, self.transcripts = store, project, transcripts
        self._chance = {kind: random.Random(f"{seed} {kind}") for kind in ("chat", "lines")}
        self.sent, self.replies, self.lines, self.orders, self.reminders = set(), {}, [], [], []
        self.shown, self.confirmed, self.dreams, self.faults = Counter(), set(), 0, []
        self.done = threading.Event()

    def duties(self):
        """Each with the seconds that it rests for."""
        brisk = {self.chat: 0.5, self.write: 0.2, self.order: 0.5, self.receive: 0.2, self.remind: 2}
        return {**brisk, self.dream: DREAM_EVERY}

    def chat(self):
        text = self._worded("chat", TURNS, n := len(self.sent))
        if published(self.store.home):
            self.sent.add(text)
            self.replies[text] = client.chat(self.store.home, len, text=text, conversation=f"soak-{n // 20}").text

    def write(self):
        """In two pieces, so that the sweeper meets unfinished lines."""
        text = self._worded("lines", LINES, n := len(self.lines))
        record = {"role": ("user", "assistant")[n % 2], "content": text, "timestamp": datetime.now(UTC).isoformat()}
        line = json.dumps(record) + "\n"
        with (self.transcripts / f"{n // 100}.jsonl").open("a") as file:
            file.write(line[:30])
            file.flush()
            time.sleep(0.05)
            file.write(line[30:])
        self.lines.append(text)

    def order(self):
        if self.open_orders() < MOST_OPEN:
            text = f"order {len(self.orders)}"
            self.orders.append(place_order(self.store, "command", text, Authority.OPERATOR, self.project, using="cat"))

    def remind(self):
        now = datetime.now(UTC)
        schedule = Schedule(now + timedelta(seconds=1), None, f"reminder {len(self.reminders)}", now)
        self.reminders.append(set_reminder(self.store, schedule))

    def receive(self):
        if deliveries := client.get(self.store.home, "/api/deliveries", list[Delivery]):
            self.shown.update(delivery.text for delivery in deliveries)
            self.faults += [f"{d.text!r} was sent after its receipt." for d in deliveries if d.id in self.confirmed]
            client.post(self.store.home, "/api/deliveries/receipts", ids=[delivery.id for delivery in deliveries])
            self.confirmed.update(delivery.id for delivery in deliveries)

    def dream(self):
        """One by command, and then one is made to be owed, which the dreamer takes up when it next starts."""
        with subprocess.Popen([*HELM, "dream"], stdout=subprocess.DEVNULL) as dreaming:
            while dreaming.poll() is None:
                if self.done.wait(0.2):
                    dreaming.kill()
                    return
        self.dreams += not dreaming.returncode
        self.faults += ["`helm dream` failed."] if dreaming.returncode else []
        with self.store.write() as tx:
            for cursor in (DREAMT, COUNTED_FROM):
                tx.move_cursor(cursor, int(time.time()) - 2 * 86_400)

    def open_orders(self):
        return self.store.value("SELECT count(*) FROM orders WHERE status NOT IN ('closed', 'failed')")

    def progress(self):
        swept = "SELECT count(*) FROM events JOIN payloads USING (seq) WHERE body ->> '$.source.path' NOT NULL"
        closed = "SELECT count(*) FROM orders WHERE status = 'closed' AND id IN (SELECT value FROM json_each(?))"
        return {
            "chat turns": len(self.replies),
            "transcript lines": self.store.value(swept),
            "orders closed": self.store.value(closed, json.dumps(self.orders)),
            "reminders fired": self.store.value("SELECT count(*) FROM reminder_turns"),
            "dreams by command": self.dreams,
            "nightly dreams": (self.store.home.logs / "dreamer.log").read_text().count("the dream ended"),
        }

    def settled(self):
        pending = self.store.rows("SELECT 1 FROM posts WHERE pending UNION ALL SELECT 1 FROM live_reminders")
        return not (pending or self.open_orders())

    def check(self):
        """Whatever was lost or doubled."""
        messages = self.store.events(Message, "WHERE type = 'message'")
        kept = Counter(message.payload.text for message in messages if not message.payload.route)
        asked = {m.id: m for m in messages if m.payload.text in self.sent and not m.payload.route}
        replies = Counter(  # a reply's other parents are its evidence, which is older than what it answers
            max((asked[parent] for parent in reply.parents if parent in asked), key=lambda m: m.seq).payload.text
            for reply in messages
            if reply.payload.route
        )
        for text in (*self.sent, *self.lines):
            if kept[text] > 1 or not (kept[text] or (text in self.sent and text not in self.replies)):
                yield f"{text!r} is in the ledger {kept[text]} times."
        for text in self.replies:
            if replies[text] != 1:
                yield f"{text!r} has {replies[text]} replies."
        closures = Counter(self.store.column("SELECT parents FROM events WHERE type = 'order.closed'"))
        for order in (find_order(self.store, filed) for filed in self.orders):
            if (order.status, order.result, closures[order.id]) != ("closed", order.text, 1):
                yield f"{order.text!r} is {order.status}, with {closures[order.id]} closures and the result {order.result!r}."
            elif not self.shown[order.text]:
                yield f"{order.text!r} closed without being shown."
        fired = Counter(self.store.column("SELECT about FROM posts WHERE kind = 'reminder'"))
        for reminder in self.reminders:
            if fired[reminder.id] != 1:
                yield f"{reminder.text!r} fired {fired[reminder.id]} times."
        yield from self.faults

    def _worded(self, kind, patterns, n):
        return self._chance[kind].choice(patterns).format(thing=self._chance[kind].choice(THINGS), n=n + 2)
