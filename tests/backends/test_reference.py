import torch

from reporting.backends.torch.engine import EagerEngine
from reporting.parakeet.inference import infer


def test_only_the_references_lstm_runs_without_onednn(tiny_model, clips):
    engine, seen = EagerEngine(tiny_model.folder, "fp32", "cpu", 1), {}
    for module in (engine.model.encoder, engine.model.decoder.lstm, engine.model.joint):
        module.register_forward_pre_hook(lambda module, _: seen.update({module: torch.backends.mkldnn.enabled}))
    infer(engine, clips[1])
    assert list(seen.values()) == [True, False, True]
