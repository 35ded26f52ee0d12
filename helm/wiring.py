"""The one place where the features are put together."""

from importlib import import_module
from typing import TYPE_CHECKING

from helm.briefing.calendar.records import CALENDARS
from helm.briefing.records import BRIEFINGS
from helm.continuity.certus.records import CERTUS
from helm.continuity.handing.records import HANDOFFS
from helm.continuity.inbox.records import INBOX
from helm.continuity.knowtext import KNOWTEXT
from helm.continuity.revival.records import REVIVAL
from helm.dream.records import DREAMS
from helm.frontman.history import CHATS
from helm.home.paths import Home
from helm.memory.beliefs.records import BELIEFS
from helm.memory.dates.dated import DATES
from helm.memory.decisions.rulings import DECISIONS
from helm.memory.entities.records import ENTITIES
from helm.memory.promises.records import PROMISES
from helm.memory.recall.passages import PASSAGES
from helm.memory.statements.readings import STATEMENTS
from helm.memory.truth.changes import TRUTH
from helm.memory.truth.conflicts import CONFLICTS
from helm.memory.truth.stale import STALENESS
from helm.orders.events import ORDERS
from helm.orders.phone.records import PHONE
from helm.orders.reminders import REMINDERS
from helm.projects.identity import PROJECTS
from helm.projects.lineage import LINEAGE
from helm.projects.policy import POLICIES
from helm.projects.referrals import REFERRALS
from helm.seats.auditions import AUDITIONS
from helm.seats.spending import SPENDING
from helm.store.ledger import Store
from helm.store.migrate import migrate
from helm.store.schema import Schema
from helm.sweep.sources import SOURCES
from helm.tetraform.agenda import AGENDA
from helm.tetraform.results import RESULTS

if TYPE_CHECKING:
    from helm.orders.run import Kind

SCHEMA = Schema(
    *(PROJECTS, POLICIES, REFERRALS, LINEAGE, SPENDING, AUDITIONS),
    *(PASSAGES, STATEMENTS, DATES, PROMISES, ENTITIES, TRUTH, DECISIONS, CONFLICTS, STALENESS, BELIEFS),
    *(SOURCES, ORDERS, REMINDERS, PHONE, KNOWTEXT, REVIVAL, INBOX, HANDOFFS, CERTUS),
    *(DREAMS, RESULTS, AGENDA, CALENDARS, BRIEFINGS, CHATS),
)

# Each module has a function of the kind's name. It is imported only by the process that runs such an order.
ORDER_KINDS = {
    "think": "helm.orders.kinds.think",
    "command": "helm.orders.kinds.command",
    "research": "helm.tetraform.loop",
}


def open_store(home: Home) -> Store:
    store = Store(home, SCHEMA)
    migrate(store)
    return store


def order_kind(name: str) -> "Kind":
    kind: Kind = getattr(import_module(ORDER_KINDS[name]), name)
    return kind
