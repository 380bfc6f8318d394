"""The worker, under this interpreter or one that the user names."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import IMPORT_SECONDS
from reporting.measure.channel import Channel, log_tail
from reporting.measure.plan import Plan, Window
from reporting.measure.runner import Call, Fault, Identity, Runner, Trace
from reporting.results.from_json import from_dict
from reporting.results.schema import DecodingStep, Divergence
from reporting.system.children import module_command

_SETTINGS = {"PYTHONUNBUFFERED": "1", "HF_HUB_OFFLINE": "1"}


class PythonRunner(Runner):
    def __init__(self, job: Job, plan: Plan, target: Target, log: Path, command: list[str] | None = None) -> None:
        """`command` starts another program that serves as the worker, such as a benchmark's."""
        command = command or module_command("reporting.measure.worker", job.runtime.python)
        self._channel = Channel("The worker", command, _SETTINGS | target.environment, log, plan.timeout)
        bare = replace(plan, jobs=[], audio={}, paths={})
        self._channel.send(_line(job=job, plan=bare, target=target))

    @property
    def pid(self) -> int:
        return self._channel.child.pid

    def ready(self) -> None:
        self._answer(self._channel.ask(b"", "starting", max(self._channel.timeout, IMPORT_SECONDS)), "starting")

    def load(self) -> None:
        self._call("load", "loading the model")

    def infer(self, window: Window) -> Call:
        doing = f"transcribing {window.seconds:.1f} s of audio"
        return from_dict(Call, self._call("infer", doing, window=window))

    def identify(self) -> Identity:
        return from_dict(Identity, self._call("identify", "proving its device"))

    def rest(self) -> bool:
        self._channel.rest()
        return False

    def record_path(self) -> str | None:
        path: str | None = self._call("record_path", "recording its probabilities")
        return path

    def decoding_steps(self) -> list[DecodingStep]:
        return from_dict(list[DecodingStep], self._call("decoding_steps", "listing its decoding steps"))

    def divergence_from(self, path: str) -> Divergence | None:
        return from_dict(Divergence, self._call("divergence_from", "following the reference's path", path=path))

    def peak_memory(self) -> int:
        return int(self._call("peak_memory", "reading its peak memory"))

    def trace(self, window: Window, etdump: Path) -> Trace:
        return Trace(**self._call("trace", "profiling", window=window, etdump=str(etdump)))

    def close(self) -> list[str]:
        ending = self._channel.close()
        return [f"At exit, after complete results, the worker {ending}."] if ending else []

    def kill(self) -> None:
        self._channel.kill()

    def _call(self, call: str, doing: str, **arguments: Any) -> Any:
        return self._answer(self._channel.ask(_line(call=call, **arguments), doing), doing)

    def _answer(self, message: dict[str, Any], doing: str) -> Any:
        if message["type"] == "error":
            failure = f"The worker failed while {doing}. {message['message']}"
            raise Fault(failure, log_tail(self._channel.log), missing=message["missing"])
        return message["value"]


def _line(**message: Any) -> bytes:
    return json.dumps(message, default=asdict).encode() + b"\n"
