"""`diagnose`: the layer in which a variant goes wrong."""

from typing import TYPE_CHECKING

from reporting.commands.runs.project import Overrides, Profile, find_profile
from reporting.config.load import load_params
from reporting.config.run import Params
from reporting.notebook.cell_progress import show_progress
from reporting.notebook.reading import check_parameters_cell

if TYPE_CHECKING:
    from reporting.commands.diagnosis.findings import Findings


def diagnose(profile: Profile | Params, variant: str, clip: str | None = None, overrides: Overrides = ()) -> "Findings":
    """Compares one variant with the fp32 reference, stage by stage and layer by layer."""
    from reporting.commands.diagnosis.diagnose import diagnose as diagnose_variant

    check_parameters_cell(("profile", "variant", "clip", "overrides"))
    params = profile if isinstance(profile, Params) else load_params(find_profile(profile), overrides)
    with show_progress("Diagnosis") as progress:
        return diagnose_variant(params, str(variant), clip, progress=progress)
