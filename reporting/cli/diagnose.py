import logging
from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import OverridesOption, ProfileArgument, show
from reporting.system.errors import BadInput


def diagnose(
    profile: ProfileArgument,
    variant: Annotated[str, typer.Option(metavar="NAME", help="One of the parameters' variants, or any name.")],
    overrides: OverridesOption = None,
    clip: Annotated[str | None, typer.Option(metavar="ID", help="[default: the clip nearest 7.2 s]")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")] = None,
) -> None:
    """Find the layer in which a variant goes wrong.

    Exits 1 if a stage departs from PyTorch with the same quantization.
    """
    from reporting.commands.diagnosis.diagnose import diagnose as diagnose_variant

    if plot and (plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir()):
        raise BadInput(f"--plot takes a .png, .svg or .pdf file in a folder that exists, not {plot}.")
    for noisy in ("torchao", "torch.utils._pytree"):  # On import they warn of features that no diagnosis uses.
        logging.getLogger(noisy).setLevel(logging.ERROR)
    findings = diagnose_variant(profile, variant, clip, overrides or ())
    show("\n".join([*findings.summary(), "", findings.table()]))
    if plot:
        findings.plot().savefig(plot)
    raise typer.Exit(int(findings.first_departure is not None))
