"""Upstream's parakeet_helper, which stays loaded, and parakeet_runner, which makes one cold inference."""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.job import Job
from reporting.backends.devices.machine import kilobyte_field
from reporting.measure.channel import Channel, log_tail
from reporting.measure.plan import Plan, Window, wav_header
from reporting.measure.runner import Call, Fault, Identity, Runner
from reporting.measure.runners.hosts import Host
from reporting.parakeet.inference import MIN_SAMPLES
from reporting.parakeet.tdt import Tdt
from reporting.parakeet.text import UNKNOWN
from reporting.results.schema import SAMPLE_RATE, VariantResult
from reporting.system.children import describe_exit
from reporting.system.errors import MissingRequirement

T = TypeVar("T")
_RETRIES = 3
_NO_LOG = "A Release build does not log the cause: build it with -DEXECUTORCH_ENABLE_LOGGING=ON"
_COLD = "Only parakeet_runner was named, so every inference is the cold first call of a process, and none is warm."


def require_upstream_methods(variant: VariantResult) -> None:
    names = {method.name for method in variant.export.methods} if variant.export else set()
    if names and not names >= set(Tdt.methods):
        variant.fail(f"Upstream's binaries run only {Tdt.title}. Give this variant a Python runtime, or none.")


class UpstreamRunner(Runner):
    """With both binaries, the runner makes the first call and the helper all later ones."""

    def __init__(self, job: Job, plan: Plan, host: Host, scratch: Path) -> None:
        self._job, self._decode, self._host, self._scratch = job, plan.decode, host, scratch
        self.cold = not job.runtime.helper
        self._helper: Channel | None = None
        self._load_s: float | None = None
        self._cold_start_s: float | None = None
        self._seen = ""
        """The maps and status of the last runner."""
        self._warnings = [_COLD] if self.cold else []
        self._tokenizer = scratch / "tokenizer.json"
        self._special = write_tokenizer(plan.tokenizer_of(job), self._tokenizer)

    @property
    def pid(self) -> int | None:
        return self._host.local_pid(self._helper) if self._helper else None

    def load(self) -> None:
        """The binaries load for themselves, and report how long it took."""
        self._surviving(self._flags)

    def infer(self, window: Window) -> Call:
        text, statistics = self._surviving(lambda: self._transcribe(window))
        try:
            call, load_s = parse_statistics(statistics)
        except (ValueError, KeyError, TypeError) as error:
            raise Fault("The binary printed no PyTorchObserver statistics.", log_tail(self._host.log)) from error
        if self._load_s is None:
            self._load_s = load_s
        if self._decode:
            call.text = self._special.sub("", text.replace("<unk>", UNKNOWN)).strip()
        else:
            call.decode_s, call.runtime_s, call.tokens = None, None, 0
        return call

    def identify(self) -> Identity:
        try:
            device = self._host.prove(self._seen) if self._job.runtime.runner else None
            device = self._host.prove(self._helper_file("maps")) if self._helper else device
        except MissingRequirement as error:
            raise Fault(str(error), log_tail(self._host.log), missing=True) from error
        assert device and self._load_s is not None
        named = [f"parakeet_{key}" for key in ("helper", "runner") if getattr(self._job.runtime, key)]
        runner = " and ".join(named) + (", cold calls only" if self.cold else "")
        runtime = {"runner": runner + (", through adb" if self._job.runtime.adb else ""), "threads": "its own choice"}
        return Identity(
            device=device, runtime=runtime, load_s=self._load_s, cold_start_s=self._cold_start_s, outputs_checked=False
        )

    def rest(self) -> bool:
        return self._host.rest(self._helper)

    def peak_memory(self) -> int | None:
        return kilobyte_field(self._helper_file("status") if self._helper else self._seen, "VmHWM")

    def close(self) -> list[str]:
        if self._helper and (ending := self._helper.close()):
            self._warnings.append(f"At exit, after complete results, parakeet_helper {ending}.")
        return self._warnings

    def kill(self) -> None:
        if self._helper:
            self._helper.kill()

    def _transcribe(self, window: Window) -> tuple[str, str]:
        if self.cold:
            return self._run_cold(window)
        if self._helper:
            return self._ask_helper(window)
        is_first_call = self._load_s is None
        cold = self._run_cold(window) if is_first_call and self._job.runtime.runner else None
        first = self._start_helper(window)
        # After a lost connection, a new helper's first call must not pass as a warm one.
        return (cold or first) if is_first_call else self._ask_helper(window)

    def _run_cold(self, window: Window) -> tuple[str, str]:
        audio, wav = long_enough(window.read()), self._scratch / "audio.wav"
        wav.write_bytes(wav_header(len(audio)) + audio.tobytes())
        flags = [f"--audio_path={self._host.place(wav, wav.name)}", "--timestamps=none", "--runtime_profile"]
        command, began = [*self._command("runner"), *flags], time.monotonic()
        output, self._seen, code = self._host.run("parakeet_runner", command)
        self._cold_start_s = time.monotonic() - began
        if (text := parse_transcript(output)) is None:
            self._fail_without_transcript(window, code)
        if code:
            self._warnings.append(f"At exit, after complete results, parakeet_runner {describe_exit(code)}.")
        return text, output

    def _fail_without_transcript(self, window: Window, code: int) -> NoReturn:
        """The runner only logs its errors, and a Release build has no log. The helper sends them in any build."""
        message, tail = f"parakeet_runner {describe_exit(code)}, with no transcript.", log_tail(self._host.log)
        if code != 1:
            raise Fault(message, tail)
        if not self.cold:
            try:
                self._start_helper(window)
            except Fault as fault:
                raise Fault(
                    f"{message} The helper was given the same files: {fault}", log_tail(self._host.log)
                ) from fault
            raise Fault(f"{message} parakeet_helper ran the same files. {_NO_LOG}.", tail)
        raise Fault(f"{message} {_NO_LOG}, or name parakeet_helper as runtime.helper, which always gives it.", tail)

    def _start_helper(self, window: Window) -> tuple[str, str]:
        """Returns its first answer."""
        command, began = self._command("helper"), time.monotonic()
        self._helper = self._host.start("parakeet_helper", command)
        self._expect("ready", b"", "loading the model")
        answer = self._ask_helper(window)
        self._cold_start_s = self._cold_start_s or time.monotonic() - began
        return answer

    def _ask_helper(self, window: Window) -> tuple[str, str]:
        payload = long_enough(window.read()).tobytes()
        request = json.dumps(helper_request(len(payload))).encode() + b"\n" + payload
        result = self._expect("result", request, f"transcribing {window.seconds:.1f} s of audio")
        return result["text"], f"{result.get('stdout', '')}\n{result.get('runtime_profile', '')}"

    def _expect(self, kind: str, request: bytes, doing: str) -> dict[str, Any]:
        assert self._helper
        message = self._helper.ask(request, doing)
        if message["type"] != kind:
            cause = ": ".join(str(message[key]) for key in ("message", "details") if key in message)
            raise Fault(f"parakeet_helper failed while {doing}. {cause}", log_tail(self._host.log))
        return message

    def _helper_file(self, name: str) -> str:
        assert self._helper
        return self._host.read_process(self._helper, name)

    def _command(self, key: str) -> list[str]:
        binary = getattr(self._job.runtime, key)
        return [self._host.place(Path(binary), binary), *self._flags()]

    def _flags(self) -> list[str]:
        files = {"model_path": self._job.program, "data_path": self._job.data}
        placed = {key: self._host.place(Path(file), self._job.name) for key, file in files.items() if file}
        placed["tokenizer_path"] = self._host.place(self._tokenizer, self._tokenizer.name)
        return [f"--{key}={path}" for key, path in placed.items()]

    def _surviving(self, step: Callable[[], T]) -> T:
        for _ in range(_RETRIES):
            try:
                return step()
            except Fault as fault:
                self.kill()
                self._helper = None
                self._warnings.append(self._host.recover(fault))
        raise Fault(f"The phone disconnected {_RETRIES} times during one call. Check its cable.")


def write_tokenizer(source: Path, out: Path) -> re.Pattern[str]:
    """Without the parts that upstream's loader rejects. Returns what matches the special tokens, which it prints."""
    tokenizer = json.loads(source.read_bytes())
    decoder = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    tokenizer |= {"normalizer": None, "pre_tokenizer": None, "post_processor": None, "decoder": decoder}
    out.write_text(json.dumps(tokenizer))
    return re.compile("|".join(re.escape(token["content"]) for token in tokenizer["added_tokens"] if token["special"]))


def long_enough(audio: NDArray[np.float32]) -> NDArray[np.float32]:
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
