import pytest

from helm.home.paths import prepare_home


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_HOME", str(tmp_path / "home"))
    return prepare_home(tmp_path / "home")
