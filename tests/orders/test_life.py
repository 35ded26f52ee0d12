"""An order's life, under any sequence of things that can happen to it."""

import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from helm.home.paths import prepare_home
from helm.orders import outbox, queue
from helm.orders.events import Filed
from helm.orders.records import find_order
from helm.store.events import Authority
from helm.store.rebuild import rebuild
from helm.wiring import open_store

NEXT = {
    "queued": {"running", "answered", "cancelled"},
    "running": {"queued", "waiting", "answered", "failed", "cancelled"},
    "waiting": {"queued", "cancelled"},
    "answered": {"closed", "cancelled"},
}
claimed = precondition(lambda life: life.claims)
any_claim = st.integers(-3, -1)


class Life(RuleBasedStateMachine):
    @initialize()
    def file(self):
        self.scratch = tempfile.TemporaryDirectory()
        self.store = open_store(prepare_home(Path(self.scratch.name)))
        with self.store.write() as tx:
            self.order = queue.file_order(tx, Filed("external", "Count the crates."), Authority.OPERATOR)
        self.claims, self.accepted, self.refused, self.served, self.status = [], [], [], [], "queued"

    def claim_at(self, n):
        return self.claims[max(n, -len(self.claims))]

    @rule()
    def claim(self):
        if claim := queue.claim_next(self.store, "agent", external=True):
            self.claims.append(claim)

    @rule()
    def let_the_lease_run_out(self):
        with self.store.write() as tx:
            tx.execute("UPDATE leases SET expires = 0")
        queue.expire_leases(self.store)

    @rule(n=any_claim, fenced=st.booleans())
    def answer(self, n, fenced):
        claim, text = self.claim_at(n) if fenced and self.claims else None, f"result {self.store.head().seq}"
        entitled = (self.status, claim) == ("running", self.claims[-1]) if claim else self.status == "queued"
        try:
            queue.accept_result(self.store, self.order, text, Authority.EXTERNAL, claim and claim.fence)
            self.accepted.append(text)
        except queue.Refused:
            self.refused.append(text)
        assert entitled == (text in self.accepted)

    @claimed
    @rule(n=any_claim, wait=st.sampled_from([0, 0, None]))
    def fail(self, n, wait):
        queue.set_back(self.store, self.claim_at(n), "It broke.", wait)

    @claimed
    @rule(n=any_claim)
    def ask(self, n):
        with suppress(queue.Refused):
            queue.ask_operator(self.store, self.claim_at(n), f"question {self.store.head().seq}", "Which crates?")

    @rule()
    def reply(self):
        with suppress(queue.Refused):
            queue.reply(self.store, self.order, "All of them.")

    @precondition(lambda life: life.store.head().seq > 5)
    @rule()
    def cancel(self):
        with suppress(queue.Refused):
            queue.cancel(self.store, self.order)

    @rule()
    def serve(self):
        self.served += [delivery.id for delivery in outbox.waiting(self.store)]

    @rule()
    def confirm_everything_ever_served(self):
        outbox.confirm(self.store, self.served, "chat")

    @invariant()
    def holds(self):
        order = find_order(self.store, self.order.id)
        assert order.status in {self.status, *NEXT.get(self.status, ())}
        self.status = order.status
        assert [order.result] == (self.accepted or [None])
        assert [rejected.text for rejected in order.rejected_results] == self.refused
        assert (order.closure is not None) == (order.status == "closed")
        assert ("result" in [delivery.kind for delivery in outbox.waiting(self.store)]) == (order.status == "answered")

    def teardown(self):
        if hasattr(self, "order"):
            before = find_order(self.store, self.order.id), outbox.waiting(self.store)
            rebuild(self.store)
            assert (find_order(self.store, self.order.id), outbox.waiting(self.store)) == before
            self.store.close()
            self.scratch.cleanup()


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=60, stateful_step_count=25, derandomize=True, deadline=None, database=None)
