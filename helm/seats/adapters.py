"""Teaching a published encoder a task of Helm's, with a megabyte of weights. It imports torch, so only children do.

An adapter adds a low-rank correction to three products in each layer. Its weights are inputs of the exported graph, so
one download serves every task, and zeros give the published model.
"""

import re
from functools import partial

import torch

RANK = 16

_ADAPTED = re.compile(r"layer\.\d+\.(?:attention\.self\.value(?:_proj)?|attention\.output\.dense|output\.dense)$")


class Adapted(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model
        places = [module for name, module in model.named_modules() if _ADAPTED.search(name)]
        for place, module in enumerate(places):
            module.register_forward_hook(partial(self._correct, place))
        self.shape = (len(places), 2, places[0].weight.size(0), RANK)
        self._adapter: list[torch.Tensor] = []

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, adapter: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The published head's logits, and the last layer's state at each token."""
        self._adapter = [adapter]  # in a list, or a parameter would be registered as this module's own
        read = self.model(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        return read.logits, read.hidden_states[-1]

    def _correct(self, place: int, _module: object, _inputs: object, output: torch.Tensor) -> torch.Tensor:
        down, up = self._adapter[0][place]
        return output.add(output @ down @ up.T)
