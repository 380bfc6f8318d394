"""`run`: from parameters to a report, through the four notebooks."""

from dataclasses import replace
from pathlib import Path

from reporting.commands.driver import Folder, drive, published, read_notebooks, reading_inputs
from reporting.commands.runs.folders import claim
from reporting.commands.runs.project import Overrides, Profile, default_folder
from reporting.commands.runs.request import request_for
from reporting.commands.workspace import RUNNING
from reporting.notebook import reading as books
from reporting.notebook.views import Run


def run(
    profile: Profile = "quick",
    overrides: Overrides = (),
    out: Folder | None = None,
    *,
    shard: str | None = None,
    notebooks: Folder | None = None,
    strict: bool = False,
) -> Run:
    """Always measures afresh. Bad parameters raise BadInput; any later failure is in the returned run."""
    suffix = f"-shard-{shard.replace('/', '-of-')}" if shard else ""
    path = Path(out or default_folder(profile, suffix))
    with reading_inputs(path, "run"):
        request = request_for(profile, overrides, shard)
        stages = read_notebooks(request, books.STAGE_NOTEBOOKS, notebooks)
    with claim(path, "run") as output:
        return replace(drive(output, request, stages, RUNNING, published), strict=strict)
