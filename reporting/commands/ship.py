"""`ship`: one measured export, as an app."""

from pathlib import Path

from reporting.commands.runs.folders import claim
from reporting.commands.stored import Folder
from reporting.config.locations import absolute
from reporting.results.store import load_results
from reporting.system.terminal import notice


def ship(run: Folder, variant: str | None = None, *, out: Folder, untested: bool = False) -> Path:
    """Without `variant`, the run's pick. Unless `untested`, the folder has to give the measured words. Returns it."""
    from reporting.analysis.decision import decide
    from reporting.commands.shipping.choice import choose
    from reporting.commands.shipping.folder import measured_model, write_app, write_hashes
    from reporting.commands.shipping.pages import standing_of, write_pages
    from reporting.commands.shipping.trial import try_folder

    decision = decide(load_results(absolute(run), local=True))
    entry = choose(decision, variant)
    model, max_seconds = measured_model(entry), entry.settings.max_seconds
    assert max_seconds
    with claim(Path(out), "shipment") as output:
        with output.staging() as scratch:
            constants = write_app(entry.variant, model, max_seconds, scratch)
            if not untested:
                try_folder(scratch, entry.results, entry.variant)
            write_pages(decision, entry, model, constants, not untested, scratch)
            write_hashes(scratch)
            output.set_aside()
        notice(standing_of(decision, entry))
        notice("The folder was not tried." if untested else "Its transcribe.py gave the measured words.")
        return output.path
