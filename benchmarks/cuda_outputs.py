"""Holds each method of an export to eager PyTorch, on two seeded layers of full width. Exits 1 on a mismatch.

Every call that the runtime made is repeated eagerly with the same inputs, so one early difference cannot snowball.
"""

import argparse
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from harness import prepare
from rapidfuzz.distance import Levenshtein

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.torch.engine import EagerEngine
from reporting.config.load import load_params
from reporting.parakeet.standins import STANDINS, write_standin
from reporting.results.schema import SAMPLE_RATE
from reporting.system.children import capture

LAYERS = 2
# Long before short, which shows state left over, and then both ends of the exported range.
SECONDS = (30, 7.2, 0.1, 35)
# Relative L2. The 4-bit kernel multiplies in bfloat16.
TOLERANCES = {"fp32": 1e-4, "fp16": 1e-2, "4w": 3e-2}
# Random weights give near ties, which rounding may settle either way.
LEAST_AGREEMENT = 0.9


def distance(found, wanted):
    found, wanted = np.asarray(found, np.float64), np.asarray(wanted, np.float64)
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted) if found.shape == wanted.shape else np.inf


def record_calls(job, clips, folder):
    """For each clip, what `Recording.record` returns, from a process that has the variant's runtime."""
    exchange = folder / "calls.pickle"
    exchange.write_bytes(pickle.dumps((job.program, job.data, clips)))
    finished = capture([job.runtime.python or sys.executable, Path(__file__).with_name("recording.py"), exchange], 600)
    if finished.returncode:
        sys.exit(finished.stderr)
    return pickle.loads(exchange.read_bytes())


@torch.no_grad()
def repeat_eagerly(module, calls, device):
    """Pairs of the runtime's outputs and the module's."""
    module = module.to(device)
    for inputs, outputs in calls:
        wanted = module(*(torch.from_numpy(array).to(device) for array in inputs))
        yield outputs, [tensor.cpu().numpy() for tensor in wanted]


def worst_distance(pairs):
    return np.max([distance(*tensors) for pair in pairs for tensors in zip(*pair, strict=True)])


def compare(name, overrides, folder):
    params = load_params(None, [f"model={folder}", f"variants=[{name}]", *overrides])
    results, plan = prepare(params, [7.2])
    [variant] = results.variants
    [job] = plan.jobs or sys.exit(f"{variant.error}\n{variant.log_tail}")
    speech = plan.windows(results.clips[0])[0].read()
    clips = [np.resize(speech, round(seconds * SAMPLE_RATE)) for seconds in SECONDS]
    device = "cuda" if variant.backend == "cuda" else "cpu"
    modules = Modules(folder, Recipe.of(variant.options, params.max_seconds))
    methods = contract.methods(modules, map(modules.layer, range(LAYERS)))
    reference, tolerance = EagerEngine(folder, "fp32", device), TOLERANCES[variant.precision]
    matched = True
    for seconds, audio, (calls, timed, stepwise) in zip(SECONDS, clips, record_calls(job, clips, folder), strict=True):
        features, encoder, decoder, joint = (
            list(repeat_eagerly(methods[method].module, calls[method], device))
            for method in ("preprocessor", "encoder", "decoder_step", "joint")
        )
        gaps = [worst_distance(pairs) for pairs in (features, encoder, decoder)]
        changed = Levenshtein.distance(*([token.id for token in tokens] for tokens in (timed, stepwise)))
        agreeing = sum(np.array_equal(*pair) for pair in joint)
        from_reference = distance(encoder[0][0][0], reference.encode(reference.preprocess(audio)))
        # Quantization itself moves the output far from the reference's, so only float variants are held to that too.
        held = gaps if modules.recipe.weight_bits else [*gaps, from_reference]
        passed = all(gap <= tolerance for gap in held) and agreeing >= LEAST_AGREEMENT * len(joint)
        passed &= changed <= (1 - LEAST_AGREEMENT) * len(stepwise)
        matched &= passed
        cells = [variant.name, str(seconds), *map("{:.1e}".format, [from_reference, *gaps]), f"{agreeing}/{len(joint)}"]
        print(f"| {' | '.join(cells)} | {changed}/{len(stepwise)} | {'yes' if passed else 'NO'} |", flush=True)
    return matched


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("-p", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    header = ["Variant", "Clip, s", "Encoder, from transformers", "Features", "Encoder", "Decoder step"]
    header += ["Same choices", "Tokens that `decode_clip` changes", "Matches"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    with TemporaryDirectory() as scratch:
        write_standin(replace(STANDINS["random"], layers=LAYERS), Path(scratch))
        matched = [compare(name, arguments.p, Path(scratch)) for name in arguments.variants]
    sys.exit(0 if all(matched) else 1)


if __name__ == "__main__":
    main()
