"""Every command, under its heading in `--help`. A command's module is imported only when it is called for."""

from collections import UserDict
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

# Each is "command", in the module of its own name, or "command:module".
CONTENTS = {
    "Every day": "chat ask:chat open:browsing digest:briefing review:briefing remind:reminders reminders calendar owed:promises demo",
    "Memory": "recall:memory remember:memory decide:decisions decisions who:entities entities beliefs conflicts changes:truth "
    "stale:dreaming dream:dreaming mute:briefing unmute:briefing forget:keeping",
    "Sources": "import:sweeping watch:sweeping unwatch:sweeping sweep:sweeping sources connect:connecting "
    "disconnect:connecting mcp telegram tokens",
    "Projects": "projects:ledger project:policy capsule handoff:handing handoffs:handing rotate:handing inbox certus",
    "Work": "order:orders research intake run:runs results knowtext agenda seats usage:seats",
    "Running": "up:running down:running status:running doctor logs:service service models",
    "The store": "log:ledger show:ledger verify:ledger rebuild:ledger reread:ledger backup:keeping restore:keeping "
    "export:exporting encrypt:encrypting key:encrypting",
}
_FUNCTIONS = ("decide", "who", "intake", "remind", "usage", "logs")  # whose module's `app` is not theirs


def is_a_group(app: typer.Typer) -> bool:
    """Or else it holds several commands of the top level."""
    return bool(app.info.help or app.registered_callback)


class _Commands(UserDict[str, Any]):
    """Holds each command's module by name, and gives the command."""

    def __getitem__(self, name: str) -> Any:
        module, holder = import_module(f"{__package__}.{self.data[name]}"), typer.Typer(rich_markup_mode=None)
        if name in _FUNCTIONS:
            holder.command()(getattr(module, name))
        else:
            holder.add_typer(module.app, name=name if is_a_group(module.app) else None)
        return typer.main.get_group(holder).commands[name]


class Contents(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        entries = (entry.partition(":") for listed in CONTENTS.values() for entry in listed.split())
        self.commands = _Commands({name: module or name for name, _, module in entries})

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, listed in CONTENTS.items():
            names = [entry.partition(":")[0] for entry in listed.split()]
            with formatter.section(heading):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])
