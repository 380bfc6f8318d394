"""Error by depth, and sensitivity by layer."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reporting.commands.diagnosis.findings import Findings

_BLUE, _ORANGE, _GREEN, _RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"


def plot_stages(findings: Findings) -> Figure:
    stages = findings.stages
    names = [stage.name.removeprefix("layer ") for stage in stages]
    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(findings.caption(), parse_math=False, fontsize=11)
    errors, sensitivity = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    # Decoding's stages do not continue the encoder's stream, so no line leads to them.
    encoder = sum(stage.kind == "encoder" for stage in stages)
    for values, marker, line, colour, legend in (
        ([stage.error for stage in stages], "o", "-", _BLUE, "Backend against fp32"),
        ([stage.simulated_error for stage in stages], "x", "--", _ORANGE, "Same quantization in PyTorch"),
        ([stage.departure for stage in stages], ".", "-", _GREEN, "The stage's own departure"),
        ([*map(findings.tolerance_of, stages)], "_", ":", _GREEN, "Tolerance for a departure"),
    ):
        errors.plot(names[:encoder], values[:encoder], marker + line, color=colour, label=legend)
        errors.plot(names[encoder:], values[encoder:], marker, color=colour)
    if first := findings.first_departure:
        errors.axvline(first.removeprefix("layer "), color=_RED, label=f"First departure: {first}")
    errors.set(ylabel="Relative L2 error\n(joint: choices that differ)", ylim=(0, None))
    errors.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=9)
    sensitivity.bar(names, [stage.sensitivity or 0 for stage in stages], color=_BLUE)
    sensitivity.set(xlabel="Stage or layer", ylabel="Output error when only\nthis layer is quantized", ylim=(0, None))
    for label in sensitivity.get_xticklabels():
        label.set_rotation(0 if label.get_text().isdigit() else 90)
    for axes in (errors, sensitivity):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
    return figure
