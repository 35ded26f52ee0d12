"""The parts of the Bot API's objects that Helm reads."""

from typing import Any

from msgspec import Struct, field

_QUOTES = ("blockquote", "expandable_blockquote")


class User(Struct, frozen=True):
    id: int
    first_name: str = ""
    last_name: str = ""
    username: str = ""


class Chat(Struct, frozen=True):
    id: int
    type: str
    title: str = ""


class Entity(Struct, frozen=True):
    type: str
    offset: int  # in UTF-16 code units, like the length
    length: int


class Origin(Struct, frozen=True):
    date: int
    sender_user: User | None = None
    sender_user_name: str = ""
    sender_chat: Chat | None = None
    chat: Chat | None = None

    @property
    def name(self) -> str:
        user, chat = self.sender_user, self.sender_chat or self.chat
        return f"{user.first_name} {user.last_name}".strip() if user else chat.title if chat else self.sender_user_name


class Incoming(Struct, frozen=True):
    message_id: int
    date: int
    chat: Chat
    sender: User | None = field(name="from", default=None)
    text: str = ""
    entities: tuple[Entity, ...] = ()
    forward_origin: Origin | None = None
    via_bot: User | None = None
    pinned_message: Any = None

    def parted(self) -> tuple[str, str]:
        """The sender's own words, and anyone else's."""
        if self.forward_origin or self.via_bot:
            return "", self.text
        units, own, quoted, place = self.text.encode("utf-16-le"), [], [], 0
        for start, length in sorted((2 * e.offset, 2 * e.length) for e in self.entities if e.type in _QUOTES):
            own.append(units[place:start])
            quoted.append(units[max(place, start) : start + length])
            place = max(place, start + length)
        return _joined([*own, units[place:]]), _joined(quoted)


class Press(Struct, frozen=True):
    id: str
    sender: User = field(name="from")
    message: Incoming | None = None
    data: str = ""


class Update(Struct, frozen=True):
    update_id: int
    message: Incoming | None = None
    edited_message: Incoming | None = None
    callback_query: Press | None = None

    @property
    def about(self) -> Incoming | None:
        return self.callback_query.message if self.callback_query else self.message or self.edited_message

    @property
    def account(self) -> int | None:
        """Who sent it, if that was in their own private chat with the bot."""
        about = self.about
        sender = self.callback_query.sender if self.callback_query else about.sender if about else None
        return sender.id if sender and about and (about.chat.type, about.chat.id) == ("private", sender.id) else None


def _joined(parts: list[bytes]) -> str:
    return "\n".join(filter(None, (part.decode("utf-16-le", "replace").strip() for part in parts)))
