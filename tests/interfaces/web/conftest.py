import pytest

from tests.conftest import Helm


@pytest.fixture(scope="session")
def demo(helm_at, tmp_path_factory):
    """The demo, up. `owner` is the home from which it was asked for."""
    from helm.interfaces.demo import home_in

    folder = tmp_path_factory.mktemp("demo").resolve()
    with helm_at(folder / "own") as owner:
        helm = Helm(home_in(folder / "own-demo"))
        helm.owner = owner
        try:
            owner("demo", "--link")
            helm.digest = helm.json("digest")  # before any test has dealt with it
            yield helm
        finally:
            owner("demo", "--remove")
