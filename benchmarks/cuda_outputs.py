"""A CUDA variant's encoder against eager PyTorch at two lengths, on two seeded layers of full width."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from harness import prepare

from reporting.config.load import load_params
from reporting.export.modules import Modules
from reporting.export.recipe import Recipe
from reporting.parakeet.standins import STANDINS, write_standin
from reporting.processes import capture
from reporting.runtime.eager import EagerEngine
from reporting.runtime.inference import infer

RUN = """
import sys, pathlib, numpy as np
from reporting.runtime.bindings import load_bindings
from reporting.runtime.inference import infer
from reporting.runtime.program import ProgramEngine
program, data, folder = map(pathlib.Path, sys.argv[1:])
engine = ProgramEngine(load_bindings(), program, data)
for file in list(folder.glob("*.npy")):
    audio = np.load(file)
    frames = np.array(engine.encode(engine.preprocess(audio)))
    np.savez(file.with_suffix(".npz"), frames=frames, tokens=infer(engine, audio).tokens)
"""


def distance(found, wanted):
    return np.linalg.norm(found.astype("f") - wanted) / np.linalg.norm(wanted.astype("f"))


def compare(variant, overrides, folder):
    write_standin(replace(STANDINS["random"], layers=2), folder)
    params = load_params(None, [f"model={folder}", f"variants={variant}", *overrides])
    results, plan = prepare(params, [7.2, 30])
    [job] = plan.jobs or sys.exit(f"{results.variants[0].error}\n{results.variants[0].log_tail}")
    clips = [plan.windows(clip)[0].read() for clip in results.clips]
    for audio in clips:
        np.save(folder / f"{len(audio)}.npy", audio)
    command = [job.runtime.python or sys.executable, "-c", RUN, job.program, job.data, folder]
    if (finished := capture(command, 600, cwd=Path(__file__).parents[1])).returncode:
        sys.exit(finished.stderr)
    eager, modules = EagerEngine(folder, "fp32", "cuda"), Modules(folder, Recipe.of(results.variants[0].options, 35))
    twin = modules.encoder(map(modules.layer, range(2))).cuda()
    for audio in clips:
        found, length = np.load(folder / f"{len(audio)}.npz"), torch.tensor([len(audio)])
        same = twin(*(tensor.cuda() for tensor in modules.preprocessor()(torch.from_numpy(audio), length)))[0]
        print(
            f"{variant}, {len(audio) / 16000:.1f} s: relative L2 {distance(found['frames'], same.cpu().numpy()):.1e} "
            f"from eager in the same precision, {distance(found['frames'], eager.encode(eager.preprocess(audio))):.1e} "
            f"from transformers fp32; same tokens as fp32: {found['tokens'].tolist() == infer(eager, audio).tokens}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("-p", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    for name in arguments.variants:
        with TemporaryDirectory() as scratch:
            compare(name, arguments.p, Path(scratch))
