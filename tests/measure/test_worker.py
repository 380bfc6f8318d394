import os

import psutil
import pytest

from reporting.backends.devices.vulkan.drivers import software_manifests
from reporting.measure import session
from reporting.measure.stage import measure_variants
from reporting.parakeet.transcriber.joining import text_of
from reporting.system.errors import MissingRequirement

FAULTS = {
    "SIGSEGV": "killed by SIGSEGV",
    "SIGKILL": "ran out of memory",
    "allocation": "ran out of memory",
    "hang": "timed out",
}


def test_a_real_program_matches_the_eager_reference(measured):
    eager, program = measured.variants
    assert (eager.status, program.status) == ("ok", "ok")
    assert program.transcripts == eager.transcripts and all(program.transcripts.values())
    for variant in measured.variants:
        assert {clip: text_of(words) for clip, words in variant.words.items()} == variant.transcripts
        assert variant.outputs_checked and variant.processes[0].cold_start_s > variant.processes[0].load_s
    assert program.device.kind == "cpu" and program.runtime["threads"] == "1" and len(measured.machines) == 1
    assert program.processes[0].peak_memory_bytes > 10**7 and program.processes[0].load_s > 0
    assert sum(timing.phase == "warm" for timing in program.timings) == 2
    assert all(0 < timing.runtime_s <= timing.total_s for timing in program.timings)


def test_each_fault_costs_its_own_variant_alone(sketch, rehearse, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "hf_never_in_a_log")
    before = set(psutil.Process().children(recursive=True))
    found = rehearse(*sketch([*FAULTS, "unloadable", "crash at exit", "nan", "noisy", "../sound"], timeout=3))

    for name, cause in FAULTS.items():
        assert found[name].status == "failed" and cause in found[name].error
        assert "the driver's last words" in found[name].log_tail
    assert "loading the model. RuntimeError: Failed to load the program" in found["unloadable"].error
    for name in ("crash at exit", "noisy", "../sound"):
        assert (found[name].status, found[name].transcripts) == ("ok", {"1s": "word word"})
    assert any("At exit" in warning and "SIGABRT" in warning for warning in found["crash at exit"].warnings)
    assert found["nan"].non_finite_clips == ["1s"] and not found["../sound"].non_finite_clips

    logs = b"".join(log.read_bytes() for log in (tmp_path / "logs").iterdir())
    assert b"not" in logs and b"hf_never_in_a_log" not in logs and len(list((tmp_path / "logs").iterdir())) == 9
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_fault_while_profiling_costs_the_profile_alone(sketch, rehearse):
    variant = rehearse(*sketch(["a"], profile=True))["a"]
    assert variant.status == "ok" and variant.transcripts and any("no profile" in line for line in variant.warnings)


def test_random_weights_are_not_decoded(sketch, rehearse):
    variant = rehearse(*sketch(["a"], decode=False))["a"]
    assert not variant.transcripts and {(timing.decode_s, timing.tokens) for timing in variant.timings} == {(None, 0)}


def test_variants_that_do_not_fit_together_get_a_warning(sketch, rehearse, monkeypatch):
    monkeypatch.setattr(session, "available_memory", lambda: 1200 * 2**20)
    results, plan = sketch(["a", "b", "c"])
    assert {variant.status for variant in rehearse(results, plan).values()} == {"ok"}
    assert any("2 groups (a, b; c)" in warning for warning in results.warnings)


@pytest.mark.skipif(not software_manifests(), reason="no software Vulkan driver")
def test_a_worker_that_never_touched_the_driver_does_not_pass_as_vulkan(sketch, rehearse):
    results, plan = sketch(["needed", "optional"], backend="vulkan", device="software")
    results.variants[1].options = {"optional": True}
    with pytest.raises(MissingRequirement, match=r"^needed: .*had not mapped"):
        rehearse(results, plan)
    assert [(variant.status, variant.device) for variant in results.variants] == [("skipped", None)] * 2


@pytest.mark.slow
@pytest.mark.skipif(
    not any(os.environ.get(f"PARAKEET_REPORT_VULKAN_{key}") for key in ("PYTHON", "LIBRARY")),
    reason="no Vulkan runtime",
)
def test_a_vulkan_program_proves_its_driver(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("ETVK_DEVICE_INDEX", "5")
    params, results = exported(["vulkan-8da4w-forcefp16"], device="software")
    measure_variants(params, results, lambda line: None, tmp_path)
    (variant,) = results.variants
    assert (variant.status, variant.device.kind) == ("ok", "software") and all(variant.transcripts.values())
    assert "mapped" in variant.device.evidence[0] and "one driver pinned" in variant.device.evidence[1]
