"""What chat clients write themselves and send as the user: background requests, and wrappers around attachments."""

import json
import re

from helm.errors import BadInput
from helm.prose import one_line

TITLE = 40  # characters
HEAD = 400  # characters in which a template gives itself away

_CHORE = re.compile(
    r"#{1,4} ?Task:\s"  # most of Open WebUI's
    r"|Your task is to reflect the speaker's likely facial expression"
    r"|You have been provided with a set of responses from various models"
    r"|(?:History:\n(?:USER|ASSISTANT|SYSTEM): \"\"\")"
    r"|(?:Create|Generate) a concise, 3-5 word (?:title|phrase)"
    r"|.*(?:5-word-or-less title for the conversation|concise title for this conversation)"  # LibreChat's
    r"|Analyze this conversation and provide:\s+1\. The detected language"
)
_CHOOSING_TOOLS = "Available Tools:"  # a system prompt, after which the user's words come again as a query
_RETRIEVAL = re.compile(r"#{1,4} ?Task:\s+Respond to the user query|Use the following context as your learned")
_OPENING = re.compile(r"^(?:USER|User): (.+)", re.MULTILINE)


def unwrapped(text: str) -> str:
    """The typed words, without the documents that were put before them.

    A document may hold anything, closing marks included, so only what follows the last mark is taken.
    """
    if _RETRIEVAL.match(text) and "</context>" in text:
        rest = text.rpartition("</context>")[2]
        query, closed, after = rest.rpartition("</user_query>")
        text = (after.strip() or query.partition("<user_query>")[2] if closed else rest).strip()
    for opens, closes in (("<attached_files>\n", "</attached_files>"), ("Attached document(s):\n", "\n```")):
        if text.startswith(opens):
            text = text.rpartition(closes)[2].strip() if closes in text else ""
    return text


def is_chore(text: str, system: str) -> bool:
    quotes_the_chat = "<chat_history>" in text and "</chat_history>" in text
    return quotes_the_chat or bool(_CHORE.match(text.lstrip()[:HEAD])) or system.startswith(_CHOOSING_TOOLS)


def do_chore(text: str) -> str:
    """A chat's title is its opening words. No model is asked, since a turn may be waiting for it."""
    if "title" not in text[:HEAD].lower() or not (opening := _OPENING.search(text)):
        raise BadInput("That reads as a chat client's background request, which Helm neither keeps nor answers.")
    title = one_line(opening[1], TITLE)
    return json.dumps({"title": title}) if '"title":' in text[: opening.start()] else title
