"""Convert a SmolLM2 model (llama architecture, bfloat16 safetensors) to a quantised GGUF file. Runs as a child process.

Usage: python -m helm.seats.convert_gguf SOURCE_FOLDER TARGET_FILE QUANTISATION
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray


def convert(source: Path, target: Path, quantisation: Quantisation) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(target.stem)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation.name}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _add_shape(writer, config)
    _add_tokenizer(writer, source)
    _add_weights(writer, source, config, quantisation)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    config = json.loads((source / "tokenizer_config.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[config["bos_token"]])
    writer.add_eos_token_id(ids[config["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(config["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], quantisation: Quantisation) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with SafetensorsLocal(source / "model.safetensors") as tensors:
        for original, tensor in tensors.items():
            name = names.get_name(original, try_suffixes=[".weight"])
            if name is None or tensor.dtype != "BF16":
                raise ValueError(f"{original} is not a bfloat16 tensor of the llama architecture")
            weights = gguf.dequantize(tensor.mmap_bytes(), Quantisation.BF16).reshape(tensor.shape)
            if count := heads.get(original.split(".")[-2]):
                weights = _interleave_rotary_halves(weights, count)
            if weights.ndim == 1:
                writer.add_tensor(name, weights)
            else:
                # The token table is also the output layer, where rounding costs the most.
                kind = Quantisation.Q8_0 if name == "token_embd.weight" else quantisation
                writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def _interleave_rotary_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """transformers rotates the two halves of a head against each other; llama.cpp rotates neighbouring rows."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), Quantisation[sys.argv[3]])
