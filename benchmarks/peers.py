"""A worker whose engine is a peer's: `peers.py cuda-graph` or `peers.py slowed SHARE`."""

import os
import sys
from functools import partial
from pathlib import Path
from time import perf_counter

# Only the package is wanted from the checkout, for interpreters that do not have it installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from reporting.engine.program import ProgramEngine
from reporting.measure import worker


def cuda_graph_encoder(folder, precision, threads):
    import torch

    from reporting.backends.torch.engine import EagerEngine

    class Replayed(EagerEngine):
        """transformers' encoder without masks, captured once for each length. Both copies are timed, as ours are."""

        graphs = {}  # noqa: RUF012

        @torch.inference_mode()
        def encode(self, features):
            mel = features["input_features"][:, :-1]
            if mel.shape not in self.graphs:
                static = mel.to("cuda", self._dtype)
                self.model.get_audio_features(static)
                with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
                    output = self.model.get_audio_features(static).pooler_output
                self.graphs[mel.shape] = graph, static, output
            graph, static, output = self.graphs[mel.shape]
            static.copy_(mel.to("cuda"))
            graph.replay()
            return output.cpu().numpy()

    return Replayed(folder, precision, "cuda", threads)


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
        plan.decode = plan.decode and kind == "slowed"
        super().__init__(job, plan, target)
        if kind == "slowed":
            Slowed.share, self.loader.engine = float(arguments[0]), Slowed
        else:
            self.loader.load = partial(cuda_graph_encoder, Path(job.model_folder), job.precision)


if __name__ == "__main__":
    os.environ["PARAKEET_REPORT_REPLIES"] = str(os.dup(1))
    os.dup2(2, 1)
    worker.Worker = PeerWorker
    worker.serve()
