"""The files of a run folder."""

import shlex
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from pathlib import Path

from reporting.commands.output_folder import REPORT_FILES
from reporting.config.interpreters import exporter_environment, runtime_environment, tracer_environment
from reporting.config.load import dump_params
from reporting.config.locations import project_root
from reporting.config.run import Params
from reporting.present.judge import judge
from reporting.results.schema import Failure, Results
from reporting.results.store import load_results, local_paths_file, save_results
from reporting.system.environments.packages import requirements, requirements_in
from reporting.system.errors import MissingRequirement
from reporting.system.files import resolved, write_text
from reporting.system.privacy import clean, clean_logs
from reporting.system.terminal import program

REQUEST, DEVICE, EXPORT, RUN, JUDGED, FAILED = "00_request", "01_device", "02_export", "03_run", "04_judged", "failed"
# A command sets one of these variables to the run folder that it has locked and emptied for its notebooks.
RUNNING, PACKING = "PARAKEET_REPORT_RUNNING", "PARAKEET_REPORT_PACKING"
_NOTICE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<body style="font-family: sans-serif; margin: 2em"><h1>{title}</h1>
<p style="white-space: pre-wrap"><strong>{word}.</strong> {message}</p></body></html>
"""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def params_file(self) -> Path:
        return self.path / "params.yaml"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def kernel_log(self) -> Path:
        return self.logs / "kernel.log"

    @property
    def notebooks(self) -> Path:
        return self.path / "notebooks"

    def stage_file(self, stage: str) -> Path:
        return self.path / "stages" / f"{stage}.json"

    def command(self) -> str:
        """What repeats this folder's run, from the folder that holds `output`."""
        file, root = self.params_file, resolved(project_root())
        return shlex.join([program(), "run", str(file.relative_to(root) if file.is_relative_to(root) else file)])

    def save_params(self, params: Params) -> None:
        write_text(self.params_file, dump_params(params))

    def save_stage(self, stage: str, results: Results) -> None:
        self.stage_file(stage).parent.mkdir(exist_ok=True)
        save_results(results, self.stage_file(stage))

    def load_stage(self, stage: str) -> Results | None:
        return load_results(self.stage_file(stage), local=True) if self.stage_file(stage).exists() else None

    def latest(self) -> Results | None:
        return next(filter(None, map(self.load_stage, (FAILED, JUDGED, RUN, EXPORT, DEVICE))), None)

    def publish(self, results: Results) -> Results:
        """results.json is written last, so it never claims more than the report shows."""
        from reporting.present.write import write_report

        results = judge(results)
        clean_logs(self.logs)
        write_report(results, self.path)
        save_results(results, self.path / "results.json")
        return results

    def withdraw_report(self) -> None:
        for name in (*REPORT_FILES, local_paths_file(Path("results.json"))):
            (self.path / name).unlink(missing_ok=True)

    def post_notice(self, results: Results, failure: Failure) -> None:
        """The smallest truthful report. It stands in while a run is going, and when the real one cannot be made."""
        self.withdraw_report()  # On a full disk, this makes the room.
        results = stopped(results, failure)
        message, word = clean(failure.message), "UNDECIDED" if failure.unfinished else "FAIL"
        page = _NOTICE.format(title=escape(results.title), word=word, message=escape(message))
        write_text(self.path / "report.html", page)
        write_text(
            self.path / "summary.md", f"**{word}**\n\n" + "".join(f"    {row}\n" for row in message.splitlines())
        )
        save_results(results, self.path / "results.json")


def stopped(results: Results, failure: Failure) -> Results:
    results = deepcopy(results)
    results.failure, results.verdict = failure, None
    results.skip_unmeasured("the run did not get that far")
    return results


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
