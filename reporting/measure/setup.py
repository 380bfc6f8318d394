"""The device stage."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.measure.assignment import assign_devices
from reporting.measure.from_params import outline_plan
from reporting.params import Params
from reporting.results import Results


def set_up_devices(params: Params, results: Results) -> None:
    """Raises MissingRequirement, with the evidence in `results`, unless the variants concerned are optional."""
    results.machines.clear()
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        assign_devices(results, outline_plan(params, results), Path(scratch), check_runtimes=True)
