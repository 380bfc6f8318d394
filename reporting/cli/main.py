"""The `parakeet-report` command. Each subcommand imports its work only when it runs, which keeps --help quick."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module

import typer

from reporting.cli.common import COMMANDS, say
from reporting.commands.failures import failure_of, is_link_loop
from reporting.system.errors import ReportError
from reporting.system.installed import leave_out_slow_imports
from reporting.system.interrupts import Interrupted, on_interrupt, throw
from reporting.system.progress import announcing_to
from reporting.system.terminal import ignore_closed_pipes

app = typer.Typer(
    help="Export Parakeet TDT to ExecuTorch, measure it, and report where it ran, how fast and how accurately.",
    epilog="Exit codes: 0 no check failed; 1 a variant or check failed; 2 bad input; "
    "3 a required device or runtime is missing; 4 UNDECIDED, with --strict.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _without_tracebacks(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**options: object) -> None:
        try:
            with announcing_to(lambda step: say(str(step))):
                command(**options)
        except (ReportError, OSError, Interrupted, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not is_link_loop(error):
                raise
            failure = failure_of(error, command.__name__)
            say(f"error: {failure.message}")
            raise typer.Exit(failure.exit_code) from None

    return guarded


for name in COMMANDS:
    app.command()(_without_tracebacks(getattr(import_module(f"reporting.cli.{name}"), name)))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("parakeet-report"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def main() -> None:
    leave_out_slow_imports()
    ignore_closed_pipes()
    with on_interrupt(throw):
        app(prog_name="parakeet-report")
