"""Writes docs/reference.md from the commands' own help and the shipped helm.toml."""

from pathlib import Path

import typer

from helm.interfaces.cli.main import app

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/reference.md"
UNLISTED = ("--json", "--help")


def reference() -> str:
    root = typer.main.get_command(app)
    commands = "\n".join(rows(root, typer.Context(root, info_name="helm")))
    return f"""# Commands and settings

`python scripts/reference.py` writes this page. With `--json`, a command prints one JSON value and nothing else. Any
unique beginning of an id will do, and `--help` explains each option.

| Command | Does |
|---|---|
{commands}

## Settings

This is the `helm.toml` that a new home starts with.

```toml
{(ROOT / "config/helm.toml").read_text(encoding="utf-8")}```
"""


def rows(command, context):
    names = command.list_commands(context) if hasattr(command, "list_commands") else []
    if not names or command.invoke_without_command:
        usage = " ".join([context.command_path, *filter(None, map(written, command.params))]).replace("|", "\\|")
        yield f"| `{usage}` | {' '.join((command.help or '').split())} |"
    for name in sorted(names):
        inner = command.get_command(context, name)
        if not inner.hidden:
            yield from rows(inner, typer.Context(inner, context, name))


def written(parameter) -> str:
    if parameter.param_type_name == "argument":
        word = (parameter.metavar or parameter.name).upper().strip("[]_.").replace("]", "") + (
            "..." if parameter.nargs == -1 else ""
        )
    elif parameter.hidden or parameter.opts[0] in UNLISTED:
        return ""
    else:
        value = "" if parameter.is_flag else f" {parameter.metavar or parameter.opts[0].strip('-').upper()}"
        word = max(parameter.opts, key=len) + value
    return word if parameter.required else f"[{word}]"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
