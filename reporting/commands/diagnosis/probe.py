"""Runs a layerwise program on its real backend and keeps every stage's output. It needs numpy and a runtime alone."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.devices import Target
from reporting.backends.executorch.bindings import Bindings, load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.backends.registry import devices_of
from reporting.parakeet.config import Config
from reporting.parakeet.families import read_config
from reporting.results.from_json import from_dict
from reporting.results.schema import Device

Outputs = dict[str, NDArray[Any]]


def _record_stages(bindings: Bindings, engine: ProgramEngine, audio: NDArray[np.float32], config: Config) -> Outputs:
    def run(method: str, x: NDArray[Any]) -> NDArray[Any]:
        return np.array(np.asarray(engine.call(method, bindings.to_tensor(np.ascontiguousarray(x)))[0]))

    features = engine.preprocess(audio)
    outputs = {"preprocessor": np.array(np.asarray(features[0]))}
    x = outputs["subsampling"] = np.array(engine.encode(features))
    for index in range(config.layers):
        x = outputs[f"layer {index}"] = -run(f"layer_{index}", -x)
    frames = outputs["projector"] = run("projector", x)
    return outputs | config.record_decoding(engine.decoder, frames)


def record(request_json: str) -> Device:
    """Saves the outputs in the request's folder, and returns the device that gave them."""
    request = json.loads(request_json)
    folder = Path(request["folder"])
    program, data, library = (request[key] and Path(request[key]) for key in ("program", "data", "library"))
    bindings = load_bindings(library)
    engine = ProgramEngine(bindings, program, data)
    outputs = _record_stages(bindings, engine, np.load(folder / "audio.npy"), read_config(Path(request["model"])))
    target = from_dict(Target, request["target"])
    np.savez(folder / "outputs.npz", **outputs)  # type: ignore[arg-type]
    return devices_of(target.device.api).prove_own(target)
