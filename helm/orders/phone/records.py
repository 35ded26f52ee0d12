"""How far each update from the phone has got, and what its buttons stand for. None of these events holds any words."""

from helm.store.events import Payload
from helm.store.schema import Feature


class Reached(Payload, frozen=True):
    """A stage in dealing with an update or an offer. Its key says which, and outlasts an erasure."""

    TYPE = "phone.reached"


class Offered(Payload, frozen=True):
    """A question of the review queue, as it was put with buttons."""

    TYPE = "phone.offered"
    question: str
    wording: str  # a digest, so that a press cannot sign words that were never shown
    passed: tuple[str, ...] = ()  # the questions before it in this walk


PHONE = Feature()  # they are found by key or by id, so nothing is projected
