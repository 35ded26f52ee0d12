"""The models: fetching, converting and running them."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it loads. Here, it precedes every import of it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
