"""Export a sentence-transformers model to int8 ONNX. Runs as a child process, because it imports torch.

Usage: python -m helm.seats.export_onnx KIND SOURCE_FOLDER TARGET_FOLDER
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from helm.seats.adapters import Adapted
from helm.seats.encoder_files import ADAPTER, GRAPH, TOKENIZER

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_OUTLIERS = 128  # of 3,072 inputs
_SAMPLE = [
    ("My sister Ana moved to Leeds in 2019, and she's a nurse at St James's.", "Where does my sister live?"),
    ("the rent is £950 now, not 900. landlord rang", "how much is the rent"),
    ("We decided never to deploy on Fridays, because `make release` failed twice!", "Did we decide on Postgres?"),
    ("I have no children.", "Took my two boys (aged 7 and 9) swimming last Saturday; call 555-0100."),
]


class _OneOutput(torch.nn.Module):
    """A model with tensors for arguments and one tensor for a result, as an ONNX graph has."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: torch.Tensor) -> Any:
        features = dict(zip(_INPUTS, tensors, strict=False))
        if isinstance(self.model, SentenceTransformer):
            return self.model(features)["sentence_embedding"]
        return self.model(**features).logits


def export(kind: str, source: str, target: Path) -> None:
    # Eager attention traces to plain matrix products, without the guards that slow the fused kind's graph.
    options: dict[str, Any] = {"attn_implementation": "eager", "dtype": torch.float32}
    model: torch.nn.Module
    if kind == "embedder":
        model = SentenceTransformer(source, device="cpu", model_kwargs=options)
        tokenizer = model.tokenizer
    else:
        model = AutoModelForSequenceClassification.from_pretrained(source, **options)
        tokenizer = AutoTokenizer.from_pretrained(source)
    # Unequal lengths, or the trace would leave the attention mask out.
    example = tokenizer(["A short one.", "And one that is longer than the first."], padding=True, return_tensors="pt")
    wide = kind == "entailment"
    inputs = {name: example[name] for name in (_INPUTS[:2] if wide else _INPUTS) if name in example}
    axes = {name: {0: "texts", 1: "tokens"} for name in inputs} | {"output": {0: "texts"}}
    if wide:
        with torch.no_grad():
            _set_outliers_apart(model.eval(), dict(tokenizer(_SAMPLE, padding=True, return_tensors="pt")))
    model = Adapted(model) if wide else _OneOutput(model)
    if isinstance(model, Adapted):
        inputs[ADAPTER], axes["states"] = torch.zeros(model.shape), {0: "texts", 1: "tokens"}
    with tempfile.TemporaryDirectory(dir=target) as scratch, torch.no_grad():
        exact = Path(scratch) / GRAPH
        torch.onnx.export(
            model.eval(),
            tuple(inputs.values()),
            exact,
            input_names=list(inputs),
            output_names=["output", "states"] if wide else ["output"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        # Seven-bit weights cannot overflow the 16-bit sums of x86 processors that lack VNNI.
        quantize_dynamic(
            exact,
            target / GRAPH,
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=[node.name for node in onnx.load(exact).graph.node if "/exact/" in node.name],
        )
    tokenizer.backend_tokenizer.save(str(target / TOKENIZER))


def _set_outliers_apart(model: torch.nn.Module, sample: dict[str, torch.Tensor]) -> None:
    """The second feed-forward product sees a few huge inputs. Scaled to those, eight bits would erase all the others."""
    products = {
        name: module for name, module in model.named_modules() if re.search(r"layer\.\d+\.output\.dense$", name)
    }
    peaks: dict[torch.nn.Module, torch.Tensor] = {}
    hooks = [
        product.register_forward_pre_hook(lambda module, inputs: peaks.update({module: inputs[0].abs().amax((0, 1))}))
        for product in products.values()
    ]
    model(**sample)
    for hook, (name, product) in zip(hooks, products.items(), strict=True):
        hook.remove()
        model.set_submodule(name, _Split(product, peaks[product].topk(_OUTLIERS).indices))


class _Split(torch.nn.Module):
    def __init__(self, product: Any, outliers: torch.Tensor) -> None:
        super().__init__()
        self.rest, self.outliers, self.weight = product, outliers, product.weight
        self.others = torch.ones(product.in_features).index_fill(0, outliers, 0)
        self.exact = torch.nn.Linear(len(outliers), product.out_features, bias=False)
        self.exact.weight.data = product.weight.data[:, outliers]

    def forward(self, inputs: torch.Tensor) -> Any:
        return self.rest(inputs * self.others) + self.exact(inputs.index_select(-1, self.outliers))


if __name__ == "__main__":
    export(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
