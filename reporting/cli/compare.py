from pathlib import Path
from typing import Annotated

import typer

from reporting.cli.common import StrictOption, say, show_verdict


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="The run folder to compare against.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The run folder to gate.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: output/compare]")] = None,
    latency: Annotated[float | None, typer.Option(help="Tolerated rise in inference time: 0.05 is 5%.")] = None,
    size: Annotated[float | None, typer.Option(help="Tolerated rise in file size.")] = None,
    memory: Annotated[float | None, typer.Option(help="Tolerated rise in peak memory.")] = None,
    wer: Annotated[float | None, typer.Option(help="Tolerated rise in WER: 0.005 is half a point.")] = None,
    strict: StrictOption = False,
) -> None:
    """Put two runs side by side, and gate on regressions.

    Exits 1 on a regression, and 2 if the runs are not comparable. Thresholds default to NEW's `gate` parameters.
    """
    from reporting.commands import stored

    flags = {"latency": latency, "size": size, "memory": memory, "wer": wer}
    compared = stored.compare(
        base, new, out, strict=strict, **{name: value for name, value in flags.items() if value is not None}
    )
    show_verdict(compared)
    say(f"Comparison: {compared.folder}")
    raise typer.Exit(compared.exit_code)
