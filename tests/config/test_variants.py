from pathlib import Path

import pytest

from reporting.config.choices import UPSTREAM_PARTS
from reporting.config.run import Params
from reporting.config.variant import Runtime, Variant


@pytest.mark.parametrize(
    ("name", "options"),
    {
        "xnnpack-8da4w-g0": {"group_size": 0},
        "vulkan-8da4w-forcefp16-g128": {"force_fp16": True, "group_size": 128},
        "xnnpack-8da8w-upstream-emb4w": {"quantize": UPSTREAM_PARTS, "embedding": "4w"},
        "xnnpack-8da4w-quantize=attention+joint-keep0+23": {"quantize": "joint,attention", "keep_float": [23, 0, 0]},
        "cuda-fp16-decoder-xnnpack-plain": {"decoder_backend": "xnnpack", "graph": "plain"},
        "vulkan-fp16-split2-nostamp": {"split": 2, "stamp": False},
        "torch-fp16-cuda": {"torch_device": "cuda"},
        "xnnpack-fp32-per_op_mode=true": {"partitioner": {"per_op_mode": "yes"}},
        "vulkan-4w-texture_limits=1+2+3-operator_blocklist=aten.bmm.default": {
            "partitioner": {"operator_blocklist": ["aten.bmm.default"], "texture_limits": [1, 2, 3]}
        },
    }.items(),
)
def test_options_and_names_give_each_other(name, options):
    backend, precision = name.split("-")[:2]
    variant = Variant(backend=backend, precision=precision, **options)
    assert variant.name == name
    assert Variant.model_validate(name) == variant


def test_a_name_is_read_in_any_case_and_order():
    assert Variant.model_validate("Vulkan-8DA4W-Decoder-XNNPACK-G64").name == "vulkan-8da4w-g64-decoder-xnnpack"


def test_a_mapping_with_only_a_name_is_what_the_name_says(load):
    first, second = load("variants: [{name: vulkan-4w-g64, optional: true}, {name: cuda-fp16-head}]").variants
    assert (first.backend, first.precision, first.group_size, first.optional) == ("vulkan", "4w", 64, True)
    assert (second.name, second.backend, second.precision) == ("cuda-fp16-head", "cuda", "fp16")


@pytest.mark.parametrize(
    ("entry", "names"),
    {
        "{precision: [fp32, 8da4w, 8da8w], group_size: [32, 64]}": "fp32 8da4w 8da4w-g64 8da8w",
        "{backend: vulkan, precision: [fp16, fp32], force_fp16: true}": "fp16 fp32-forcefp16",
        "{precision: 8da4w, quantize: [all, upstream]}": "8da4w 8da4w-upstream",
        "{precision: 8da4w, quantize: [attention, joint]}": "8da4w-quantize=attention+joint",
        "{precision: 8da4w, quantize: [all, [joint]]}": "8da4w 8da4w-quantize=joint",
        "{precision: 8da4w, keep_float: [1, 2]}": "8da4w-keep1+2",
        "{precision: 8da4w, keep_float: [[], [1], [2]]}": "8da4w 8da4w-keep1 8da4w-keep2",
        "{partitioner: {per_op_mode: [true, false]}}": "fp32-per_op_mode=true fp32-per_op_mode=false",
        "{backend: [xnnpack, vulkan], partitioner: {per_op_mode: true}}": "fp32-per_op_mode=true fp32",
        "{export_python: [a/python, b/python]}": "fp32-exporter fp32-exporter-2",
        "{runtime: {library: [a.so, b.so]}}": "fp32-runtime fp32-runtime-2",
    }.items(),
)
def test_lists_sweep(load, entry, names):
    assert [variant.name.partition("-")[2] for variant in load(f"variants: [{entry}]").variants] == names.split()


@pytest.mark.parametrize(
    ("entries", "cause"),
    {
        "portable-fp16": "Use portable-fp32",
        "xnnpack": "not BACKEND-PRECISION",
        "vulkan-fp32-forcefp61": "Did you mean 'forcefp16'",
        "vulkan-4w-g64-g128": "sets group_size twice",
        "vulkan-8da4w-g0": "one of 32, 64, 128, 256, not 0",
        "vulkan-4w-g48": "one of 32, 64, 128, 256",
        "vulkan-4w-split3": "one of 1, 2, 4",
        "vulkan-fp16-forcefp16": "force_fp16: does not apply",
        "xnnpack-fp32-split2": "split: does not apply",
        "xnnpack-8da8w-g64": "group_size: does not apply",
        "xnnpack-fp32-decoder-portable": "decoder_backend: does not apply",
        "cuda-fp32-per_op_mode=true": "partitioner: does not apply",
        "vulkan-fp32-require_dynamic_shape=true": "Did you mean 'require_dynamic_shapes'",
        "vulkan-fp32-storage_type_override=disk": "texture_3d",
        "vulkan-fp32-texture_limits=1+2": "three whole numbers",
        "xnnpack-8da4w-quantize=atention": "Did you mean 'attention'",
        "{precision: [fp32, fp16], group_size: [32, 64]}": "group_size: does not apply",
        "{precision: []}": "empty list",
        "": "is empty",
        "torch-fp32, TORCH-fp32": "names must be unique",
        "{name: mine, precision: [fp32, fp16]}": "names must be unique",
        "torch-fp32, {base: torch-fp23}": "Did you mean 'torch-fp32'",
        "{name: a, base: b}, {name: b, base: c}, {name: c, base: a}": "circle: a → b → c → a",
        "{name: xnnpack-8da4w-head-g48}": "one of 32, 64, 128, 256",
        "{backend: vulcan}": "Did you mean 'vulkan'",
        "xnnpack-8w": "xnnpack-8w is not supported",
        "{base: xnnpack-fp32}": "not another variant",
        "{" + ", ".join(f"k{n}: [1, 2, 3, 4]" for n in range(40)) + "}": "limit of 256 variants",
        ", ".join(f"{{name: v{n}}}" for n in range(257)): "limit of 256 variants",
    }.items(),
    ids=lambda value: value[:40],
)
def test_bad_variants_are_refused(refused, entries, cause):
    assert cause in refused(f"variants: [{entries}]")


@pytest.mark.parametrize("name", ["xnnpack-8da4w-g128-head", "xnnpack-8da4w-head-g128"])
def test_a_label_in_a_name_hides_no_option(name):
    assert Variant(name=name).group_size == 128


def test_the_runtime_is_the_variants_then_the_runs_then_the_environments(monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_VULKAN_LIBRARY", "/env/vulkan.so")
    monkeypatch.setenv("PARAKEET_REPORT_RUNNER", "/env/runner")
    monkeypatch.delenv("PARAKEET_REPORT_VULKAN_PYTHON", raising=False)
    monkeypatch.delenv("PARAKEET_REPORT_HELPER", raising=False)
    vulkan, own = Variant(backend="vulkan"), Variant(backend="vulkan", runtime={"helper": "/own"})
    run = Params(runtime={"python": "/run"})
    assert run.runtime_of(own) == Runtime(helper=Path("/own"))
    assert run.runtime_of(vulkan) == Runtime(python=Path("/run"))
    assert Params().runtime_of(vulkan) == Runtime(library=Path("/env/vulkan.so"))
    assert Params().runtime_of(Variant()) == run.runtime_of(Variant(backend="torch")) == Runtime()
    assert Params(runtime={"adb": "any"}).runtime_of(vulkan) == Runtime(adb="any", runner=Path("/env/runner"))
