from types import SimpleNamespace

import pytest

from reporting.commands.diagnosis import diagnose as module
from reporting.commands.diagnosis.diagnose import diagnose_regression
from reporting.config.run import Params
from reporting.results.schema import Diagnosis
from reporting.system.errors import ReportError
from reporting.system.progress import silent
from tests.synthetic import corrupt, make_results


@pytest.fixture
def gated():
    results = make_results({"torch-fp32": 1.6, "xnnpack-fp32-base": 0.6, "xnnpack-fp32-head": 0.6})
    results.variants[2].options["base"] = "xnnpack-fp32-base"
    return Params(variants=[variant.options for variant in results.variants]), results


@pytest.mark.parametrize(("wrong", "diagnosed"), [([], False), ([2], True), ([1, 2], False)])
def test_only_words_that_the_change_broke_are_diagnosed(gated, monkeypatch, wrong, diagnosed):
    params, results = gated
    stages = [SimpleNamespace(name="layer 1", departure=0.4), SimpleNamespace(name="layer 2", departure=float("nan"))]
    monkeypatch.setattr(module, "find_departures", lambda *_: SimpleNamespace(departures=stages))
    for index in wrong:
        corrupt(results.variants[index], 0.9)
    diagnose_regression(params, results, silent)
    shortest = min(results.clips, key=lambda clip: clip.samples).id
    expected = Diagnosis(clip=shortest, departures={"layer 1": 0.4, "layer 2": None}) if diagnosed else None
    assert [variant.diagnosis for variant in results.variants] == [None, None, expected]


def test_a_diagnosis_that_fails_leaves_a_warning_and_the_measurements(gated, monkeypatch):
    def refuse(*_):
        raise ReportError("Not enough disk space")

    params, results = gated
    monkeypatch.setattr(module, "find_departures", refuse)
    corrupt(results.variants[2], 0.9)
    diagnose_regression(params, results, silent)
    assert results.variants[2].warnings == ["Its layers could not be compared with PyTorch. Not enough disk space."]
