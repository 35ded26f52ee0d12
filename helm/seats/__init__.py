"""The models: fetching, converting and running them."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it loads. Here, it precedes every import of it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# OpenMP reads this as it loads. By default a thread spins for milliseconds at each of a token's hundreds of barriers,
# so when another program takes its partner's core, a token takes seconds.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
