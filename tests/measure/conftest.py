import copy
import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import RuntimePaths
from reporting.config.load import load_params
from reporting.corpus.load import choose_timed, load_corpus
from reporting.export.stage import export_variants
from reporting.measure import cpu_load
from reporting.measure.plan import Plan
from reporting.measure.session import measure_plan
from reporting.measure.stage import measure_variants
from reporting.results.schema import Clip, Results, VariantResult

STANDINS = Path(__file__).parent / "standins"
ROOT = Path(__file__).parents[2]
ONCE = {"model": "tiny", "limit": 1, "repeats": 1, "processes": 1, "warmup": 0, "threads": 1}


def new_results(variants, params=None):
    return Results(title="", started="2026-01-01T00:00:00Z", tool_version="0", params=params or {}, variants=variants)


@pytest.fixture(scope="session")
def exported(cache):
    """Parameters and results as the export stage leaves them, with the tiny model."""

    def export(variants, **overrides):
        params = load_params(None, ONCE | {"variants": variants} | overrides)
        outcomes = [
            VariantResult(name=v.name, backend=v.backend, precision=v.precision, options=v.model_dump(mode="json"))
            for v in params.variants
        ]
        results = new_results(outcomes, params.model_dump(mode="json"))
        results.clips = load_corpus(params)
        results.timed_clips = choose_timed(results.clips, params.timed_clips)
        export_variants(params, results, lambda line: None)
        return params, results

    return export


@pytest.fixture(scope="session")
def _xnnpack(exported):
    return exported(["xnnpack-fp32"])


@pytest.fixture
def xnnpack(_xnnpack):
    return copy.deepcopy(_xnnpack)


@pytest.fixture(scope="session")
def measured(exported, tmp_path_factory):
    """The real worker's results, which the other runners are held against."""
    params, results = exported(["torch-fp32", "xnnpack-fp32"], repeats=2)
    measure_variants(params, results, lambda line: None, tmp_path_factory.mktemp("logs"))
    return results


@pytest.fixture
def script(tmp_path):
    def write(name, body):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def standin(script):
    """An executable for one of the stand-ins."""

    def write(name, file, *arguments, flags="-P"):
        command = shlex.join([sys.executable, flags, str(STANDINS / file), *arguments])
        return str(script(name, f'PYTHONPATH="$PYTHONPATH:{ROOT}" exec {command} "$@"'))

    return write


@pytest.fixture
def binaries(standin):
    return {role: standin(f"it's $a build/parakeet_{role}", "binaries.py", role) for role in ("helper", "runner")}


@pytest.fixture
def sketch(tmp_path):
    """Results and a plan with no export: clips of the given lengths, and programs that hold their own names."""

    def make(names, seconds=(1,), backend="xnnpack", runtime=None, **settings):
        tokenizer = tmp_path / "tokenizer.json"
        tokenizer.write_text(json.dumps({"model": {"vocab": {"▁word": 1}}, "added_tokens": []}))
        plan = Plan(tokenizer=str(tokenizer), **{"repeats": 2, "processes": 1} | settings)
        results = new_results([VariantResult(name=name, backend=backend, precision="fp32") for name in names])
        for number, name in enumerate(names):
            (program := tmp_path / f"{number}.pte").write_text(name)
            paths = RuntimePaths(**runtime or {})
            plan.jobs.append(Job(name=name, backend=backend, precision="fp32", program=str(program), runtime=paths))
        for length in seconds:
            clip = Clip(id=f"{length}s", path="", sha256=str(length), samples=length * 16_000)
            np.arange(clip.samples, dtype="<f4").tofile(tmp_path / clip.id)
            plan.audio[clip.sha256] = str(tmp_path / clip.id)
            results.clips.append(clip)
        results.timed_clips = [results.clips[0].id]
        return results, plan

    return make


@pytest.fixture
def rehearse(tmp_path, monkeypatch):
    """Measures a sketch in real processes, on the stand-in engine."""
    monkeypatch.setenv("PYTHONPATH", str(STANDINS))
    # The load on this machine's CPU is not under test, and takes time to read.
    monkeypatch.setattr(cpu_load, "SPELL_SECONDS", 1e-6)

    def measure(results, plan):
        measure_plan(results, plan, lambda line: None, tmp_path / "logs", tmp_path, check_runtimes=False)
        return {variant.name: variant for variant in results.variants}

    return measure
