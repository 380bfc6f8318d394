import json
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reporting.results.schema import Clip, Results, Timing, VariantResult
from reporting.results.store import json_schema, load_results, save_results
from reporting.system.errors import BadInput

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "synthetic-results-v1.json"
SCHEMA = Path(__file__).parents[2] / "docs" / "results.schema.json"

seconds, counts = st.floats(1e-9, 1e6), st.integers(1, 10**9)
timings = st.builds(
    Timing,
    **dict.fromkeys(("process", "round", "frames", "tokens"), counts),
    **dict.fromkeys(("started_s", "preprocess_s", "encoder_s"), seconds),
    decode_s=st.none() | seconds,
)
variants = st.builds(
    VariantResult,
    wer=st.none() | seconds,
    timings=st.lists(timings, max_size=3),
    transcripts=st.dictionaries(st.text(), st.text(), max_size=3),
)
runs = st.builds(
    Results,
    params=st.dictionaries(st.text(max_size=3), st.text() | st.integers() | st.none(), max_size=3),
    clips=st.lists(st.builds(Clip, samples=counts, reference=st.none() | st.text()), max_size=3),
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
    remedy = "Write json.dumps(reporting.results.store.json_schema(), indent=1) to docs/results.schema.json"
    assert json.loads(SCHEMA.read_bytes()) == json_schema(), remedy


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"schema_version": 99}', "newer.*Upgrade"), ("{", "not valid JSON"), ('{"schema_version": 1}', "damaged at")],
)
def test_unreadable_results_name_the_cause(tmp_path, content, message):
    (tmp_path / "results.json").write_text(content)
    with pytest.raises(BadInput, match=message):
        load_results(tmp_path)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("variants.1.timings.4.encoder_s", float("nan")),
        ("variants.1.timings.4.decode_s", float("inf")),
        ("variants.0.timings.0.preprocess_s", -0.5),
        ("variants.1.processes.0.peak_memory_bytes", -1),
        ("variants.1.size_bytes", 0),
        ("variants.1.wer", float("nan")),
        ("clips.0.samples", 0),
        ("params.gate.latency", -1),
    ],
)
def test_an_impossible_number_is_refused_with_its_place(tmp_path, place, value):
    stored = holder = json.loads(VERSION_1.read_bytes())
    *steps, last = place.split(".")
    for step in steps:
        holder = holder[int(step) if step.isdecimal() else step]
    holder[last] = value
    (tmp_path / "results.json").write_text(json.dumps(stored))
    with pytest.raises(BadInput, match=f"damaged at {place}:"):
        load_results(tmp_path)
