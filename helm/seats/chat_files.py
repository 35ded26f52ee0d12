"""The short list of chat models, and getting one into the cache as a GGUF file."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from helm.seats.cache import cached, convert_in_child, make_once

_SAFETENSORS = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


class ChatModel(Struct, frozen=True):
    name: str
    repository: str
    quantisation: str
    ships_gguf: bool = False
    wants_gpu: bool = False

    @property
    def path(self) -> Path:
        return cached(self.repository) / f"{self.name}.gguf"


# Best first. None of them thinks aloud before it answers, and all are under Apache-2.0.
CHAT_MODELS = {
    model.name: model
    for model in (
        ChatModel(
            "Qwen3-4B-Instruct-2507", "unsloth/Qwen3-4B-Instruct-2507-GGUF", "Q4_K_M", ships_gguf=True, wants_gpu=True
        ),
        ChatModel("SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct", "Q4_0"),
        ChatModel("SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0"),
    )
}


def fetch_chat_model(model: ChatModel) -> None:
    def make(downloads: Path, draft: Path) -> None:
        from helm.seats import hub

        if model.ships_gguf:
            file = f"{model.name}-{model.quantisation}.gguf"
            hub.download(model.repository, [file], downloads)
            (downloads / file).rename(draft / model.path.name)
        else:
            hub.download(model.repository, _SAFETENSORS, downloads)
            convert_in_child(model.name, "convert_gguf", downloads, draft / model.path.name, model.quantisation)

    with suppress(OSError):  # an empty folder, left by deleting the file to save space, would pass for the model
        model.path.parent.rmdir()
    make_once(model.repository, make)
