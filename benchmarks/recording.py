"""Runs a program on some clips and keeps every call: `recording.py FILE` replaces the request in FILE with them."""

import pickle
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

# Only the package is wanted from the checkout, for interpreters that do not have it installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.parakeet.tdt.decoding import ProgramTransducer


def copies(tensors):
    return [np.asarray(tensor).copy() for tensor in tensors]


class Recording(ProgramEngine):
    def call(self, method, *inputs):
        given = copies(inputs)
        outputs = super().call(method, *inputs)
        self.calls[method].append((given, copies(outputs)))
        return outputs

    def record(self, audio):
        """Also the tokens from the path that is timed, and from upstream's methods."""
        self.calls = defaultdict(list)
        frames = self.encode(self.preprocess(audio))
        return self.calls, self.decoder.decode(frames), ProgramTransducer(self).decode(frames)


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    program, data, clips = pickle.loads(exchange.read_bytes())
    engine = Recording(load_bindings(), Path(program), data and Path(data))
    exchange.write_bytes(pickle.dumps([engine.record(audio) for audio in clips]))
