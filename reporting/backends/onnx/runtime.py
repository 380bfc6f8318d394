"""ONNX Runtime with its usage reports off, and the names that an export and its engine share."""

import os

# The published builds send usage data, unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as onnxruntime

CONSTANTS = "constants.json"
SATURATION_PROBE = "saturation.probe"
"""Beside an int8 export: a model that multiplies its input by a square matrix of the largest weight."""
PROVIDER = "CPUExecutionProvider"
