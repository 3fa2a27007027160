"""PyTorch recipes for the built-in networks, and their export to a pack."""

import os

# ONNX Runtime, which does the quantising, reports usage unless this is set before it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
