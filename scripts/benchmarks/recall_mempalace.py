"""MemPalace's recall and import rate, through its sweeper and default search, with a palace for each conversation.

Run it with the Python of an environment of its own, which holds `mempalace==3.11.*`.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from recall_data import Haystack, groups, recall_at


def isolate(scratch: Path, model: Path) -> None:
    """A home of its own, no telemetry, and the model where Chroma would have downloaded it."""
    os.environ.pop("XDG_CONFIG_HOME", None)
    os.environ.update(HOME=str(scratch), ANONYMIZED_TELEMETRY="False", HF_HUB_OFFLINE="1")
    os.environ["MEMPALACE_EMBEDDING_MODEL"] = "minilm"
    folder = shutil.copytree(model, scratch / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx")
    for unread in ("config.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt"):
        (folder / unread).touch()


def transcript(haystack: Haystack, path: Path) -> Path:
    """As Claude Code writes one, which is what the sweeper reads."""
    with path.open("w") as file:
        for n, turn in enumerate(haystack.turns):
            message = {"role": turn.role, "content": f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text}
            record = {"type": turn.role, "uuid": str(n), "sessionId": turn.sitting, "timestamp": turn.at.isoformat()}
            print(json.dumps({**record, "message": message}), file=file)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/ and longmemeval/")
    parser.add_argument("model", type=Path, help="a folder with MiniLM's model.onnx and tokenizer.json")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, waits = Path(folder), []
        isolate(scratch, arguments.model)
        from mempalace.searcher import search_memories
        from mempalace.sweeper import sweep

        def search(haystack: Haystack, question: str) -> list[str]:
            start = time.perf_counter()
            hits = search_memories(question, str(scratch / haystack.name), n_results=10)["results"]
            waits.append(time.perf_counter() - start)
            return [haystack.turns[int(hit["drawer_id"].rpartition("_")[2])].id for hit in hits]

        for name, group in groups(arguments.data).items():
            start = time.perf_counter()
            swept = [sweep(str(transcript(h, scratch / f"{h.name}.jsonl")), str(scratch / h.name)) for h in group]
            rate = sum(result["drawers_added"] for result in swept) / (time.perf_counter() - start)
            waits.clear()
            score = recall_at(10, group, search)
            print(
                f"{name:12} recall@10 {score:.1f}  median {1000 * median(waits):.0f} ms  import {rate:.0f}/s",
                flush=True,
            )


if __name__ == "__main__":
    main()
