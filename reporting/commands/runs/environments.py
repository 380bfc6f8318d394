"""A run folder's record of every package that the run used."""

from contextlib import suppress
from pathlib import Path

from reporting.config.interpreters import exporter_environment, runtime_environment, tracer_environment
from reporting.config.run import Params
from reporting.results.schema import Results
from reporting.system.environments.packages import requirements, requirements_in
from reporting.system.errors import MissingRequirement
from reporting.system.files import write_text


def record_environments(params: Params, results: Results, folder: Path) -> None:
    """A requirements file for the tool's own interpreter, and one for each other."""
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob("*.txt"):
        if earlier.read_bytes().startswith(b"# It "):
            earlier.unlink()
    write_text(folder / "parakeet-report.txt", "\n".join([*requirements(), ""]))
    names: dict[Path, str] = {}
    uses: dict[Path, list[str]] = {}
    outcomes = {outcome.name: outcome for outcome in results.variants if outcome.status != "skipped"}
    for variant in (variant for variant in params.variants if variant.name in outcomes):
        profile = outcomes[variant.name].profile
        for role, managed, named in [
            ("exported", exporter_environment(params, variant), variant.export_python),
            ("ran", runtime_environment(params, variant), params.runtime_of(variant).python),
            ("traced", tracer_environment(params, variant) if profile and profile.operators else None, None),
        ]:
            if python := managed.python if managed else named:
                names.setdefault(python, managed.name if managed else f"named-{len(names) + 1}")
                uses.setdefault(python, []).append(f"# It {role} {variant.name}")
    for python, name in names.items():
        with suppress(MissingRequirement):  # Its variants have failed with the same cause.
            write_text(folder / f"{name}.txt", "\n".join([*uses[python], *requirements_in(python), ""]))
