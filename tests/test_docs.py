import pkgutil
import re
from importlib import import_module

import typer

from helm.interfaces import cli
from helm.interfaces.cli import main
from helm.interfaces.cli.contents import is_a_group
from scripts.reference import PAGE, ROOT, reference

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run scripts/reference.py"


def test_every_link_leads_to_a_page_and_a_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.is_file(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings], anchor


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_command_is_in_the_contents():
    modules = (import_module(f"{cli.__name__}.{found.name}") for found in pkgutil.iter_modules(cli.__path__))
    apps = [module.app for module in modules if hasattr(module, "app") and not is_a_group(module.app)]
    names = {name for app in apps for name in typer.main.get_group(app).commands}
    root = typer.main.get_group(main.app)
    assert names - {*root.commands, *root.commands["project"].commands} == set()
