"""Writes helm/memory/entities/lexicon.txt: which English words are ordinary, and what the well-known names are.

Both come from dslim/bert-base-NER (MIT; its vocabulary is BERT's, Apache-2.0). The tagger is too slow to run on every
message, so it is asked once about each capitalised word that it knows.
"""

from collections import defaultdict
from pathlib import Path

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

TAGGER = "dslim/bert-base-NER"
LEXICON = Path(__file__).parent.parent / "helm/memory/entities/lexicon.txt"
CLASSES = {"PER": "person", "ORG": "organisation", "LOC": "place", "MISC": "adjective"}
SURE = 0.8


def main() -> None:
    torch.set_num_threads(1)
    tokenizer, model = AutoTokenizer.from_pretrained(TAGGER), AutoModelForTokenClassification.from_pretrained(TAGGER)
    words = sorted(word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha() and len(word) > 1)
    classes = defaultdict(list, ordinary=[word for word in words if word.islower()])
    names = [word for word in words if word.istitle() and len(word) > 2]
    for start in range(0, len(names), 256):
        batch = names[start : start + 256]
        with torch.inference_mode():
            logits = model(**tokenizer([f"with {name} ." for name in batch], return_tensors="pt")).logits
        for name, chances in zip(batch, logits[:, 2].softmax(-1), strict=True):
            label = model.config.id2label[int(chances.argmax())][2:]
            if label and chances.max() > SURE:
                classes[CLASSES[label]].append(name.lower())
    LEXICON.write_text("".join(f"{name} {' '.join(members)}\n" for name, members in sorted(classes.items())))


if __name__ == "__main__":
    main()
