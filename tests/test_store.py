import json
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reporting.errors import BadInput
from reporting.results import Clip, Results, Timing, VariantResult
from reporting.store import json_schema, load_results, save_results

VERSION_1 = Path(__file__).parent / "fixtures" / "synthetic-results-v1.json"
SCHEMA = Path(__file__).parents[1] / "docs" / "results.schema.json"

seconds = st.floats(0, 1e6)
timings = st.builds(Timing, started_s=seconds, preprocess_s=seconds, encoder_s=seconds, decode_s=st.none() | seconds)
variants = st.builds(
    VariantResult,
    wer=st.none() | seconds,
    timings=st.lists(timings, max_size=3),
    transcripts=st.dictionaries(st.text(), st.text(), max_size=3),
)
runs = st.builds(
    Results,
    params=st.dictionaries(st.text(), st.text() | st.integers() | st.none(), max_size=3),
    clips=st.lists(st.builds(Clip, reference=st.none() | st.text()), max_size=3),
    variants=st.lists(variants, max_size=3),
)


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@settings(derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck))
@given(results=runs)
def test_results_survive_a_round_trip(tmp_path, results):
    save_results(results, tmp_path / "results.json")
    assert load_results(tmp_path) == results


def test_version_1_loads_whole_and_fits_the_schema():
    stored = json.loads(VERSION_1.read_bytes())
    assert holds(asdict(load_results(VERSION_1)), stored)
    jsonschema.validate(stored, json.loads(SCHEMA.read_bytes()))


def test_the_published_schema_is_current():
    remedy = "Write json.dumps(reporting.store.json_schema(), indent=1) to docs/results.schema.json"
    assert json.loads(SCHEMA.read_bytes()) == json_schema(), remedy


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"schema_version": 99}', "newer.*Upgrade"), ("{", "not valid JSON"), ('{"schema_version": 1}', "damaged at")],
)
def test_unreadable_results_name_the_cause(tmp_path, content, message):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(BadInput, match=message):
        load_results(tmp_path)
