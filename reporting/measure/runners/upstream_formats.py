"""What upstream's binaries read and print."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.measure.runner import Call
from reporting.parakeet.inference import MIN_SAMPLES
from reporting.results.schema import SAMPLE_RATE


def write_tokenizer(source: Path, out: Path) -> re.Pattern[str]:
    """Without the parts that upstream's loader rejects. Returns what matches the special tokens, which it prints."""
    tokenizer = json.loads(source.read_bytes())
    decoder = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    tokenizer |= {"normalizer": None, "pre_tokenizer": None, "post_processor": None, "decoder": decoder}
    out.write_text(json.dumps(tokenizer))
    return re.compile("|".join(re.escape(token["content"]) for token in tokenizer["added_tokens"] if token["special"]))


def padded(audio: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.pad(audio, (0, max(0, MIN_SAMPLES - len(audio))))


def helper_request(payload_bytes: int) -> dict[str, Any]:
    audio = {"encoding": "f32le", "sample_rate": SAMPLE_RATE, "channel_count": 1, "payload_byte_count": payload_bytes}
    return {"type": "transcribe", "version": 1, "request_id": "1", "audio": audio, "enable_runtime_profile": True}


def parse_transcript(output: str) -> str | None:
    found = re.search(r"Transcribed text: ?(.*)", output)
    return found[1] if found else None


def parse_statistics(output: str) -> tuple[Call, float]:
    """The call without its text, and the seconds that loading took."""
    observer = json.loads(output.rpartition("PyTorchObserver ")[2].partition("\n")[0])

    def between(start: str, end: str) -> float:
        return float(observer[f"{end}_ms"] - observer[f"{start}_ms"]) / 1000

    call = Call(
        frames=observer["prompt_tokens"],
        tokens=observer["generated_tokens"],
        preprocess_s=0.0,
        encoder_s=between("inference_start", "prompt_eval_end"),
        decode_s=between("prompt_eval_end", "inference_end"),
    )
    # The observer counts whole milliseconds, and the preprocessor as part of the encoder. The profile is finer.
    if line := re.search(r"RUNTIME_PROFILE .*", output):
        seconds = {name: float(value) / 1000 for name, value in re.findall(r"(\w+)_ms=(\S+)", line[0])}
        call.preprocess_s, call.encoder_s = seconds["preprocessor"], seconds["encoder"]
        call.decode_s = seconds["decode_loop"]
        call.runtime_s = sum(seconds.get(name, 0.0) for name in ("preprocessor", "encoder", "joint", "decoder_step"))
    return call, between("model_load_start", "model_load_end")
