"""Results as pandas DataFrames."""

import pandas as pd

from reporting.analysis.two_runs import Comparison
from reporting.present.formats.records import comparison_records, timing_records, variant_records
from reporting.results.schema import Results


def results_frame(results: Results) -> pd.DataFrame:
    """A row per variant, with the columns of results.csv."""
    return pd.DataFrame(variant_records(results))


def timings_frame(results: Results) -> pd.DataFrame:
    """A row per inference, of every phase."""
    return pd.DataFrame(timing_records(results))


def comparison_frame(comparison: Comparison) -> pd.DataFrame:
    """A row per variant and measure. Times are in seconds and sizes in bytes."""
    return pd.DataFrame(comparison_records(comparison))
