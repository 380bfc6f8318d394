"""`ship`: one measured export, as the files that an app needs."""

from pathlib import Path

from reporting.commands.runs.folders import claim
from reporting.commands.stored import Folder, load
from reporting.system.progress import Step, announce


def ship(run: Folder, variant: str | None = None, *, out: Folder) -> Path:
    """Without `variant`, the recommended export, or else the only one that passed. Returns the folder."""
    from reporting.analysis.overview import overview_of
    from reporting.analysis.ranking import candidate_of
    from reporting.commands.shipping.choice import choose
    from reporting.commands.shipping.folder import write_shipment

    overview = overview_of(load(run).results)
    entry = choose(overview, variant)
    with claim(Path(out), "shipment") as output:
        with output.staging() as scratch:
            write_shipment(overview, entry, scratch)
            output.set_aside()
        proven = overview.weights == "real" and candidate_of(entry).outcome == "holds"
        announce(Step(f"Shipped {entry.label}." + " The run does not recommend it: README.md says why." * (not proven)))
        return output.path
