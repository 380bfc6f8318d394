import os
import sys

import pytest

from reporting.commands.freshness import device_key, measurement_key
from reporting.commands.request import new_results
from reporting.config.load import load_params
from reporting.results.schema import Clip, Export


def keys(overrides=(), audio="a", program="a"):
    params = load_params("smoke", overrides)
    results = new_results(params)
    results.clips = [Clip(id="clip", path="clip.wav", sha256=audio, samples=16_000)]
    results.variants[-1].export = Export(key="key", sha256=program, size_bytes=1)
    return device_key(params), measurement_key(params, results)


@pytest.mark.parametrize("change", ["title=New", "accuracy.max_wer=0.1", "gate.latency=0.2"])
def test_judging_differently_repeats_nothing(change):
    assert keys([change]) == keys()


@pytest.mark.parametrize("change", [{"overrides": ["repeats=7"]}, {"audio": "edited"}, {"program": "re-exported"}])
def test_other_inputs_measure_again_on_the_same_device(change):
    assert keys(**change)[0] == keys()[0] and keys(**change)[1] != keys()[1]


def test_a_rebuilt_runtime_repeats_both(tmp_path):
    library = tmp_path / "backend.so"
    library.touch()
    before = keys({"runtime": {"library": library}})
    os.utime(library, (0, 0))
    assert not set(before) & set(keys({"runtime": {"library": library}}))


def test_a_runtime_copied_with_its_old_time_repeats_both(tmp_path):
    (library := tmp_path / "backend.so").write_text("first")
    os.utime(library, (0, 0))
    before = keys({"runtime": {"library": library}})
    library.write_text("the second")
    os.utime(library, (0, 0))
    assert not set(before) & set(keys({"runtime": {"library": library}}))


def test_an_upgraded_library_repeats_both(tmp_path, monkeypatch):
    before = keys()
    (upgraded := tmp_path / "executorch-9.0.dist-info").mkdir()
    (upgraded / "METADATA").write_text("Name: executorch\nVersion: 9.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert not set(before) & set(keys())


def test_a_rebuild_inside_another_interpreter_repeats_both(tmp_path):
    (built := tmp_path / "executorch/extension/pybindings/_portable_lib.so").parent.mkdir(parents=True)
    built.write_text("first")
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path} exec {sys.executable} -S "$@"\n')
    python.chmod(0o755)
    before = keys({"runtime": {"python": python}})
    assert keys({"runtime": {"python": python}}) == before
    built.write_text("the second")
    assert not set(before) & set(keys({"runtime": {"python": python}}))


def test_other_usable_cores_repeat_both(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    before = keys()
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    assert not set(before) & set(keys())
