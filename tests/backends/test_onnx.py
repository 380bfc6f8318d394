import pytest

from reporting.parakeet.inference import infer

pytest.importorskip("reporting.backends.onnx.runtime")
from reporting.backends.onnx import engine


@pytest.mark.parametrize("model", ["tiny", "tiny-ctc"])
def test_fp32_gives_the_references_tokens(model, build, clips, reference):
    program, built = build("onnx", "fp32", model)
    opened = engine.open_engine(program, 1)
    assert [infer(opened, clip).tokens for clip in clips] == [each.tokens for each in reference(model)]
    assert built.quantized_share == 0


def test_int8_is_exact_and_takes_the_slow_kernel_only_where_the_fast_one_saturates(
    build, clips, reference, distance, monkeypatch
):
    program, built = build("onnx", "int8")
    opened = engine.open_engine(program, 1)
    exact = opened.versions["session.x64quantprecision"] == "1"
    assert not engine.saturates(program.with_name(engine.SATURATION_PROBE), exact)
    assert distance(infer(opened, clips[0]).encoded, reference("tiny")[0]) < 0.06
    assert built.quantized_share > 0.5

    for saturates, setting in ((False, "0"), (True, "1")):
        monkeypatch.setattr(engine, "saturates", lambda probe, answer=saturates: answer)
        opened = engine.open_engine(program, 1)
        options = opened._sessions["encoder"].get_session_options()
        assert options.get_session_config_entry("session.x64quantprecision") == setting
        assert opened.versions["session.x64quantprecision"] == setting
