import re
import socket

import pytest

from helm.errors import HelmError
from helm.home.address import listen, published, publishing
from helm.home.paths import find_home, prepare_home
from helm.home.settings import Settings, load_settings, save_setting


def test_a_new_home_has_the_defaults(home):
    assert load_settings(home) == Settings()
    assert load_settings(home).operator.addressed_as == "sir"


def test_the_commented_values_are_the_defaults(home):
    home.settings.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", home.settings.read_text()))
    settings = load_settings(home)
    assert (settings.operator.address, settings.operator.names, settings.models) == ("sir", (), Settings().models)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_may_set_only_some_keys(home, mark):
    home.settings.write_text(f'{mark}[operator]\naddress = ""\n', encoding="utf-8")
    settings = load_settings(home)
    assert (settings.operator.addressed_as, settings.models) == ("", Settings().models)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[server]\nprot = 1", "prot"),
        (b"[sever]", "sever"),
        (b'[server]\nport = "80"', "server.port"),
        (b"[server]\nport = 70000", "server.port"),
        (b"\n[server\n", "line 2"),
        (b"# caf\xe9", "utf-8"),
    ],
)
def test_a_mistake_is_named_with_its_file(home, content, cause):
    home.settings.write_bytes(content)
    with pytest.raises(HelmError, match=rf"helm\.toml.*{cause}"):
        load_settings(home)


def test_saving_a_setting_keeps_the_operators_comments(home):
    home.settings.write_text("# Mine.\n[server]\nport = 9000  # the firewall\n")
    save_setting(home, "operator", "address", 'Dr "Q"')
    assert home.settings.read_text().startswith("# Mine.\n[server]\nport = 9000  # the firewall\n")
    assert load_settings(home).operator.address == 'Dr "Q"'


def test_saving_does_not_overwrite_a_file_that_needs_correcting(home):
    home.settings.write_text("[server")
    with pytest.raises(HelmError, match="needs correcting"):
        save_setting(home, "operator", "address", "boss")
    assert home.settings.read_text() == "[server"


def test_finding_a_home_makes_it_private_and_keeps_the_operators_edits(home):
    home.seed.write_text("Mine.")
    home.root.chmod(0o755)
    assert find_home() == home
    assert (home.root.stat().st_mode & 0o777, home.seed.read_text()) == (0o700, "Mine.")


def test_a_home_that_cannot_be_made_says_what_to_do(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HelmError, match="HELM_HOME"):
        prepare_home(tmp_path / "file" / "home")


def test_without_a_configured_port_each_home_gets_its_own_on_loopback():
    with listen(None) as one, listen(None) as other:
        assert one.getsockname()[0] == other.getsockname()[0] == "127.0.0.1"
        assert one.getsockname()[1] != other.getsockname()[1]


def test_a_configured_port_that_is_taken_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(HelmError, match=r"server\.port"):
        listen(taken.getsockname()[1])


def test_an_address_counts_only_while_it_is_served(home):
    with socket.create_server(("127.0.0.1", 0)) as listener, publishing(home, listener):
        assert published(home) == f"http://127.0.0.1:{listener.getsockname()[1]}"
    assert published(home) is None
