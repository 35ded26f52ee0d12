"""What every page is made with."""

from datetime import UTC, datetime
from pathlib import Path

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec import Struct, field

from helm.briefing.items import dated
from helm.frontman.turn import Frontman
from helm.home.browsers import page_path
from helm.interfaces.api.plumbing import as_json
from helm.interfaces.demo import is_demo
from helm.interfaces.status import ModelState, Status, status
from helm.interfaces.web.markup import markdown
from helm.prose import counted, day, one_line
from helm.store.events import SHORT_ID

CHANNEL = "web"
TABS = ("today", "chat", "review", "memory", "projects", "orders", "health")

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "markdown": markdown,
    "counted": counted,
    "one_line": one_line,
    "day": day,
    "dated": lambda moment: dated(moment, datetime.now(UTC)),
    "clock": lambda moment: f"{moment.astimezone():%H:%M}",
    "short": lambda name: name[:SHORT_ID],
}


class Undo(Struct, frozen=True):
    """A request that takes an act back."""

    action: str
    fields: dict[str, str] = field(default_factory=dict)


class Pages:
    def __init__(self, frontman: Frontman) -> None:
        self.frontman, self.store = frontman, frontman.store

    def status(self) -> Status:
        voice = self.frontman.voice
        return status(self.store, ModelState(voice.state, voice.detail, voice.empty_turns, voice.canary()))

    def render(self, template: str, tab: str, status_code: int = 200, **values: object) -> Response:
        home, alarm = self.store.home, self.store.alarm_reason()
        shell = {"base": f"{page_path(home)}/", "tabs": TABS, "tab": tab, "alarm": alarm, "demo": is_demo(home)}
        return HTMLResponse(_TEMPLATES.get_template(template).render(**shell, **values), status_code)


def done(notice: str, undo: Undo | None = None, goto: str | None = None) -> Response:
    """The answer to a form. The page shows the notice, then reloads its content or goes elsewhere."""
    return as_json({"notice": notice, "undo": undo, "goto": goto})
