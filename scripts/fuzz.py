"""Put damaged transcripts through the import, or damaged requests to every route, in a temporary home.

    python scripts/fuzz.py transcripts [FOLDER] [--rounds 100] [--seed 0]
    python scripts/fuzz.py routes [--rounds 100] [--seed 0]

A round is one case for each sample or route, and a seed makes the same changes again. Exits 1 if anything is found.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from fuzzing.samples import SAMPLES
from fuzzing.transcripts import fuzz_transcripts, samples_in


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("transcripts", "routes"))
    parser.add_argument("folder", nargs="?", type=Path, help="its small transcripts replace the built-in samples")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.part == "routes":
            from fuzzing.routes import fuzz_routes

            findings = fuzz_routes(options.rounds, options.seed, Path(scratch))
        elif samples := samples_in(options.folder) if options.folder else SAMPLES:
            findings = fuzz_transcripts(samples, options.rounds, options.seed, Path(scratch))
        else:
            parser.error(f"There is no small transcript in {options.folder}.")
    for subject, outcomes in findings.outcomes.items():
        print(f"{subject}: {', '.join(f'{outcome} ({count})' for outcome, count in outcomes.most_common())}")
    for kind, cases in sorted(findings.by_kind.items()):
        print(f"{len(cases)} of: {kind}", *dict.fromkeys(cases[:3]), sep="\n    ")
    found = sum(map(len, findings.by_kind.values()))
    print(f"{findings.cases:,} cases, {found:,} findings of {len(findings.by_kind)} kinds")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
