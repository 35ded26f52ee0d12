"""Fits an adapter and a linear head on the frozen entailment model. It takes about twenty minutes on a CPU that has bfloat16."""

import random

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from helm.seats.adapters import Adapted
from helm.seats.encoder_files import ENTAILMENT

BATCH = 16


def fit_adapter(batch_of, loss_of, examples, outputs, path, epochs=2, rate=1.5e-3, further=False):
    """`batch_of(examples)` gives the tokenizer's tensors; `loss_of(examples, tokens, scores)` gets a row for each token."""
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(ENTAILMENT)
    chance, adapted = random.Random(0), Adapted(model).eval().requires_grad_(False).to(torch.bfloat16)
    adapter = torch.nn.Parameter(torch.zeros(adapted.shape))
    torch.nn.init.normal_(adapter.data[:, 0], std=0.02)
    head = torch.nn.Parameter(torch.zeros(adapted.shape[2], outputs))
    if further:
        with np.load(path) as saved:
            start = [torch.tensor(saved[name]).float() for name in ("adapter", "head")]
        adapter.data, head.data = (weights.clone() for weights in start)
    optimiser, steps = torch.optim.AdamW([adapter, head], rate), epochs * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 40, 1 - step / steps))
    for epoch in range(epochs):
        alike = sorted(examples, key=lambda example: example.size + chance.gauss(0, 15))  # so that little is padding
        batches, losses = [alike[start : start + BATCH] for start in range(0, len(alike), BATCH)], []
        for batch in chance.sample(batches, len(batches)):
            tokens = batch_of(batch)
            _, states = adapted(tokens["input_ids"], tokens["attention_mask"], adapter.bfloat16())
            loss = loss_of(batch, tokens, states.float() @ head)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_([adapter, head], 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}", flush=True)
    if further:  # halfway between the two is steadier than either
        adapter.data, head.data = (adapter.data + start[0]) / 2, (head.data + start[1]) / 2
    np.savez_compressed(path, adapter=adapter.detach().half().numpy(), head=head.detach().numpy())
