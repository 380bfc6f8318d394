"""Error by depth, and sensitivity by layer."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reporting.diagnosis.stage_errors import Stage

_BLUE, _ORANGE, _GREEN, _RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"


def plot_stages(stages: list[Stage], caption: str, tolerance: float, first_departure: str | None) -> Figure:
    stages = [stage for stage in stages if stage.name not in ("decoder", "joint")]
    names = [stage.name.removeprefix("layer ") for stage in stages]
    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(caption, parse_math=False, fontsize=11)
    errors, sensitivity = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    errors.plot(names, [s.error for s in stages], "o-", color=_BLUE, label="Backend against fp32")
    errors.plot(names, [s.simulated_error for s in stages], "x--", color=_ORANGE, label="Same quantization in PyTorch")
    errors.plot(
        names, [s.departure for s in stages], "s-", color=_GREEN, markersize=4, label="The stage's own departure"
    )
    errors.axhline(tolerance, color=_GREEN, linestyle=":", label="Tolerance for a departure")
    for name, stage in zip(names, stages, strict=True):
        if stage.name == first_departure:
            errors.axvline(name, color=_RED, label=f"First departure: {stage.name}")
    errors.set(ylabel="Relative L2 error", ylim=(0, None))
    errors.legend(frameon=False)
    sensitivity.bar(names, [stage.sensitivity or 0 for stage in stages], color=_BLUE)
    sensitivity.set(xlabel="Stage or layer", ylabel="Output error when only\nthis layer is quantized", ylim=(0, None))
    for label in sensitivity.get_xticklabels():
        label.set_rotation(0 if label.get_text().isdigit() else 90)
    for axes in (errors, sensitivity):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
    return figure
