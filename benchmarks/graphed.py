"""The whole pipeline in PyTorch's own operators, in fp16, as CUDA graphs that are captured for each clip's length."""

import numpy as np
import torch

from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.parakeet.conformer import Layout
from reporting.parakeet.features import Preprocessor
from reporting.parakeet.tdt.decoding import MAX_SYMBOLS_PER_FRAME

STEPS_A_GRAPH = 8


class ForEager(Modules):
    layout = Layout(wide=True)


class ForTheCompiler(Modules):
    layout = Layout(wide=True, taps=True)


def captured(function):
    """Returns what replays the function, and gives its outputs."""
    for _ in range(2):
        function()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        outputs = function()
    return lambda: graph.replay() or outputs


class GraphedEngine:
    """Nothing waits for the GPU between the audio and the frames, so only the whole time compares with an export's."""

    busy_s = 0.0

    def __init__(self, folder, compiled, threads=None, device="cuda"):
        torch.set_grad_enabled(False)
        modules = (ForTheCompiler if compiled else ForEager)(folder, Recipe(backend="cuda", precision="fp16"))
        self.device, self.blank, self.decoder = device, modules.config.blank, self
        self.versions = {"torch": str(torch.__version__)}
        self.features = Preprocessor(modules.config.mel_bins, torch.float16).to(device)
        self.encoder = modules.encoder(map(modules.layer, range(modules.config.layers))).to(device)
        methods = modules.decoding()
        self.advance, self.joint = (methods[name].module.to(device) for name in ("decoder_step", "joint"))
        token, h, c = (tensor.to(device) for tensor in methods["decoder_step"].inputs)
        # The frame, the tokens emitted at it, the prediction, h and c.
        self.first_state = [token.flatten(), token.flatten(), *self.advance(token + self.blank, h, c)]
        self.state = [tensor.clone() for tensor in self.first_state]
        if compiled:
            self.step = torch.compile(self.step, dynamic=False)
            for module in (self.encoder.subsampling, *self.encoder.layers):
                module.compile(dynamic=False)
        self.graphs = {}

    def step(self, frames, frame, emitted_here, *old):
        """One choice, without branches. Past the last frame it changes nothing."""
        token, duration = self.joint(frames[:, frame.clamp(max=frames.shape[1] - 1)], old[0])
        emits = (token.flatten() != self.blank) & (frame < frames.shape[1])
        new = [torch.where(emits, *pair) for pair in zip(self.advance(token, *old[1:]), old, strict=True)]
        moves = (duration.flatten() > 0) | ~emits | (emitted_here + 1 == MAX_SYMBOLS_PER_FRAME)
        frame = frame + moves * duration.flatten().clamp(min=1)
        return torch.where(emits, token.flatten(), self.blank), [frame, ~moves * (emitted_here + 1), *new]

    def capture(self, samples):
        audio, length = torch.zeros(samples, device=self.device), torch.tensor([samples], device=self.device)

        def keep(state):
            torch._foreach_copy_(self.state, state)

        def to_frames():
            keep(self.first_state)
            return self.encoder(*self.features(audio, length))[0]

        def some_tokens():
            tokens, state = [], self.state
            for _ in range(STEPS_A_GRAPH):
                token, state = self.step(frames, *state)
                tokens.append(token)
            keep(state)
            return torch.cat([state[0], *tokens])

        encode = captured(to_frames)
        frames = encode()
        return audio, encode, captured(some_tokens)

    def preprocess(self, audio):
        if len(audio) not in self.graphs:
            self.graphs[len(audio)] = self.capture(len(audio))
        on_device, encode, self.some_tokens = self.graphs[len(audio)]
        on_device.copy_(torch.from_numpy(audio))
        return encode

    def encode(self, replay):
        return replay().cpu().numpy()

    def decode(self, frames):
        frame, tokens = 0, []
        while frame < frames.shape[1]:
            frame, *chosen = self.some_tokens().tolist()
            tokens += [token for token in chosen if token != self.blank]
        return tokens

    def state_is_finite(self):
        return bool(np.isfinite(self.state[-1].cpu().numpy()).all())
