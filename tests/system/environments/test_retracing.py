from unittest.mock import Mock

from reporting.commands.request import new_results
from reporting.config import interpreters
from reporting.config.load import load_params
from reporting.measure import session, stage
from reporting.measure.runner import Trace
from reporting.measure.stage import outline_plan
from reporting.results.schema import Clip
from reporting.system.progress import silent


def retraced(monkeypatch, tmp_path):
    monkeypatch.setattr(interpreters, "own_version", lambda package: "1.4.1")
    params = load_params(None, {"variants": ["torch-fp32", "xnnpack-fp32"], "profile": True})
    results = new_results(params)
    results.clips, results.timed_clips = [Clip(id="a", path="a.wav", sha256="0", samples=1600)], ["a"]
    results.variants[1].runtime = {"executorch": "1.4.1"}
    plan = outline_plan(params, results)
    plan.audio = {"0": "a.f32"}
    traces = {job.name: Trace(ceilings={"fp32": 1.0}, notes=["No tracer."]) for job in plan.jobs}
    stage.retrace(params, results, plan, traces, tmp_path, silent)
    assert traces["torch-fp32"] == Trace(ceilings={"fp32": 1.0}, notes=["No tracer."])
    return traces["xnnpack-fp32"]


def test_a_trace_from_another_runtime_says_so(published, monkeypatch, tmp_path):
    opener = Mock()
    opener.return_value.trace.return_value = Trace(etdump="dump", ceilings={"fp32": 2.0})
    monkeypatch.setattr(session, "open_runner", opener)
    label = "Traced on ExecuTorch 1.6.0, not on the runtime that was timed: ExecuTorch 1.4.1 has no event tracer."
    assert retraced(monkeypatch, tmp_path) == Trace(etdump="dump", ceilings={"fp32": 1.0}, notes=[label])
    assert "executorch-1.6.0-runtime" in opener.call_args.args[0].runtime.python


def test_offline_only_the_operator_times_are_lost(wheels, monkeypatch, tmp_path):
    trace = retraced(monkeypatch, tmp_path)
    assert trace.etdump is None and trace.ceilings
    assert "pip download" in trace.notes[0]
