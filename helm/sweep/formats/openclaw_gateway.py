"""The headers that OpenClaw's gateway puts around a message, and what they say of its sender."""

import re

from helm.sweep.formats.reader import Record
from helm.sweep.formats.wrappers import peel
from helm.sweep.json_stream import parse_line

WRAPPERS = ("active_memory_plugin", "relevant-memories", "system-reminder", "skill", "file")
OWN_CLIENTS = (
    "openclaw-control-ui",
    "openclaw-tui",
    "openclaw-macos",
    "openclaw-ios",
    "gateway-client",
    "webchat-ui",
    "cli",
)
CHANNELS = "Telegram|WhatsApp|Discord|Slack|Signal|iMessage|BlueBubbles|Matrix|Teams|Google Chat|LINE|Mattermost|IRC"

HEADER = re.compile(
    r"""\s*(?:
      \[[A-Z][a-z]{2}\ \d{4}-\d\d-\d\d\ \d\d:\d\d[^\]\n]{0,40}\]
    | System(?:\ \(untrusted\))?:\ \[\d{4}-\d\d-\d\d[^\n]*(?:\nSystem(?:\ \(untrusted\))?:[^\n]*)*
    | \[media\ attached[^\n]*\](?:\nTo\ send\ an\ image\ back[^\n]*)?
    | Note:\ The\ previous\ agent\ run\ was\ aborted[^\n]*
    | <<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?<<<END_OPENCLAW_INTERNAL_CONTEXT>>>
    | \[Chat\ messages\ since\ your\ last\ reply.*\n\[Current\ message\ -\ respond\ to\ this\]
    | (?:Context|Untrusted\ context\ \([^)\n]*\)):(?=\n<active_memory_plugin>)
    | (?P<label>[^\n]{1,200}?):?\ (?:\(untrusted[^)\n]{1,100}\):|⟦openclaw:ctx⟧)\n
      (?:```json\n(?P<json>.*?)\n```|.*?(?:\n\n|\Z))
    )""",
    re.VERBOSE | re.DOTALL,
)
ENVELOPE = re.compile(rf"\s*\[(?:{CHANNELS}) (?=[^\]\n]*(?:\d{{4}}-\d\d-\d\d|id:|\+\d|#))([^\]\n]{{1,300}})\] ")
GROUP = re.compile(r"id:-|@g\.us|(?:^|\s)#|\b(?:group|guild|channel|room)\b", re.IGNORECASE)
DATED = re.compile(r" (?:\+\d+[smhd]\b|(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d)")
GROUP_SENDER = re.compile(r"([^\n:]{1,120}?)(?: \(([^()\n]{1,80})\))?: ")
TAIL = re.compile(r"\s\[(?:message_id: [^\]\n]+|from: (?P<sender>[^\]\n]+))\]\Z")
TRAILER = re.compile(
    r"\n(?:Context: ⟦openclaw:ctx⟧\n|Untrusted context \(metadata[^\n]*\n|\[Replying to [^\n]* id:\S+\]\n)"
)
# The operator can reword a heartbeat, but the scheduler still signs it with the time.


def name_of(sender: Record) -> str | None:
    """An id is preferred, since anyone can take the operator's display name."""
    name = sender.get("id") or sender.get("e164") or sender.get("username") or sender.get("name") or sender.get("label")
    return None if not name or name in OWN_CLIENTS else str(name)


def unwrap(text: str, sender: Record) -> tuple[str, str]:
    """The gateway's text and the words inside it. What it says of the sender is added to what is known."""
    around: list[str] = []
    while True:
        wrapped, text = peel(text, WRAPPERS)
        around.append(wrapped)
        if header := ENVELOPE.match(text):
            end = _envelope(header, sender)
        elif header := HEADER.match(text):
            end = header.end()
            if header["label"] in ("Conversation info", "Sender") and header["json"]:
                _metadata(header["label"], parse_line(header["json"].encode(errors="replace")), sender)
        else:
            break
        around.append(text[:end].strip())
        text = text[end:]
    text = text.strip()
    while tail := TAIL.search(text, max(0, len(text) - 300)):
        if tail["sender"] and any(around):
            named = re.search(r"(?:\(|id:)([^\s()]+)\)?\Z", tail["sender"])
            sender.update(group=True, id=sender.get("id") or (named[1] if named else tail["sender"]))
        elif tail["sender"]:
            break
        around.append(tail[0].strip())
        text = text[: tail.start()].rstrip()
    if any(around) and (trailer := TRAILER.search(text)):
        around.append(text[trailer.start() :].strip())
        text = text[: trailer.start()].rstrip()
    return "\n".join(filter(None, around)), text


def _envelope(header: re.Match[str], sender: Record) -> int:
    """Where the words begin after `[Telegram Ada id:7 2026-01-05 09:00 UTC]`, which in a group names the room."""
    if not GROUP.search(header[1]):
        named = re.search(r"id:(\S+)", header[1])
        learn(sender, {"id": named[1] if named else DATED.split(header[1])[0]})
        return header.end()
    label = GROUP_SENDER.match(header.string, header.end())
    learn(sender, {"group": True, "name": label and label[1], "id": label and label[2]})
    return label.end() if label else header.end()


def _metadata(label: str, details: object, sender: Record) -> None:
    if not isinstance(details, dict):
        sender["group"] = True  # somebody is named, and there is no telling who
    elif label == "Sender":
        learn(sender, details)
    else:
        named = details.get("sender")
        group = any(details.get(name) for name in ("is_group_chat", "group_subject", "group_channel"))
        learn(
            sender, {"id": details.get("sender_id"), "group": group or details.get("chat_type") in ("group", "channel")}
        )
        learn(sender, named if isinstance(named, dict) else {"name": named})


def learn(sender: Record, details: Record) -> None:
    """The first word stands: the gateway writes before the sender, who can type a header too."""
    sender.update({name: value for name, value in details.items() if value and not sender.get(name)})
