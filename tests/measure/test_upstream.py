import pytest

from reporting.backends.devices.vulkan.drivers import software_manifests
from reporting.measure.runners.upstream import parse_statistics
from reporting.measure.stage import measure_variants
from reporting.system.errors import MissingRequirement

OBSERVER = (
    'PyTorchObserver {"prompt_tokens":90,"generated_tokens":30,"model_load_start_ms":1000,"model_load_end_ms":1500,'
    '"inference_start_ms":2000,"prompt_eval_end_ms":2250,"inference_end_ms":2300}\n'
)


def test_the_binaries_give_the_workers_transcript(exported, binaries, measured, tmp_path):
    params, results = exported(["xnnpack-fp32"], runtime=binaries)
    measure_variants(params, results, lambda line: None, tmp_path)
    (variant,) = results.variants
    assert (variant.status, variant.transcripts) == ("ok", measured.variants[1].transcripts) and not variant.changes
    assert [timing.phase for timing in variant.timings][:3] == ["first", "warm", "corpus"]
    assert variant.timings[0].frames == measured.variants[1].timings[0].frames
    assert variant.processes[0].peak_memory_bytes > 10**7 and variant.processes[0].cold_start_s > 0
    assert not variant.outputs_checked and not variant.words


def test_the_runner_alone_gives_no_warm_timing(sketch, rehearse, binaries):
    variant = rehearse(*sketch(["a"], runtime={"runner": binaries["runner"]}))["a"]
    assert [timing.phase for timing in variant.timings] == ["first", "first", "first", "corpus"]
    assert "cold" in variant.runtime["runner"] and any("none is warm" in warning for warning in variant.warnings)
    assert variant.transcripts == {"1s": "word word"} and variant.processes[0].peak_memory_bytes > 10**6


def test_the_helpers_faults(sketch, rehearse, binaries):
    names = ["SIGSEGV", "hang", "unloadable", "crash at exit"]
    found = rehearse(*sketch(names, seconds=(5,), runtime={"helper": binaries["helper"]}, timeout=5))
    assert "parakeet_helper was killed by SIGSEGV" in found["SIGSEGV"].error and "timed out" in found["hang"].error
    assert "Failed to start Parakeet helper: Failed to load the program" in found["unloadable"].error
    assert found["crash at exit"].status == "ok" and "SIGABRT" in found["crash at exit"].warnings[-1]


@pytest.mark.parametrize(
    ("roles", "cause"),
    [(["runner"], "EXECUTORCH_ENABLE_LOGGING=ON"), (["runner", "helper"], "Failed to load the program")],
)
def test_a_silent_runners_cause_comes_from_the_helper_or_is_said_to_be_missing(
    roles, cause, sketch, rehearse, binaries
):
    variant = rehearse(*sketch(["unloadable"], runtime={role: binaries[role] for role in roles}))["unloadable"]
    assert "parakeet_runner exited with status 1" in variant.error and cause in variant.error


@pytest.mark.parametrize(
    ("body", "cause"), [("exit 1", "status 1, with no transcript"), ("echo Transcribed text: a", "no PyTorchObserver")]
)
def test_a_runner_that_breaks_the_contract(body, cause, sketch, rehearse, script):
    assert cause in rehearse(*sketch(["a"], runtime={"runner": str(script("runner", body))}))["a"].error


@pytest.mark.skipif(not software_manifests(), reason="no software Vulkan driver")
@pytest.mark.parametrize("role", ["runner", "helper"])
def test_the_device_is_proven_from_mapped_libraries(role, sketch, rehearse, binaries, monkeypatch):
    manifest = software_manifests()[0]
    monkeypatch.setenv("VK_DRIVER_FILES", str(manifest.path))
    settings = {"backend": "vulkan", "device": "software", "runtime": {role: binaries[role]}, "repeats": 1}
    with pytest.raises(MissingRequirement, match="had not mapped"):
        rehearse(*sketch(["a"], **settings))
    monkeypatch.setenv("STANDIN_DRIVER", manifest.library)
    assert "mapped /" in rehearse(*sketch(["a"], **settings))["a"].device.evidence[0]


def test_the_profile_line_refines_the_observer():
    call, load_s = parse_statistics(OBSERVER)
    assert (call.frames, call.tokens, call.encoder_s, call.decode_s, load_s) == (90, 30, 0.25, 0.05, 0.5)
    call, _ = parse_statistics(OBSERVER + "RUNTIME_PROFILE preprocessor_ms=10.0 encoder_ms=240.5 decode_loop_ms=49.5")
    assert (call.preprocess_s, call.encoder_s, call.decode_s) == (0.01, 0.2405, 0.0495)
