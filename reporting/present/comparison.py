"""A comparison of two runs, as the verdict and the table that its page and its summary share."""

from collections.abc import Iterator

from reporting.analysis.overview import STAND_INS
from reporting.analysis.regression import Comparison, Pair
from reporting.analysis.timing import weights_of
from reporting.analysis.wording import count
from reporting.present.evidence import DELTA_HEADER, delta_rows
from reporting.present.palette import colour_of
from reporting.present.provenance import provenance_of, started_text
from reporting.present.tables import Cell, Table, table
from reporting.present.templating import render
from reporting.present.verdict import Verdict
from reporting.results import Results

WORDS = {0: "Pass", 1: "Fail", 2: "Refused"}


def comparison_verdict(comparison: Comparison) -> Verdict:
    outcomes = [delta.outcome for pair in comparison.pairs for delta in pair.deltas]
    compared = count(sum(bool(pair.deltas) for pair in comparison.pairs), "variant")
    if comparison.refusals:
        reason = "These runs are not comparable, so the gate was not applied."
    elif comparison.regressions:
        reason = f"{count(len(comparison.regressions), 'regression')}."
    else:
        tally = [f"{outcomes.count(kind)} {kind}" for kind in ("improved", "inconclusive") if kind in outcomes]
        reason = f"No regression in {compared}." + f" Of {len(outcomes)} measures, {' and '.join(tally)}." * bool(tally)
    devices = {variant.device.name: variant.device for variant in comparison.new.variants if variant.device}
    stand_ins = {STAND_INS.get(weights_of(run)) for run in (comparison.base, comparison.new)}
    caveats = [f"Not the real weights: {stand_in}." for stand_in in sorted(filter(None, stand_ins))]
    return Verdict(comparison.exit_code == 0, reason, "", list(devices.values()), caveats)


def comparison_table(comparison: Comparison) -> Table:
    def rows() -> Iterator[list[str | Cell]]:
        for index, pair in enumerate(comparison.pairs):
            name = Cell(pair.label, "software renderer" * _on_software(pair), colour=colour_of(index))
            before, after = (variant.status if variant else "absent" for variant in (pair.base, pair.new))
            if before != after or not pair.deltas:
                outcome = Cell("newly fails", tone="bad") if pair.newly_fails else Cell("")
                yield [name, "status", before, after, "", "", outcome]
                name = Cell("")
            yield from delta_rows(name, pair.deltas, gated=not comparison.refusals)

    caption = "Intervals are 95%. Separate runs did not take turns, so any drift between them counts as a change."
    return table("", DELTA_HEADER, rows(), caption, prose=(1, 6))


def describe_run(results: Results) -> str:
    return ", ".join(filter(None, [results.title, started_text(results), (results.commit or "")[:10]]))


def comparison_html(comparison: Comparison) -> str:
    return render(
        "comparison.html.j2",
        title="Base against new",
        comparison=comparison,
        word=WORDS[comparison.exit_code],
        verdict=comparison_verdict(comparison),
        table=comparison_table(comparison),
        facts=[f"Base: {describe_run(comparison.base)}", f"New: {describe_run(comparison.new)}"],
        runs={"Base run": list(provenance_of(comparison.base)), "New run": list(provenance_of(comparison.new))},
    )


def _on_software(pair: Pair) -> bool:
    return any(variant and variant.device and variant.device.kind == "software" for variant in (pair.base, pair.new))
