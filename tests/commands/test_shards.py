import pytest

from reporting.commands.request import select_shard
from reporting.config.load import load_params
from reporting.system.errors import BadInput


def shard(variants, which):
    return [variant.name for variant in select_shard(load_params(None, {"variants": variants}), which).variants]


def test_each_shard_keeps_the_reference_and_its_bases():
    head = {"name": "head", "base": "xnnpack-fp32"}
    variants = ["xnnpack-fp32", "xnnpack-fp16", "torch-fp32", "xnnpack-8da4w", head]
    assert shard(variants, "1/2") == ["xnnpack-fp32", "torch-fp32", "xnnpack-8da4w"]
    assert shard(variants, "2/2") == ["xnnpack-fp32", "xnnpack-fp16", "torch-fp32", "head"]
    assert shard(variants, "9/9") == ["torch-fp32"]


@pytest.mark.parametrize("which", ["0/2", "3/2", "1", "1/0", "a/b", "", "-1/2", "2/2"])
def test_a_bad_or_empty_shard_is_refused(which):
    with pytest.raises(BadInput, match=r"[Ss]hard"):
        shard(["xnnpack-fp32"], which)
