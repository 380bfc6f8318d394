"""A worker whose engine is a peer's: `peers.py onnx FILE`, `peers.py cuda-graph` or `peers.py slowed SHARE`."""

import os
import sys
from functools import partial
from pathlib import Path
from time import perf_counter

# Only the package is wanted from the checkout, for interpreters that do not have it installed.
sys.path.append(str(Path(__file__).resolve().parents[1]))

from reporting.device.machine import usable_cores
from reporting.engine.program import ProgramEngine
from reporting.measure import worker


class OnnxEncoder:
    """ONNX Runtime with its default optimisations."""

    def __init__(self, file, folder, threads):
        import onnxruntime
        import transformers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or len(usable_cores())
        self.session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self.features = transformers.ParakeetFeatureExtractor.from_pretrained(folder)
        self.busy_s, self.versions = 0.0, {"onnxruntime": onnxruntime.__version__}

    def preprocess(self, audio):
        features = self.features(audio, sampling_rate=16000, return_tensors="np")["input_features"]
        return features[:, :-1].transpose(0, 2, 1).copy()

    def encode(self, features):
        return self.session.run(None, {"features": features})[0]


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
        elif kind == "onnx":
            self.loader.load = partial(OnnxEncoder, arguments[0], job.model_folder)
        else:
            self.loader.load = partial(cuda_graph_encoder, Path(job.model_folder), job.precision)


if __name__ == "__main__":
    os.environ["PARAKEET_REPORT_REPLIES"] = str(os.dup(1))
    os.dup2(2, 1)
    worker.Worker = PeerWorker
    worker.serve()
