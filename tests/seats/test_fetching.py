"""Fetching into an empty cache from a loopback hub. Each run is a new process, as the hub's address is read once."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from helm.errors import HelmError
from helm.home.settings import Models
from helm.seats.cache import cache_folder, cached
from helm.seats.catalogue import chat_model_path, fetch_models
from helm.seats.chat_files import CHAT_MODELS, fetch_chat_model
from helm.seats.encoder_files import ENTAILMENT, RERANKER, encoder_folder, fetch_encoder

LARGE, MEDIUM, SMALL = CHAT_MODELS
CHUNK = 10 << 20  # huggingface_hub writes a download in pieces of this size
WEIGHTS = random.Random(0).randbytes(CHUNK + 4096)

CLI = "from helm.interfaces.cli.models import app; app()"
START = """
import sys
from helm.home.settings import Models
from helm.seats.catalogue import chat_model_path, fetch_models
fetch_models(Models(), print)
assert not {"huggingface_hub", "llama_cpp", "numpy", "onnxruntime"} & set(sys.modules)
"""


class Hub(HTTPServer):
    """Offers the large model's file and refuses everything else."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.body = WEIGHTS
        self.breaks = False
        self.requests: list[str] = []
        self.offsets: list[int] = []


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self.server.requests.append(f"{self.path}\n{self.headers}")
        self.answer(200 if self.path.endswith(".gguf") else 403, len(WEIGHTS))

    def do_GET(self) -> None:
        self.server.requests.append(f"{self.path}\n{self.headers}")
        offset = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.offsets.append(offset)
        if self.server.breaks and offset:
            self.answer(503, 0)
            return
        self.answer(206 if offset else 200, len(WEIGHTS) - offset)
        self.wfile.write(self.server.body[offset : CHUNK + 1 if self.server.breaks else None])

    def answer(self, status: int, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("ETag", f'"{hashlib.sha256(WEIGHTS).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        """Keep the test's output clear."""


@pytest.fixture
def hub(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Hub]:
    """A new home, and a new cache that has the encoders and the small chat model."""
    fetch_chat_model(CHAT_MODELS[SMALL])
    shared = [
        fetch_encoder(Models().embedder, "embedder"),
        fetch_encoder(RERANKER, "reranker"),
        fetch_encoder(ENTAILMENT, "entailment"),
        CHAT_MODELS[SMALL].path.parent,
    ]
    with Hub() as server:
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HELM_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        cache_folder().mkdir(parents=True)
        for folder in shared:
            (cache_folder() / folder.name).symlink_to(folder)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=120)


def set_chat(name: str) -> None:
    home = Path(os.environ["HELM_HOME"])
    home.mkdir()
    (home / "helm.toml").write_text(f'[models]\nchat = "{name}"\n')


def test_a_broken_download_is_one_sentence_and_resumes(hub: Hub, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    set_chat(LARGE)
    hub.breaks = True
    broken = run(CLI, "fetch")
    assert broken.returncode == 1
    assert "broke off (HTTP 503 from 127.0.0.1); run the same command again to resume." in broken.stderr
    assert "Traceback" not in broken.stderr
    with pytest.raises(HelmError, match="run `helm models fetch`"):
        chat_model_path(LARGE)

    hub.breaks = False
    hub.offsets.clear()
    assert run(CLI, "fetch").returncode == 0
    assert hub.offsets == [CHUNK]
    assert chat_model_path(LARGE).read_bytes() == WEIGHTS
    assert not list(cache_folder().glob(".*/downloads"))
    assert not [request for request in hub.requests if "hf_made_up" in request or "torch/" in request]


def test_a_damaged_download_is_not_kept(hub: Hub) -> None:
    set_chat(LARGE)
    hub.body = WEIGHTS[::-1]
    assert "arrived damaged" in run(CLI, "fetch").stderr
    hub.body = WEIGHTS
    assert run(CLI, "fetch").returncode == 0
    assert chat_model_path(LARGE).read_bytes() == WEIGHTS


def test_the_next_model_is_taken_and_later_starts_need_no_network(hub: Hub) -> None:
    no_gpu = "from helm.seats import hardware; hardware.has_gpu = lambda: False\n"
    fetched = run(no_gpu + CLI, "fetch", "--json")
    assert f"Using {SMALL}, since {MEDIUM} could not be fetched" in fetched.stderr
    assert [entry["name"] for entry in json.loads(fetched.stdout) if entry["chosen"]] == [
        SMALL,
        Models().embedder,
        RERANKER,
        ENTAILMENT,
    ]

    hub.requests.clear()
    use = """
from helm.seats.encoders import Embedder, Reranker
from helm.seats.local import LocalModel
Embedder(Models().embedder), Reranker()
print(LocalModel(chat_model_path("auto")).name)
assert not {"huggingface_hub", "torch", "gguf"} & set(sys.modules)
"""
    started = run(START + use)
    assert (started.stdout, started.stderr, hub.requests) == (f"{SMALL}\n", "", [])

    run(no_gpu + CLI, "fetch")
    assert MEDIUM in hub.requests[0]


def test_a_gpu_gets_the_large_model(hub: Hub) -> None:
    gpu = "from helm.seats import hardware; hardware.has_gpu = lambda: True; hardware.memory_gigabytes = lambda: 16\n"
    assert "since there is a GPU" in run(gpu + CLI, "fetch").stdout
    assert chat_model_path("auto").read_bytes() == WEIGHTS


def test_helm_cannot_start_without_its_embedder(hub: Hub) -> None:
    encoder_folder(Models().embedder).unlink()
    assert run(START).stderr.endswith(f"HelmError: 127.0.0.1 does not offer {Models().embedder} (HTTP 403).\n")
    assert not cached(Models().embedder).exists()


def test_a_chat_setting_that_names_nothing_is_said_and_not_raised(hub: Hub) -> None:
    said: list[str] = []
    fetch_models(Models(chat="smollm"), said.append)
    assert len(said) == 1
    assert said[0].startswith('`models.chat` in helm.toml is "smollm"')
    assert hub.requests == []


def test_the_chat_setting_can_be_a_file(hub: Hub, tmp_path: Path) -> None:
    (tmp_path / "mine.gguf").touch()
    assert chat_model_path("~/mine.gguf") == chat_model_path(str(tmp_path / "mine.gguf")) == tmp_path / "mine.gguf"
