import json
import os

import pytest

from reporting.backends.devices.android import choose_phone
from reporting.measure.runners import hosts
from reporting.measure.stage import measure_variants
from reporting.system.errors import MissingRequirement

PROPERTIES = {"product.manufacturer": "Acme", "product.model": "One", "soc.model": "SM1", "build.version.release": "14"}


@pytest.fixture
def phone(tmp_path, standin, script, monkeypatch):
    """The stand-in phone's folder. Each look at its thermal status uses up a line of `heat`."""
    folder = tmp_path / "phone"
    script("phone/bin/getprop", "\n".join(f"echo '[ro.{key}]: [{value}]'" for key, value in PROPERTIES.items()))
    script("phone/bin/cmd", 'cat "$PHONE/vkjson"')
    script(
        "phone/bin/dumpsys",
        '[ "$1" = battery ] && echo "  temperature: 312" && exit\n'
        'echo "Thermal Status: $(head -n 1 "$PHONE/heat" | grep . || echo 0)"; sed -i 1d "$PHONE/heat"',
    )
    gpu = {"properties": {"deviceName": "Adreno 750", "deviceType": 1.0}, "features": {"shaderFloat16": 1}}
    gpu["properties"]["limits"] = {"maxImageDimension3D": 2048.0}
    for name, content in (("devices", "S1\tdevice"), ("heat", ""), ("vkjson", json.dumps({"devices": [gpu]}))):
        (folder / name).write_text(content)
    standin("tools/adb", "adb.py", flags="-IS")
    monkeypatch.setenv("PATH", f"{tmp_path / 'tools'}:{os.environ['PATH']}")
    monkeypatch.setenv("PHONE", str(folder))
    monkeypatch.setattr(hosts, "COOL_POLL_SECONDS", 0)
    return folder


@pytest.fixture
def on_phone(phone, sketch, rehearse, binaries):
    def measure(name="a", role="helper", **settings):
        runtime = {"adb": "S1", role: binaries[role]}
        return rehearse(*sketch([name], runtime=runtime, **{"repeats": 1} | settings))[name]

    return measure


def pushes(phone):
    calls = [json.loads(line) for line in (phone / "calls").read_text().splitlines()]
    (phone / "calls").unlink()
    return [call[3].rpartition("/")[2] for call in calls if call[2:3] == ["push"]]


def test_a_real_program_runs_on_the_phone(phone, exported, binaries, measured, tmp_path):
    params, results = exported(["xnnpack-fp32"], runtime={"adb": "any", "helper": binaries["helper"]})
    measure_variants(params, results, lambda line: None, tmp_path / "logs")
    (variant,) = results.variants
    assert (variant.status, variant.transcripts) == ("ok", measured.variants[1].transcripts)
    assert variant.device.name == "Acme One (SM1)" and variant.device.details["gpu"] == "Adreno 750"
    assert variant.device.details["thermal"] == "throttling none, battery 31.2 °C"
    assert results.machines[variant.machine].system.startswith("Android 14")
    assert variant.processes[0].peak_memory_bytes > 10**7


def test_only_what_changed_is_pushed(phone, on_phone, tmp_path):
    assert on_phone("it's; $(a)").status == "ok" and pushes(phone) == ["0.pte", "tokenizer.json", "parakeet_helper"]
    next((phone / "tmp/parakeet-report").glob("*.pte")).write_text("another export")
    assert on_phone("it's; $(a)").status == "ok" and pushes(phone) == ["0.pte"]


@pytest.mark.parametrize("role", ["helper", "runner"])
def test_vulkan_is_proven_on_the_phone(role, phone, on_phone, monkeypatch):
    with pytest.raises(MissingRequirement, match="had not mapped a Vulkan driver"):
        on_phone(role=role, backend="vulkan")
    (phone / "vulkan.adreno.so").write_text("a driver")
    monkeypatch.setenv("STANDIN_DRIVER", str(phone / "vulkan.adreno.so"))
    variant = on_phone(role=role, backend="vulkan")
    assert variant.transcripts == {"1s": "word word"} and variant.processes[0].peak_memory_bytes > 10**6
    assert (variant.device.name, variant.device.features) == ("Acme One (Adreno 750)", {"float16": True})
    assert "vulkan.adreno.so" in variant.device.evidence[0]
    assert variant.device.details["max_texture_3d"] == "2048"


def test_an_emulators_renderer_is_not_hardware(phone, on_phone):
    (phone / "vkjson").write_text(json.dumps({"devices": [{"properties": {"deviceName": "SwiftShader Device"}}]}))
    with pytest.raises(MissingRequirement, match="no hardware Vulkan device"):
        on_phone(backend="vulkan")


def test_it_cools_down_between_rounds_or_its_times_do_not_count(phone, on_phone, monkeypatch):
    (phone / "heat").write_text("0\n0\n" + "2\n" * 8)
    assert "heat" not in on_phone().disturbances and not (phone / "heat").read_text()
    monkeypatch.setattr(hosts, "COOL_SECONDS", 0)
    (phone / "heat").write_text("2\n" * 50)
    variant = on_phone()
    assert variant.disturbances == ["heat"] and all(each.busy for each in variant.timings if each.phase == "warm")


def test_a_disconnect_is_survived(phone, on_phone):
    (phone / "drop").touch()
    variant = on_phone(repeats=2)
    assert variant.status == "ok" and sum(timing.phase == "warm" for timing in variant.timings) == 2
    assert any("disconnected and came back" in warning for warning in variant.warnings)


def test_a_phone_that_stays_away_is_a_missing_device(phone, on_phone):
    for name in ("drop", "gone"):
        (phone / name).touch()
    with pytest.raises(MissingRequirement, match="disconnected, and was not back"):
        on_phone()


@pytest.mark.parametrize(("fault", "cause"), [("SIGSEGV", "killed by SIGSEGV"), ("hang", "timed out")])
def test_a_fault_on_the_phone_is_not_taken_for_a_disconnect(fault, cause, on_phone):
    variant = on_phone(fault, timeout=5)
    assert cause in variant.error and "last words" in variant.log_tail and not variant.warnings


def test_a_full_phone(phone, on_phone):
    (phone / "full").touch()
    assert "storage full" in on_phone("long enough").error


@pytest.mark.parametrize(
    ("listing", "wanted", "message"),
    [
        ("", "any", "No Android phone is ready"),
        ("S1\tunauthorized", "S1", r"S1 \(unauthorized\)"),
        ("S1\tdevice", "S2", "The phone S2 is not ready"),
        ("S1\tdevice\nS2\tdevice", "any", "Several phones"),
    ],
)
def test_the_choice_of_phone(listing, wanted, message, phone):
    (phone / "devices").write_text(listing)
    with pytest.raises(MissingRequirement, match=message):
        choose_phone(wanted)
