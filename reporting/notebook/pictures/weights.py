"""What 4 bits do to one matrix, and where the model's bytes are."""

from collections import Counter
from math import prod

import numpy as np
from safetensors import safe_open

from reporting.parakeet.folder import weight_files
from reporting.parakeet.source import resolve_model
from reporting.parakeet.standins import tensor_shapes
from reporting.present.canvas import INK, MUTED, Plot, finish, new_figure
from reporting.present.palette import colour_of
from reporting.present.wording import megabytes, stand_in
from reporting.results.schema import Results

MATRIX = "encoder.layers.0.feed_forward1.linear1.weight"
ROWS, GROUP, GROUPS, HIGHEST = 32, 32, 3, 7
PARTS = {
    "feed_forward": "Feed-forward",
    "self_attn": "Attention",
    "subsampling": "Subsampling",
    ".conv.": "Convolution",
    "embedding": "Decoder's embedding",
    "decoder.": "Decoder",
    "joint.": "Joint",
    "": "Projection and norms",
}
# A group of 4-bit weights also has a 16-bit scale.
BYTES = {"fp32": 4, "fp16": 2, "8 bits": 1, "4 bits": 0.5 + 2 / GROUP}
NO_MODEL = "The run has not loaded a model yet."


def rounding(results: Results) -> Plot | str:
    if results.model is None:
        return NO_MODEL
    for file in weight_files(resolve_model(results.model.name).folder):
        with safe_open(file, "numpy") as tensors:
            if MATRIX in tensors.keys():  # noqa: SIM118
                if (stored := tensors.get_slice(MATRIX)).get_dtype() == "BF16":
                    return "This model's weights are bfloat16, which numpy cannot read for the picture."
                before = np.asarray(stored[:ROWS], np.float32)[:, : GROUPS * GROUP]
    groups = before[:, : before.shape[1] // GROUP * GROUP].reshape(len(before), -1, GROUP)
    scales = np.abs(groups).max(axis=2, keepdims=True).clip(1e-12) / HIGHEST
    rounded = np.round(groups / scales) * scales
    before, after = groups.reshape(len(groups), -1), rounded.reshape(len(groups), -1)
    figure = new_figure(3.6)
    figure.set_figwidth(9)
    axes = figure.subplot_mosaic("abc;ddd", height_ratios=(2, 3))
    reach = np.quantile(np.abs(before), 0.99)
    for key, title, values in (("a", "Before", before), ("b", "After", after), ("c", "Difference", after - before)):
        axes[key].imshow(values, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
        axes[key].set(title=title, xticks=[], yticks=[])
    line = axes["d"]
    line.hlines(np.arange(-HIGHEST, HIGHEST + 1) * scales[0, 0], -1, GROUP, color=MUTED, lw=0.3)
    line.plot(groups[0, 0], "o", color=INK, markerfacecolor="none", label="Before")
    line.plot(rounded[0, 0], "o", color=colour_of(1), markersize=3.5, label="After")
    line.set(title=f"The first group of {GROUP} weights, and the levels that its scale allows", xticks=[])
    line.grid(visible=False)
    figure.legend(loc="outside lower left", ncols=2)
    error = np.linalg.norm(after - before) / np.linalg.norm(before)
    caption = (
        f"A corner of the first feed-forward matrix. Rounding to the nearest level moves it by {error:.0%}. "
        "This is the plainest rule: an export also searches for each group's best scale."
    )
    return finish(figure, "A matrix before and after 4-bit rounding", caption, caption, _stand_in(results))


def size_by_part(results: Results) -> Plot | str:
    if results.model is None:
        return NO_MODEL
    counts: Counter[str] = Counter()
    for name, shape in tensor_shapes(resolve_model(results.model.name).config):
        part = next(title for word, title in PARTS.items() if word in name and (len(shape) > 1 or not word))
        counts[part] += prod(shape)
    files = {f"{each.name}'s file": each.export.size_bytes for each in results.variants if each.export}
    figure = new_figure(2.6 + 0.3 * len(files))
    figure.set_figwidth(9)
    axes, left = figure.subplots(), np.zeros(len(BYTES))
    for index, (part, weights) in enumerate(counts.most_common()):
        sizes = weights * np.array(list(BYTES.values())) / 1e6
        axes.barh(
            list(BYTES), sizes, left=left, color=colour_of(index), label=f"{part}, {weights / counts.total():.1%}"
        )
        left += sizes
    axes.bar_label(axes.containers[-1], [megabytes(total * 1e6) for total in left], padding=4)  # type: ignore[arg-type]
    bars = axes.barh(list(files), [size / 1e6 for size in files.values()], color=MUTED)
    axes.bar_label(bars, list(map(megabytes, files.values())), padding=4)
    axes.set(xlabel="MB", xlim=(0, 1.12 * axes.get_xlim()[1]))
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside right center")
    caption = (
        "The coloured bars count the weights alone, all at one width. A real file, in grey, also holds the program, "
        "its tables of positions and pitches, and small matrices that stay in float. In a tiny model those weigh most."
    )
    return finish(figure, "Size by part", caption, caption, _stand_in(results))


def _stand_in(results: Results) -> str:
    return stand_in(results.model.weights).partition(",")[0] if results.model else ""
