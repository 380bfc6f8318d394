"""What unlabelled audio tells about one model. Each step is stored, so previews and exports share and resume it."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from reporting.parakeet.code_hash import hash_code
from reporting.parakeet.conformer import NORMS_PER_LAYER
from reporting.parakeet.features import Preprocessor
from reporting.parakeet.quantization import AUDIO_FILE, own_files
from reporting.parakeet.quantization.compensation import round_compensating, second_moments, stretch_for
from reporting.parakeet.quantization.float_model import FloatModel, matrices_of
from reporting.parakeet.quantization.rounding import Rounded
from reporting.parakeet.quantization.sensitivity import sensitivities
from reporting.parakeet.weights import LayerNorm
from reporting.system.files import hash_of
from reporting.system.progress import Progress, Step

# The backward pass holds every layer's activations, so it takes only the start of a long clip.
_SENSITIVITY_CLIPS, _SENSITIVITY_FEATURES = 16, 1200

Tensors = dict[str, Tensor]


class Calibrator:
    """`folder` holds the audio, and is named after it and the model's weights."""

    def __init__(self, model: FloatModel, folder: Path, group_size: int, progress: Progress) -> None:
        self.model, self.group_size, self.progress = model, group_size, progress
        self._audio = folder / AUDIO_FILE
        edit_read = own_files.fingerprint() if model.is_edited else None
        self.folder = folder / hash_of([model.identity, group_size, hash_code([__name__]), edit_read])[:16]
        self.folder.mkdir(exist_ok=True)

    def sensitivities(self) -> dict[str, float]:
        def find() -> None:
            found = sensitivities(self.model, self._first_clips(), self.group_size)
            self._save("sensitivities", {name: torch.tensor(value) for name, value in found.items()})

        return {name: float(value) for name, value in self._stored("sensitivities", find).items()}

    def apply(self, piece: str, module: nn.Module) -> dict[str, Rounded]:
        """Rescales the piece in place, which changes none of its results. Returns its 4-bit matrices, by path."""
        if piece not in self.model.encoder_pieces:
            return {}
        stored = self._stored(piece, self._round_encoder)
        _stretch(module, stored)
        paths = [key.removesuffix(":integers") for key in stored if key.endswith(":integers")]
        return {path: Rounded(stored[f"{path}:integers"], stored[f"{path}:scales"], 4) for path in paths}

    @cached_property
    def _features(self) -> list[Tensor]:
        preprocessor, clips = Preprocessor(self.model.config.mel_bins), load_file(self._audio)
        return [preprocessor(clips[key], torch.tensor([len(clips[key])]))[0] for key in sorted(clips, key=int)]

    def _first_clips(self) -> Iterator[Tensor]:
        chosen = self._features[:_SENSITIVITY_CLIPS]
        for number, features in enumerate(chosen, 1):
            self.progress(Step("finding the sensitive layers, clip", number, len(chosen)))
            yield features[..., :_SENSITIVITY_FEATURES]

    @torch.no_grad()
    def _round_encoder(self) -> None:
        """Each piece is rounded for the float model's own inputs, so no choice of bits elsewhere changes it."""
        pieces, positions = self.model.encoder_pieces, self.model.piece("positions")
        first = next(index for index, piece in enumerate(pieces) if not self._file(piece).exists())
        if first and self._file(f"before-{pieces[first]}").exists():
            stored = load_file(self._file(f"before-{pieces[first]}"))
            stream = [stored[key] for key in sorted(stored, key=int)]
        else:
            first, stream = 0, self._features

        def run(module: nn.Module, is_layer: bool) -> None:
            stream[:] = [module(x, *positions(x)) if is_layer else module(x) for x in stream]

        stream = list(stream)
        for index, piece in list(enumerate(pieces))[first:]:
            self.progress(Step("calibrating", index + 1, len(pieces)))
            module = self.model.piece(piece)
            rounded = self._round(piece, module, partial(run, module, piece in self.model.layers))
            for following in pieces[index + 1 : index + 2]:
                self._save(f"before-{following}", {str(number): x for number, x in enumerate(stream)})
            self._save(piece, rounded)
            self._file(f"before-{piece}").unlink(missing_ok=True)

    def _round(self, piece: str, module: nn.Module, run: Callable[[], None]) -> Tensors:
        linears = {matrix.path: linear for matrix, linear in matrices_of(piece, module) if not matrix.is_positions}
        inputs: dict[str, list[Tensor]] = {path: [] for path in linears}
        for path, linear in linears.items():
            linear.register_forward_pre_hook(lambda _, given, seen=inputs[path]: seen.append(given[0]))
        # The norms that only linears read can take a rescaling for free. An edit may have given them other readers.
        norm_of: dict[int, str] = {}
        if piece in self.model.layers and piece not in self.model.rebuilt:
            for path in (f"norms.{index}" for index in range(NORMS_PER_LAYER - 1)):
                module.get_submodule(path).register_forward_hook(partial(_note_source, norm_of, path))
        run()

        readers: dict[int, list[str]] = {}
        for path in filter(inputs.get, inputs):
            readers.setdefault(id(inputs[path][0]), []).append(path)
        found: Tensors = {}
        for source, paths in readers.items():
            frames = torch.cat([x.flatten(0, -2) for x in inputs[paths[0]]])
            moments, weights = second_moments(frames), [linears[path].weight.data for path in paths]
            weight = torch.cat(weights)
            if source in norm_of:
                stretch = stretch_for(moments, weights)
                found |= {f"{path}:stretch": stretch.clone() for path in (norm_of[source], *paths)}
                moments, weight = moments / stretch / stretch[:, None], weight * stretch
            rounded = round_compensating(weight, moments, len(frames), math.gcd(self.group_size, weight.shape[1]))
            for key, whole in (("integers", rounded.integers), ("scales", rounded.scales)):
                rows = whole.split([len(each) for each in weights])
                found |= {f"{path}:{key}": own.clone() for path, own in zip(paths, rows, strict=True)}
        return found

    def _stored(self, name: str, make: Callable[[], None]) -> Tensors:
        """One process works at a time, and the others find its results."""
        if not self._file(name).exists():
            lock = FileLock(self.folder / "lock")
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                self.progress(Step("waiting for the same calibration in another process"))
                held = lock.acquire()
            with held:
                if not self._file(name).exists():
                    make()
        return load_file(self._file(name))

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def _save(self, name: str, tensors: Tensors) -> None:
        unfinished = self.folder / "unfinished"
        save_file({key: tensor.contiguous() for key, tensor in tensors.items()}, unfinished)
        unfinished.replace(self._file(name))


def _note_source(norm_of: dict[int, str], path: str, _norm: nn.Module, _inputs: object, output: Tensor) -> None:
    norm_of[id(output)] = path


def _stretch(module: nn.Module, stored: Tensors) -> None:
    for path, inner in module.named_modules():
        if (stretch := stored.get(f"{path}:stretch")) is None:
            continue
        if isinstance(inner, LayerNorm):
            for tensor in inner.parameters():
                tensor.data /= stretch
        else:
            inner.weight.data *= stretch
