from types import SimpleNamespace

import pytest
import torch

from reporting.backends.contract.recipe import Recipe
from reporting.backends.executorch import build
from reporting.backends.executorch.stamping.template import CannotStamp, NamedData, Translator, layer_spans


def raw(tensor):
    return tensor.contiguous().numpy().tobytes()


FIRST, SECOND = torch.randn(2, 4, 6, generator=torch.Generator().manual_seed(0))


def test_another_layer_is_stored_as_the_template_was():
    named = NamedData({"scale_" + "0" * 64: raw(FIRST.T.half())})
    key = named.translate("scale_" + "0" * 64, Translator({"weight": FIRST}), {"weight": SECOND})
    assert key.startswith("scale_") and len(key) == 70
    assert named.blobs[key] == raw(SECOND.T.half())


def test_a_constant_that_a_pass_has_changed_is_refused():
    with pytest.raises(CannotStamp, match="no known encoding"):
        Translator({"weight": FIRST}).translate(raw(FIRST * 2), {"weight": SECOND})


def test_a_constant_with_two_possible_sources_is_refused():
    with pytest.raises(CannotStamp, match="equal in the first layer"):
        Translator({"a": FIRST, "b": FIRST}).translate(raw(FIRST), {"a": FIRST, "b": SECOND})


def test_layers_are_found_by_their_norms():
    layer = ["aten::native_layer_norm", "delegate"] * 4 + ["aten::native_layer_norm"]
    assert layer_spans(["stem", *layer, *layer, "head"], 2) == [range(1, 10), range(10, 19)]
    with pytest.raises(CannotStamp, match="0 layer norms"):
        layer_spans(["delegate"], 1)


def test_a_refusal_lowers_every_layer_and_says_so(tiny_model, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise CannotStamp("a pass changed")

    lowered = []
    monkeypatch.setattr(build, "_stamp_layers", refuse)
    monkeypatch.setattr(build, "lower", lambda methods, *rest: lowered.append(len(methods["encoder"].module.layers)))
    monkeypatch.setattr(build, "write_program", lambda *arguments: None)
    monkeypatch.setattr(build, "Contents", lambda *_: SimpleNamespace(methods=list))
    built = build.build_program(tiny_model.folder, Recipe(backend="xnnpack"), tmp_path)
    assert lowered == [3]
    assert "Every layer was lowered" in built.notes[0] and "a pass changed" in built.notes[0]
