"""The classes of a run's parameters. `reporting.config` defines and loads them."""

from reporting.config.choices import ALL_PARTS, PRECISIONS, UPSTREAM_PARTS, Backend, Part, Precision
from reporting.config.limits import Accuracy, Gate
from reporting.config.run import Params
from reporting.config.variant import Runtime, Variant

__all__ = [
    "ALL_PARTS",
    "PRECISIONS",
    "UPSTREAM_PARTS",
    "Accuracy",
    "Backend",
    "Gate",
    "Params",
    "Part",
    "Precision",
    "Runtime",
    "Variant",
]
