"""Chat, and a message in its context. The turns themselves go through /api/chat."""

from fastapi import APIRouter, Response

from helm.briefing.calendar.records import Checked, Scheduled
from helm.errors import BadInput
from helm.frontman.history import earlier_chats, messages_around, turns_of
from helm.frontman.listings import hits_of
from helm.frontman.replies import conversation_id
from helm.interfaces.web.pages import Pages
from helm.projects.identity import project_names


def add(router: APIRouter, pages: Pages) -> None:
    store = pages.store

    @router.get("/chat")
    def chat(c: str = "") -> Response:
        conversation = conversation_id(c)
        turns, chats = turns_of(store, conversation), earlier_chats(store)
        return pages.render("chat.html", "chat", conversation=conversation, turns=turns, chats=chats)

    @router.get("/source/{beginning}")
    def source(beginning: str) -> Response:
        wanted = store.find_id(beginning)
        of_calendar = store.value("SELECT type FROM events WHERE id = ?", wanted) in (Scheduled.TYPE, Checked.TYPE)
        if not (messages := [*hits_of(store, [wanted])] if of_calendar else messages_around(store, wanted)):
            raise BadInput("That record was forgotten, or is not something that anyone said.")
        [shown] = (message for message in messages if message.id == wanted)
        project = project_names(store).get(shown.project or "")
        return pages.render("source.html", "memory", messages=messages, shown=shown, project=project)
