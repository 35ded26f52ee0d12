import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helm.errors import BadInput, HelmError
from helm.home.tokens import issued
from helm.interfaces.hooks import json_text
from helm.interfaces.hooks.connections import carry_out, plan_connecting, plan_disconnecting
from helm.sweep.sources import watch, watches

FILES = {"claude-code": "claude/settings.json", "codex": "codex/config.toml", "gemini": ".gemini/settings.json"}
OWN_HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}, "model": "é"}
TOML = '# mine\nmodel = "o3"  # fast\n\n[mcp_servers.docs]\ncommand = "docs"\n\n# trust\n[projects."/a"]\nlevel = 1\n'
COMMENTED = '{\n  // servers\n  "mcpServers": { /* mine */\n    "a": {"url": "http://x"} // first\n  }\n}\n'


def connect(store, agent):
    carry_out(store, plan := plan_connecting(store, agent))
    return plan


def disconnect(store, agent):
    carry_out(store, plan_disconnecting(store, agent))


def put(user, agent, text):
    (path := user / FILES[agent]).parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        *(("claude-code", json.dumps(OWN_HOOK, indent=indent)) for indent in (None, 2, "\t")),
        *(("claude-code", text) for text in ("{}", '{"hooks": {}}', '\ufeff{\r\n  "a": 1.10\r\n}\r\n')),
        *(("codex", text) for text in (TOML, TOML.rstrip(), TOML.replace("\n", "\r\n"), "")),
        ("gemini", COMMENTED),
    ],
)
def test_connecting_twice_and_disconnecting_leaves_every_byte(store, user, agent, text):
    path = put(user, agent, text)
    connect(store, agent)
    assert str(store.home.root) in path.read_text() and watches(store)
    again = connect(store, agent)
    assert (again.edits, again.folders) == ([], [])
    disconnect(store, agent)
    assert (path.read_bytes().decode(), watches(store), issued(store.home)) == (text, [], {})


@pytest.mark.parametrize("agent", FILES)
def test_files_that_helm_made_are_removed(store, user, agent):
    connect(store, agent)
    disconnect(store, agent)
    assert [path for path in user.rglob("*") if path.is_file()] == []


def test_each_tool_gets_the_server_where_it_looks(store, user, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    for agent in FILES:
        connect(store, agent)
    servers = [json.loads((user / name).read_text())["mcpServers"] for name in (".claude.json", FILES["gemini"])]
    for found in (*servers, tomllib.loads((user / FILES["codex"]).read_text())["mcp_servers"]):
        command = Path(found["helm"].pop("command"))
        assert command.is_absolute() and command.exists()
        assert found == {"helm": {"args": ["mcp"], "env": {"HELM_HOME": str(store.home.root)}}}
    assert [caller.authority for caller in issued(store.home).values()] == ["assistant"]


def test_later_edits_outlive_disconnecting(store, user):
    path, toml = put(user, "claude-code", "{}"), put(user, "codex", TOML)
    connect(store, "claude-code"), connect(store, "codex")
    edited = json.loads(path.read_text()) | {"model": "é"}
    edited["hooks"]["SessionStart"][0]["hooks"].append(own := {"type": "command", "command": "date"})
    path.write_text(json.dumps(edited))
    toml.write_text(toml.read_text() + (later := "\n# later\n[tui]\nbell = true\n"))
    disconnect(store, "claude-code"), disconnect(store, "codex")
    left = {"SessionStart": [{"matcher": "startup|clear|compact", "hooks": [own]}]}
    assert json.loads(path.read_text()) == {"hooks": left, "model": "é"}
    assert toml.read_text() == TOML + later


def test_a_link_a_mode_and_the_operators_own_watch_are_kept(store, user):
    (real := user / "dotfiles.toml").write_text(TOML)
    real.chmod(0o640)
    (sessions := user / "codex/sessions").mkdir(parents=True)
    (link := user / FILES["codex"]).symlink_to(real)
    watch(store, sessions, "boat")
    before = watches(store)
    connect(store, "codex")
    assert link.is_symlink() and "helm" in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    disconnect(store, "codex")
    assert watches(store) == before


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        *(("claude-code", text) for text in ("{", "[]", '{"hooks": []}', '{"hooks": null}', '{"a": 1, "a": 2}')),
        ("claude-code", '{"hooks": {"PreCompact": {}}}'),
        *(("codex", text) for text in ("a = ", "mcp_servers = {}", '[mcp_servers.helm]\ncommand = "charts"')),
        ("gemini", '{"mcpServers": {"helm": {"command": "charts"}}}'),
    ],
)
def test_what_cannot_be_safely_edited_is_refused_whole(store, user, agent, text):
    path = put(user, agent, text)
    with pytest.raises(BadInput, match="nothing was changed"):
        connect(store, agent)
    assert (path.read_text(), list(path.parent.iterdir()), watches(store)) == (text, [path], [])


def test_a_file_that_changes_while_the_operator_reads_is_not_overwritten(store, user):
    plan = plan_connecting(store, "gemini")
    path = put(user, "gemini", COMMENTED)
    with pytest.raises(HelmError, match="changed meanwhile"):
        carry_out(store, plan)
    assert path.read_text() == COMMENTED


_TEXT = st.text('a/*"\\,:{] é', max_size=5)
_VALUES = st.recursive(
    st.none() | st.integers() | _TEXT, lambda x: st.lists(x) | st.dictionaries(_TEXT, x), max_leaves=6
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(_TEXT, _VALUES, max_size=4), _VALUES, st.sampled_from([None, 2]))
def test_members_come_and_go_in_any_object(held, value, indent):
    text = json.dumps(held, indent=indent)
    added = json_text.with_member(text, (), "new", value)
    assert json.loads(added) == {**held, "new": value}
    assert json_text.without_member(added, ["new"]) == text
    for key in held:
        assert json.loads(json_text.without_member(text, [key])) == {k: v for k, v in held.items() if k != key}
