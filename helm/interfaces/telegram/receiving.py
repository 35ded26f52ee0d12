"""Updates, one at a time. Telegram keeps each until the ledger holds all that came of it."""

from collections import Counter
from contextlib import suppress

from helm.errors import BadInput
from helm.interfaces.telegram import reviewing, talking
from helm.interfaces.telegram.bot import Bot, Declined, Outgoing
from helm.interfaces.telegram.stages import reach, reached
from helm.interfaces.telegram.updates import Incoming, Update
from helm.orders.phone.pairing import Link, load_link, pair
from helm.orders.queue import Refused
from helm.store.events import id_of
from helm.store.ledger import Store

MOST_GUESSES = 5  # by one account at one code, so that a stranger cannot use up the operator's
HELP = (
    "Write to me as you would at your computer. Reminders, the digest and results come here too.\n"
    "/review goes through what awaits your word.\n/reply ID TEXT answers an order's question."
)
EDITED = "I do not follow edits, so what you first sent stands. Send the correction as a new message."
NOT_TEXT = "I can read only text, so I have kept nothing of that, nor any caption."


class Receiver:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._offset: tuple[Bot, int] | None = None
        self._guesses: Counter[tuple[str, int]] = Counter()
        self._unsent: tuple[str, int, list[Outgoing]] | None = None  # an update, the last erasure, and its answers

    def poll(self, bot: Bot, link: Link) -> None:
        updates = bot.updates(self._offset[1] if self._offset and self._offset[0] is bot else None)
        self._offset = None  # it is used once: after a quiet week, Telegram numbers updates afresh and perhaps lower
        for update in updates:
            present = load_link(self._store.home)  # it may have changed while the server held the request
            if not present or (present.server, present.bot) != (link.server, link.bot):
                return
            self._take(bot, present, update)
            self._offset = bot, update.update_id + 1

    def _take(self, bot: Bot, link: Link, update: Update) -> None:
        account, about = update.account, update.about
        if account is None or about is None:
            return
        if link.account is None and update.message:
            self._pair(bot, link, account, about)
        if account != link.account or about.message_id <= link.paired_by or about.pinned_message:
            return
        name = id_of(link.bot, update.update_id, about.message_id)
        if reached(self._store, name, "done"):
            return
        if not self._unsent or self._unsent[:2] != (name, self._store.last_erasure()):
            self._unsent = name, self._store.last_erasure(), self._answers(name, link, update, about)
        if update.callback_query:
            bot.acknowledge(update.callback_query.id, account, about.message_id)
        answers = self._unsent[2]
        while answers:
            with suppress(Declined):
                bot.send(account, answers[0])
            del answers[0]
        reach(self._store, name, "done")

    def _pair(self, bot: Bot, link: Link, account: int, message: Incoming) -> None:
        typed = message.parted()[0].removeprefix("/start").strip()
        if not typed or self._guesses[link.code, account] >= MOST_GUESSES:
            return
        self._guesses[link.code, account] += 1
        if pair(self._store.home, typed, account, message.message_id):
            self._guesses.clear()
            bot.send(account, Outgoing(f"Paired. {HELP}"))

    def _answers(self, name: str, link: Link, update: Update, message: Incoming) -> list[Outgoing]:
        """Safe to call again for the same update: nothing is stored or carried out a second time."""
        answers = []
        try:
            if update.callback_query:
                return reviewing.press(self._store, update.callback_query.data)
            if update.edited_message or not message.text:
                return [Outgoing(EDITED if update.edited_message else NOT_TEXT)]
            own, quoted = message.parted()
            if quoted:
                answers.append(Outgoing(talking.keep_quoted(self._store, name, message, quoted, link.bot)))
            if own:
                answers.append(self._obey(name, own, message.date))
        except (BadInput, Refused) as error:
            answers.append(Outgoing(str(error)))
        return answers

    def _obey(self, name: str, text: str, date: int) -> Outgoing:
        first, *rest = text.split(maxsplit=1)
        command = first.partition("@")[0].lower()
        if command == "/review":
            return reviewing.next_question(self._store)
        if command == "/reply":
            return Outgoing(reviewing.answer_order(self._store, "".join(rest)))
        if command[0:1] == "/" and command[1:].isalpha():  # and not a path, such as /etc/hosts
            known = command in ("/start", "/help")
            return Outgoing(HELP if known else f"I have no such command, so nothing was kept or done. {HELP}")
        return Outgoing(talking.converse(self._store, name, text, date))
