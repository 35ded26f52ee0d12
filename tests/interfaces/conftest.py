import pytest


@pytest.fixture(scope="package")
def running(helm_at, tmp_path_factory):
    """One Helm that is up. Tests share it, so each speaks of things of its own."""
    with helm_at(tmp_path_factory.mktemp("running")) as helm:
        helm.url = helm.json("up")["url"]
        yield helm
