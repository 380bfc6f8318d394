"""The plot of each export's loss as conditions get harder."""

from reporting.analysis.choice import loss_of
from reporting.analysis.overview import Overview
from reporting.present.canvas import LINE_INCHES, MUTED, WASH, Plot, finish, mark_of, new_figure, styled
from reporting.present.wording import condition_name, percent, points, stand_in


def conditions_plot(overview: Overview) -> Plot | None:
    whole, conditions = overview.groups[0], [group for group in overview.groups if group.kind == "condition"]
    # Silence has no words to lose, and a table of its own.
    groups = [whole, *(group for group in conditions if group.name != "no-speech")]
    losses = {
        entry: found
        for entry in overview.entries
        if (found := {index: loss for index, group in enumerate(groups) if (loss := loss_of(entry, group))})
    }
    if len(groups) < 2 or not losses or not (reference := next(iter(losses)).reference):
        return None
    own = [rate.value if (rate := reference.rate_in(group, reference.best_score)) else 0.0 for group in groups]
    order = sorted(range(len(groups)), key=lambda index: (index > 0, own[index]))
    names = ["as recorded", *map(condition_name, groups[1:])]
    with styled():
        figure = new_figure(0.8 + 2 * LINE_INCHES * len(groups), list(losses))
        axes = figure.subplots()
        axes.use_sticky_edges = False
        allowed = {index: loss.allowed for found in losses.values() for index, loss in found.items()}
        axes.barh(range(len(order)), [100 * allowed.get(index, 0) for index in order], 1, color=WASH, zorder=0)
        axes.axvline(0, color=MUTED, lw=0.8)
        for place, (entry, found) in enumerate(losses.items()):
            rows = [row for row, index in enumerate(order) if index in found]
            heights = [row + 0.8 * ((place + 0.5) / len(losses) - 0.5) for row in rows]
            axes.plot(
                [100 * found[order[row]].rate.value for row in rows], heights, lw=0, markersize=5, **mark_of(entry)
            )
        axes.set_yticks(range(len(order)), [f"{names[index]}\n({percent(own[index], 0)})" for index in order])
        axes.set(xlabel="Loss (points of WER)", ylim=(len(order) - 0.5, -0.5))
        axes.grid(axis="y", visible=False)
        axes.set_yticks([row + 0.5 for row in range(len(order) - 1)], minor=True)
        axes.tick_params(which="minor", length=0)
        axes.grid(axis="y", which="minor")
        alt = "; ".join(
            f"{entry.label}: {', '.join(f'{names[index]} {points(loss.rate.value)}' for index, loss in found.items())}"
            for entry, found in losses.items()
        )
        caption = (
            "Against the fp32 reference, whose own error rate stands in brackets. Left is better, and grey is what is "
            "allowed. The table by condition has the intervals."
        )
        return finish(figure, "Loss as conditions get harder", caption, alt, stand_in(overview.weights))
