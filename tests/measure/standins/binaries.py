"""Keeps the command lines and outputs of upstream's runner and helper, and really executes the program."""

import argparse
import json
import os
import struct
import sys
import time
from pathlib import Path

import numpy as np

from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.parakeet.inference import infer

parser = argparse.ArgumentParser()
parser.add_argument("role")
for flag in ("model_path", "tokenizer_path", "data_path", "audio_path", "timestamps"):
    parser.add_argument(f"--{flag}")
parser.add_argument("--runtime_profile", action="store_true")
flags = parser.parse_args()
# Like a Release build, in which ExecuTorch's logging is compiled out.
if flags.role == "runner":
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def send(kind, **fields):
    print(json.dumps({**fields, "type": kind, "version": 1}), flush=True)


def transcribe(audio):
    start = int(time.time() * 1000)
    done = infer(engine, audio)
    observer = {
        "prompt_tokens": done.frames,
        "generated_tokens": len(done.tokens),
        "model_load_start_ms": load_start,
        "model_load_end_ms": load_end,
        "inference_start_ms": start,
        "prompt_eval_end_ms": start + int((done.preprocess_s + done.encoder_s) * 1000),
        "inference_end_ms": int(time.time() * 1000),
    }
    stages = {"preprocessor": done.preprocess_s, "encoder": done.encoder_s, "decode_loop": done.decode_s}
    profile = "RUNTIME_PROFILE " + " ".join(f"{name}_ms={seconds * 1000:.3f}" for name, seconds in stages.items())
    text = "".join(pieces[token.id] for token in done.tokens).replace("▁", " ")
    return text, f"PyTorchObserver {json.dumps(observer)}", profile


tokenizer = json.loads(Path(flags.tokenizer_path).read_bytes())
assert tokenizer["normalizer"] is tokenizer["pre_tokenizer"] is None and tokenizer["decoder"]["type"] == "Replace"
pieces = {index: piece for piece, index in tokenizer["model"]["vocab"].items()}
pieces |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
if driver := os.environ.get("STANDIN_DRIVER"):
    mapped = np.memmap(driver, mode="r")
bindings, load_start = load_bindings(None), int(time.time() * 1000)
try:
    engine = ProgramEngine(bindings, Path(flags.model_path))
except RuntimeError as error:
    if flags.role == "helper":
        send("error", message="Failed to start Parakeet helper", details=str(error))
    sys.exit(1)
load_end = int(time.time() * 1000)

if flags.role == "runner":
    wav = Path(flags.audio_path).read_bytes()
    assert wav[:4] == b"RIFF" and struct.unpack_from("<HHI", wav, 20) == (3, 1, 16000)
    text, observer, profile = transcribe(np.frombuffer(wav, "<f4", offset=wav.index(b"data") + 8))
    time.sleep(0.3)
    print(f"Transcribed text: {text}\n{observer}\n{profile if flags.runtime_profile else ''}", flush=True)
else:
    send("ready")
    while header := sys.stdin.buffer.readline():
        request = json.loads(header)
        assert (request["type"], request["version"], request["audio"]["encoding"]) == ("transcribe", 1, "f32le")
        audio = np.frombuffer(sys.stdin.buffer.read(request["audio"]["payload_byte_count"]), "<f4")
        send("status", phase="running_encoder", message="Running encoder...")
        text, observer, profile = transcribe(audio)
        send("result", request_id=request["request_id"], text=text, stdout=observer, runtime_profile=profile)
