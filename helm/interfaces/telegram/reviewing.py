"""Questions with buttons, and what a press or a `/reply` does. Each names what was shown, so it lands on nothing else."""

from helm.briefing import approvals, review
from helm.briefing.approvals import Approval
from helm.briefing.review import Question
from helm.errors import BadInput
from helm.interfaces.telegram.bot import LONGEST, Outgoing
from helm.interfaces.telegram.stages import reach, reached
from helm.orders.phone.records import Offered
from helm.orders.queue import reply
from helm.orders.records import filing, status_of
from helm.projects.policy import must_stay_local
from helm.prose import counted, day, one_line
from helm.store.events import Authority, id_of
from helm.store.ledger import Reader, Store

MOST = 10 * LONGEST  # characters; anything longer is for the computer
MOST_EVIDENCE = 4
STALE = "That is no longer open as it was shown, so this press did nothing. /review shows what is."
_LABELS = {"ratify": "Ratify", "reject": "Reject", "earlier": "Earlier", "later": "Later", "both": "Both"}


def of_approval(approval: Approval) -> Outgoing:
    text = f"An order asks your leave: {one_line(approval.task)}\n\n{spelled_out(approval)}"
    return Outgoing(text, [("Approve", f"allow:{approval.id}"), ("Refuse", f"refuse:{approval.id}")])


def spelled_out(approval: Approval) -> str:
    return "\n".join(line for _, line in approvals.lines_of(approval))


def next_question(store: Store, passed: tuple[str, ...] = ()) -> Outgoing:
    """Approvals first, since work is waiting on them."""
    asked, queue = approvals.approvals(store), review.queue(store)
    leave = [each for each in asked if len(each.text) <= MOST and not must_stay_local(store, None, [each.id])]
    questions = [each for each in queue if _may_go(store, each)]
    if approval := next((each for each in leave if each.id not in passed), None):
        shown = of_approval(approval)
        offer = _offer(store, Offered(approval.id, "", passed), [approval.id])
        return Outgoing(shown.text, [*((label, f"{data}:{offer}") for label, data in shown.buttons), _skip(offer)])
    if question := next((each for each in questions if each.id not in passed), None):
        offer = _offer(store, Offered(question.id, _wording(question), passed), _sources(question))
        rulings = [(_LABELS[ruling], f"{ruling}:{offer}") for ruling in question.rulings if ruling in _LABELS]
        return Outgoing(_put(question), [*rulings, _skip(offer)])
    left = len(asked) + len(queue) - len(leave) - len(questions)
    aside = f" {counted(left, 'question')} can be shown only by `helm review`, on your computer." if left else ""
    return Outgoing(f"Nothing {'more ' if passed else ''}awaits review here.{aside}")


def press(store: Store, data: str) -> list[Outgoing]:
    """What was done, and then the next question if this was part of a walk."""
    act, *names = data.split(":")
    offer = next(iter(store.events(Offered, "WHERE id = ? AND type = ?", data.rpartition(":")[2], Offered.TYPE)), None)
    if offer and reached(store, offer.id, "pressed"):
        return [Outgoing(STALE)]
    if act in ("allow", "refuse") and names and not must_stay_local(store, None, names[:1]):
        done = approvals.answer(store, names[0], act == "allow")
    elif offer:
        done = "Skipped." if act == "skip" else _rule(store, offer.payload, act)
    else:
        done = STALE
    if not offer or done == STALE:
        return [Outgoing(done)]
    reach(store, offer.id, "pressed")
    return [Outgoing(done), next_question(store, (*offer.payload.passed, offer.payload.question))]


def answer_order(store: Store, words: str) -> str:
    if len(parts := words.split(maxsplit=1)) < 2:
        raise BadInput("Send /reply, the id that came with the question, and your answer.")
    post = store.find_id(parts[0], "(SELECT id FROM posts WHERE kind = 'question')", "question")
    [(seq, order)] = store.rows("SELECT seq, about FROM posts WHERE id = ?", post)
    status, move = status_of(store, order)
    if status != "waiting" or seq < move or must_stay_local(store, None, [post]):
        raise BadInput("That question is not open here, so your reply was not sent.")
    reply(store, filing(store, order), parts[1], shown=move)
    return "The order has your answer, and goes on."


def _rule(store: Store, offered: Offered, act: str) -> str:
    for question in review.queue(store):
        if (question.id, _wording(question)) == (offered.question, offered.wording) and _may_go(store, question):
            for ruling in question.rulings:
                if ruling == act:
                    return review.rule(store, question.id, ruling)
    return STALE


def _may_go(store: Reader, question: Question) -> bool:
    return not must_stay_local(store, None, _sources(question))


def _offer(store: Store, offered: Offered, sources: list[str]) -> str:
    with store.write() as tx:
        return tx.append(offered, Authority.HARNESS, parents=sources).id


def _skip(offer: str) -> tuple[str, str]:
    return "Skip", f"skip:{offer}"


def _put(question: Question) -> str:
    shown = question.evidence[:MOST_EVIDENCE]
    quotes = (f"{piece.role.capitalize()}, {day(piece.at)}: “{one_line(piece.text, 300)}”" for piece in shown)
    return "\n".join([f"{question.kind.capitalize()}: {question.text}", question.why, "", *quotes]).strip()


def _wording(question: Question) -> str:
    return id_of(question.text, question.why)


def _sources(question: Question) -> list[str]:
    return [question.event, *(piece.message for piece in question.evidence)]
