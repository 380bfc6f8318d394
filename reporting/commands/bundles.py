"""`pack` and `unpack`: the two ends of a run that is measured on another machine."""

import shutil
from dataclasses import replace
from pathlib import Path

from reporting.commands.driver import Folder, drive, published, read_notebooks, reading_inputs
from reporting.commands.runs.folders import REPORT_FILES, claim
from reporting.commands.runs.project import Overrides, Profile, default_folder
from reporting.commands.runs.request import params_of, request_for
from reporting.commands.runs.run_folder import EXPORT, RunFolder
from reporting.commands.stages import name_languages
from reporting.commands.workspace import PACKING, RUNNING
from reporting.notebook import reading as books
from reporting.notebook.views import Run
from reporting.results.schema import Results
from reporting.results.store import local_paths_file
from reporting.system.errors import BadInput
from reporting.system.files import resolved
from reporting.system.progress import Progress


def pack(profile: Profile, overrides: Overrides = (), *, out: Folder, notebooks: Folder | None = None) -> Run:
    """Exports here, and writes a bundle that measures on another machine."""
    from reporting.measure.bundle.layout import MEASURED
    from reporting.measure.bundle.packing import pack_bundle

    with reading_inputs(Path(out), "bundle"):
        request = request_for(profile, overrides)
        stages = read_notebooks(request, (books.DEVICE_SETUP, books.EXPORT), notebooks)

    def write_bundle(folder: RunFolder, progress: Progress) -> Results:
        results = folder.load_stage(EXPORT)
        if results is None:
            raise BadInput(f"{books.EXPORT} ended without calling export().")
        with output.staging() as scratch:
            pack_bundle(params_of(request), results, scratch, progress)
            for file in (*(folder.path / name for name in REPORT_FILES), folder.params_file):
                file.unlink(missing_ok=True)
                local_paths_file(file).unlink(missing_ok=True)
        shutil.rmtree(folder.stage_file(EXPORT).parent)
        output.own([MEASURED])  # So that packing again moves the other machine's results aside too.
        return results

    with claim(Path(out), "bundle") as output:
        return drive(output, request, stages, PACKING, write_bundle)


def unpack(bundle: Folder, out: Folder | None = None, *, notebooks: Folder | None = None, strict: bool = False) -> Run:
    """Checks a measured bundle's hashes, and makes a run folder of its results."""
    from reporting.measure.bundle.packing import unpack_bundle

    source = resolved(bundle)
    path = Path(out or default_folder(source, "-unpacked"))
    with reading_inputs(path, "run"):
        measured = unpack_bundle(source)
        name_languages(params_of(measured), measured)
        if any(resolved(own).is_relative_to(source) for own in params_of(measured).notebooks):
            raise BadInput(f"{bundle} asks to run a notebook that it holds. A bundle brings home results, not code.")
        stages = read_notebooks(measured, (books.COMPARE,), notebooks)
    with claim(path, "run") as output:
        return replace(drive(output, measured, stages, RUNNING, published, measured=True), strict=strict)
