"""On PYTHONPATH, this swaps ExecuTorch for an engine that starts at once and misbehaves as its "program" says."""

import atexit
import os
import signal
import sys
import time
from types import SimpleNamespace

WORD = SimpleNamespace(id=1, start=0, end=1)


class ProgramEngine:
    busy_s = 0.0
    module = SimpleNamespace(method_names=list)
    decoder = SimpleNamespace(decode=lambda frames: [WORD, WORD], state_is_finite=lambda: True)

    def __init__(self, bindings, program, data=None, threads=None):
        self.fault, self.calls, self.versions = program.read_text(), 0, {"executorch": "1.4.1"}
        if self.fault == "unloadable":
            raise RuntimeError("Failed to load the program")
        if self.fault == "crash at exit":
            atexit.register(os.abort)

    def preprocess(self, audio):
        import numpy as np  # Not at the top, where every probe would wait for it.

        self.calls += 1
        if self.fault == "noisy":
            os.write(
                1, b'{"not": "a message"}\n\xff' + b"x" * 200_000 + b"\n" + repr(dict(os.environ)).encode() + b"\n"
            )
        if self.calls == 2:
            print("the driver's last words", file=sys.stderr)
            if self.fault.startswith("SIG"):
                os.kill(os.getpid(), signal.Signals[self.fault])
            if self.fault == "hang":
                time.sleep(600)
            if self.fault == "allocation":
                np.empty(2**60, np.uint8)
        return audio

    def encode(self, features):
        return features[:2].reshape(1, 2, 1) * float("nan" if self.fault == "nan" else 0)


bindings = SimpleNamespace(backends=["XnnpackBackend", "VulkanBackend"], versions={"executorch": "1.4.1"})
sys.modules["reporting.backends.executorch.engine"] = SimpleNamespace(ProgramEngine=ProgramEngine)
sys.modules["reporting.backends.executorch.bindings"] = SimpleNamespace(load_bindings=lambda library=None: bindings)
