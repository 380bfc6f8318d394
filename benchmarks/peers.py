"""A worker whose engine is a peer's: `peers.py graphed`, `peers.py compiled` or `peers.py slowed SHARE`."""

import os
import sys
from functools import partial
from pathlib import Path
from time import perf_counter

# Only the package is wanted from the checkout, for interpreters that do not have it installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from reporting.backends.executorch.engine import ProgramEngine
from reporting.measure import worker


class Slowed(ProgramEngine):
    """Spins after each call for a share of the time that the call took."""

    share = 0.0

    def call(self, method, *inputs):
        start = perf_counter()
        outputs = super().call(method, *inputs)
        deadline = start + (perf_counter() - start) * (1 + self.share)
        while perf_counter() < deadline:
            pass
        return outputs


class PeerWorker(worker.Worker):
    def __init__(self, job, plan, target):
        kind, *arguments = sys.argv[1:]
        super().__init__(job, plan, target)
        if kind == "slowed":
            Slowed.share = float(arguments[0])
            self.loader.load = partial(Slowed, self.loader.bindings, *self.loader.files)
        else:
            from graphed import GraphedEngine

            self.loader.load = partial(GraphedEngine, Path(job.model_folder), kind == "compiled")


if __name__ == "__main__":
    os.environ["PARAKEET_REPORT_REPLIES"] = str(os.dup(1))
    os.dup2(2, 1)
    worker.Worker = PeerWorker
    worker.serve()
