"""Transcribes a 16 kHz WAV with the program beside this file: `python transcribe.py speech.wav`.

It needs executorch, torch and scipy. It is also the shortest statement of how an app has to call the program.
"""

import argparse
import ctypes
import json
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.io import wavfile

HERE = Path(__file__).resolve().parent
Audio = NDArray[np.float32]
Constants = dict[str, Any]


def read_wav(file: Path, wanted_rate: int) -> Audio:
    try:
        rate, samples = wavfile.read(file)
    except Exception as error:
        sys.exit(f"{file} cannot be read as a WAV: {error}")
    if rate != wanted_rate:
        sys.exit(f"{file} has {rate} samples a second. Convert it: ffmpeg -i IN -ar {wanted_rate} -ac 1 OUT.wav")
    audio = samples.astype(np.float64)
    if samples.dtype.kind != "f":
        full_scale = 2 ** (8 * samples.dtype.itemsize - 1)
        audio = audio / full_scale - (samples.dtype.kind == "u")
    return np.asarray(audio.mean(axis=1) if audio.ndim > 1 else audio, np.float32)


def windows(audio: Audio, longest: int, rate: int) -> Iterator[Audio]:
    """The program takes `longest` samples at most, so a longer recording is cut at its quietest 300 ms."""
    step, half = rate // 100, 15 * (rate // 100)
    while len(audio) > longest:
        earliest, latest = longest // 2, min(longest, len(audio) - min(2 * rate, longest // 4))
        steps = (latest - earliest) // step + 30
        loudness = audio[earliest - half :][: steps * step].reshape(steps, step).std(axis=1, dtype=np.float64)
        stretches = np.convolve(loudness, np.hanning(32)[1:-1], mode="valid")
        cut = earliest + (len(stretches) - 1 - int(stretches[::-1].argmin())) * step
        yield audio[:cut]
        audio = audio[cut:]
    yield audio


def decode_tdt(program: Any, frames: torch.Tensor, constants: Constants) -> list[int]:
    """The joint gives a token, and how many frames to skip. Only a real token moves the decoder on."""
    blank, tokens = constants["blank_id"], list[int]()
    h = c = torch.zeros(constants["num_rnn_layers"], 1, constants["pred_hidden"], dtype=frames.dtype)
    prediction, h, c = program.run_method("decoder_step", (torch.tensor([[blank]]), h, c))
    frame = emitted_here = 0
    while frame < frames.shape[1]:
        token, skip = map(int, program.run_method("joint", (frames[:, frame : frame + 1].contiguous(), prediction)))
        if token != blank:
            tokens.append(token)
            prediction, h, c = program.run_method("decoder_step", (torch.tensor([[token]]), h, c))
            emitted_here += 1
        if constants["durations"][skip] or token == blank or emitted_here == constants["max_symbols_per_frame"]:
            frame, emitted_here = frame + max(constants["durations"][skip], 1), 0
    return tokens


def decode_ctc(program: Any, frames: torch.Tensor, constants: Constants) -> list[int]:
    return [token for token, _ in groupby(frames[0].argmax(dim=1).tolist()) if token != constants["ctc_blank_id"]]


def transcribe(program: Any, audio: Audio, constants: Constants, pieces: dict[int, str]) -> str:
    samples = torch.from_numpy(np.pad(audio, (0, max(0, constants["min_samples"] - len(audio)))))
    features = program.run_method("preprocessor", (samples, torch.tensor([len(samples)])))
    frames, length = program.run_method("encoder", features)
    decode = {"parakeet_tdt": decode_tdt, "parakeet_ctc": decode_ctc}[constants["model_type"]]
    tokens = decode(program, frames[:, : int(length)], constants)
    return "".join(pieces[token] for token in tokens).replace("▁", " ").strip()


def load_program(constants: Constants, library: Path | None) -> Any:
    from executorch.extension.pybindings import portable_lib

    # Registers the kernels that a quantized embedding needs.
    from executorch.kernels import quantized  # noqa: F401

    if library:
        ctypes.CDLL(str(library.absolute()), mode=ctypes.RTLD_GLOBAL)
    if missing := set(constants["delegates"]) - set(portable_lib._get_registered_backend_names()):
        sys.exit(f"This ExecuTorch has no {', '.join(missing)}. Use a build that has it, or name one with --library.")
    weights = constants["weights"] and str(HERE / constants["weights"])
    return portable_lib._load_for_executorch(str(HERE / constants["program"]), weights)


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints the words in a 16 kHz WAV.")
    parser.add_argument("wav", type=Path)
    parser.add_argument("--library", type=Path, help="a shared library that registers the program's backend")
    arguments = parser.parse_args()
    constants, tokenizer = (json.loads((HERE / name).read_bytes()) for name in ("decoding.json", "tokenizer.json"))
    pieces = {index: piece for piece, index in tokenizer["model"]["vocab"].items()}
    pieces |= {added["id"]: "" if added["special"] else added["content"] for added in tokenizer["added_tokens"]}
    audio = read_wav(arguments.wav, constants["sample_rate"])
    program = load_program(constants, arguments.library)
    parts = windows(audio, constants["max_samples"], constants["sample_rate"])
    print(" ".join(filter(None, (transcribe(program, part, constants, pieces) for part in parts))))


if __name__ == "__main__":
    main()
