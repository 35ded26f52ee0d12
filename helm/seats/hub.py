"""Downloads from the Hugging Face hub: the only code in this package that uses the network.

`hf_hub_download` throws a partial file away, which is too dear for a chat model, so this drives the layer below it.
"""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, list_repo_files
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get

from helm.errors import HelmError

_AGAIN = "run the same command again to resume"


def list_files(repository: str) -> list[str]:
    with _reaching(repository):
        names = list_repo_files(repository, token=False)
    return [name for name in names if not name.startswith("/") and ".." not in Path(name).parts]


def download(repository: str, names: Iterable[str], folder: Path) -> None:
    with _reaching(repository):
        for name in names:
            if not (folder / name).exists():
                _download_file(repository, name, folder / name)


def _download_file(repository: str, name: str, target: Path) -> None:
    url = hf_hub_url(repository, name)
    remote = get_hf_file_metadata(url, token=False, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    etag = remote.etag or ""
    # Named for the version, so that halves of two versions are never joined.
    partial = target.with_name(f"{target.name}.{hashlib.sha256(etag.encode()).hexdigest()[:12]}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("ab") as file:
        label = f"{Path(repository).name} {target.name}"
        http_get(url, file, resume_size=file.tell(), expected_size=remote.size, displayed_filename=label)
    if re.fullmatch(r"[0-9a-f]{64}", etag):  # the hub's tag for a large file is its SHA-256
        with partial.open("rb") as written:
            if hashlib.file_digest(written, "sha256").hexdigest() != etag:
                partial.unlink()
                raise HelmError(f"The download of {repository} arrived damaged; {_AGAIN}.")
    partial.rename(target)


@contextmanager
def _reaching(repository: str) -> Iterator[None]:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # its retry warnings would bury our one sentence
    host = httpx2.URL(constants.ENDPOINT).host
    try:
        yield
    except HFValidationError as error:
        raise HelmError(f"{repository} is neither a folder nor the name of a Hugging Face repository.") from error
    except OfflineModeIsEnabled as error:
        raise HelmError(f"Helm cannot download {repository} while HF_HUB_OFFLINE is set.") from error
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            raise HelmError(f"{host} does not offer {repository} (HTTP {status}).") from error
        raise HelmError(f"The download of {repository} broke off (HTTP {status} from {host}); {_AGAIN}.") from error
    except (httpx2.HTTPError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, which the cache reports
            raise
        raise HelmError(
            f"The download of {repository} from {host} broke off; check the connection and {_AGAIN}."
        ) from error
