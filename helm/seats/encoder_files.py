"""Getting an encoder into the cache, as an int8 ONNX graph and its tokenizer."""

from pathlib import Path
from typing import Literal

from helm.errors import HelmError
from helm.seats.cache import cached, convert_in_child, make_once

ADAPTER = "adapter"  # the name of that input of a graph
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILMENT = "cross-encoder/nli-deberta-v3-base"

EncoderKind = Literal["embedder", "reranker", "entailment"]

# A shipped graph does not say how to pool its tokens, so it is used only where that is known to be their mean.
_SHIPPED_GRAPHS = {"Xenova/all-MiniLM-L6-v2": "onnx/model_quantized.onnx"}


def encoder_folder(name: str) -> Path:
    """Where an encoder is, or will be once it is fetched."""
    return cached(_source(name))


def fetch_encoder(name: str, kind: EncoderKind) -> Path:
    source = _source(name)

    def make(downloads: Path, draft: Path) -> None:
        if Path(source).is_absolute():
            if not Path(source).is_dir():
                raise HelmError(f"There is no folder {source}; correct `models.embedder` in helm.toml.")
            convert_in_child(name, "export_onnx", kind, source, draft)
            return
        from helm.seats import hub

        if graph := _SHIPPED_GRAPHS.get(source):
            hub.download(source, [TOKENIZER, graph], downloads)
            (downloads / TOKENIZER).rename(draft / TOKENIZER)
            (downloads / graph).rename(draft / GRAPH)
        else:
            hub.download(source, _needed(source, hub.list_files(source)), downloads)
            convert_in_child(name, "export_onnx", kind, downloads, draft)

    return make_once(source, make)


def _source(name: str) -> str:
    """A folder is spelt as a path, so that a name means the same in every working directory."""
    return str(Path(name).expanduser().resolve()) if name.startswith(("/", "~", ".")) else name


def _needed(repository: str, files: list[str]) -> list[str]:
    files = [file for file in files if not file.startswith(("onnx/", "openvino/"))]
    weights = [file for file in files if file.endswith(".safetensors")]
    weights = weights or [file for file in files if file.endswith("pytorch_model.bin")]
    if not weights:
        raise HelmError(f"{repository} has no sentence-transformers weights; name the model that it was made from.")
    return [file for file in files if file.endswith((".json", ".txt", ".model"))] + weights
