"""What the notebooks call: the four stages, on one run folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from reporting.commands import freshness, stages
from reporting.commands.failures import failure_of
from reporting.commands.last_parameters import LastParameters
from reporting.commands.output_folder import OutputFolder, claim
from reporting.commands.project import Overrides, ProfileName, default_folder, find_profile
from reporting.commands.request import new_results, params_of
from reporting.commands.run_folder import (
    DEVICE,
    EXPORT,
    FAILED,
    JUDGED,
    PACKING,
    REQUEST,
    RUN,
    RUNNING,
    RunFolder,
    record_environments,
)
from reporting.config.load import dump_params, load_params
from reporting.config.locations import absolute, project_root
from reporting.config.run import Params
from reporting.notebook.cells import show_progress
from reporting.notebook.reading import STAGE_NOTEBOOKS, STAGE_PARAMETERS, check_parameters_cell
from reporting.notebook.views import Run
from reporting.present.judge import judge
from reporting.results.schema import Results
from reporting.system.errors import BadInput
from reporting.system.files import resolved, write_text
from reporting.system.progress import Progress, Step, announcing_to
from reporting.system.terminal import notebook_shell, notice


class Workspace:
    """Each stage first brings the earlier ones up to date.

    Audio and exports have caches of their own, so those stages simply run again. Device setup and measuring are
    reused while their fingerprints hold.
    """

    def __init__(self, params: Params, folder: Path, to_remember: LastParameters | None = None) -> None:
        self.params, self.folder, self._to_remember = params, RunFolder(folder), to_remember
        self._packing = os.environ.get(PACKING) == str(folder)
        self._driven = self._packing or os.environ.get(RUNNING) == str(folder)
        self._request = self._from_command(REQUEST) or new_results(params, self.folder.command())
        self._claim: OutputFolder | None = None

    def set_up(self, afresh: bool = True) -> Run:
        """Decodes the audio, then checks each variant's device, runtime and exporter."""
        results = deepcopy(self._request)
        with self._stage("Device setup", results) as progress:
            if not self._packing:
                stages.find_devices(self.params, results)
            stages.read_audio(self.params, results, progress)
            key = freshness.device_key(self.params)
            if not afresh and (stored := self._stored(DEVICE, key)):
                results.machines, results.warnings = stored.machines, stored.warnings
                results.variants = stored.variants
            else:
                progress(Step("Checking devices and runtimes"))
                if not self._packing:
                    stages.check_devices(self.params, results, progress)
                stages.check_exporters(self.params, results, progress)
            # Only now are the folder, the audio and the devices known to be good.
            if self._to_remember:
                self._to_remember.save()
            return self._finish(DEVICE, results, key)

    def export(self) -> Run:
        """Makes each variant's .pte, or finds it in the cache."""
        results = self._from_command(DEVICE) or self.set_up(afresh=False).results
        with self._stage("Export", results) as progress:
            stages.export(self.params, results, progress)
            return self._finish(EXPORT, results)

    def measure(self, afresh: bool = False) -> Run:
        """Times and transcribes, unless the folder holds measurements of the same programs, audio and settings."""
        results = self._from_command(EXPORT) or self.export().results
        key = freshness.measurement_key(self.params, results)
        playing = {variant.name for variant in results.variants if variant.status == "ok"}
        stored = None if afresh else self._stored(RUN, key)
        with self._stage("Reusing the measurements" if stored else "Measuring", results) as progress:
            if stored:
                stored.clips, results = results.clips, stored
                stages.name_languages(self.params, results)
            else:
                self._set_report_aside()
                stages.measure(self.params, results, progress, self.folder.logs)
            record_environments(self.params, results, self.folder.path / "environments")
            # A crash or a time-out may not happen again, so such a measurement is never reused.
            crashed = any(variant.status == "failed" and variant.name in playing for variant in results.variants)
            return self._finish(RUN, results, "" if crashed else key)

    def report(self, afresh: bool = False) -> Run:
        """Judges the measurements, runs the user's own notebooks, and writes results.json and the report."""
        results = self._from_command(RUN) or self.measure(afresh).results
        with self._stage("Report", results) as progress:
            if self.params.notebooks:
                self._add_sections(results, progress)
            return Run(self.folder.publish(results), self.folder.path)

    def _add_sections(self, results: Results, progress: Progress) -> None:
        from reporting.notebook.sections import run_section

        self.folder.save_stage(JUDGED, judge(deepcopy(results)))
        judged, log = self.folder.stage_file(JUDGED), self.folder.kernel_log
        for number, path in enumerate(self.params.notebooks, len(STAGE_NOTEBOOKS) + 1):
            saved_as = self.folder.notebooks / f"{number:02}_{path.name}"
            results.sections.append(run_section(path, judged, saved_as, log, self.params.cell_timeout, progress))

    @contextmanager
    def _stage(self, title: str, results: Results) -> Iterator[Progress]:
        with show_progress(title) as progress, announcing_to(progress), ExitStack() as stack:
            if not self._driven:
                self._claim = stack.enter_context(claim(self.folder.path, "run"))
                self._adopt_folder()
            try:
                yield progress
            except BaseException as error:
                results.failure = failure_of(error, title.lower())
                if self._driven:
                    with suppress(OSError):
                        self.folder.save_stage(FAILED, results)
                raise

    def _adopt_folder(self) -> None:
        """The folder must not go on showing a report of other parameters."""
        file = self.folder.params_file
        if not file.exists() or file.read_text(encoding="utf-8") != dump_params(self.params):
            self._set_report_aside()
            self.folder.save_params(self.params)

    def _set_report_aside(self) -> None:
        if self._claim and (self.folder.path / "results.json").exists() and (archive := self._claim.set_aside()):
            if (archive / "stages").is_dir():
                shutil.copytree(archive / "stages", self.folder.path / "stages")
            self.folder.save_params(self.params)

    def _from_command(self, stage: str) -> Results | None:
        # Interactively, another notebook may have used the folder since, so the file alone proves nothing.
        return self.folder.load_stage(stage) if self._driven else None

    def _stored(self, stage: str, key: str) -> Results | None:
        with suppress(OSError, BadInput):
            if self._key_file(stage).read_text() == key:
                return self.folder.load_stage(stage)
        return None

    def _finish(self, stage: str, results: Results, key: str = "") -> Run:
        results.title, results.params = self._request.title, self._request.params
        requested = {variant.name: variant.options for variant in self._request.variants}
        for variant in results.variants:
            variant.options = requested[variant.name]
        self._key_file(stage).unlink(missing_ok=True)
        self.folder.save_stage(stage, results)
        if key:
            write_text(self._key_file(stage), key)
        return Run(results, self.folder.path)

    def _key_file(self, stage: str) -> Path:
        return self.folder.stage_file(stage).with_suffix(".key")


def open_workspace(
    profile: ProfileName | None = "smoke", overrides: Overrides | None = (), out: str | Path | None = None
) -> Workspace:
    """Validates a notebook's parameters. The folder is `output/PROFILE-notebook` unless `out` names another.

    A `profile` or `overrides` of None stands for what a notebook last ran with. With no `profile`, so does no `out`.
    """
    check_parameters_cell(STAGE_PARAMETERS)
    if not isinstance(out, str | Path | None):
        raise BadInput(f"`out` takes a folder's path, such as 'output/mine', and not {out!r}.")
    if out and (requested := _requested(folder := resolved(absolute(out)), overrides or ())):
        return Workspace(requested, folder)
    given, last = {"profile": profile, "overrides": overrides, "out": out}, LastParameters.load()
    followed = [name for name, value in given.items() if value is None and (name != "out" or profile is None)]
    if followed:
        values = ", ".join(map(last.describe, followed))
        notice(f"None stands for what ran last: {values}. Set a value to replace it.")
    out = last.out if "out" in followed else out
    profile = last.profile if profile is None else profile
    overrides = last.overrides if overrides is None else overrides
    params = load_params(find_profile(profile), overrides)
    folder = resolved(project_root() / Path(out or default_folder(profile, "-notebook")).expanduser())
    chosen = LastParameters.of(profile, overrides, folder if out else None, params)
    return Workspace(params, folder, chosen if followed or notebook_shell() else None)


def _requested(folder: Path, overrides: Overrides) -> Params | None:
    """What the driving command has validated. Its paths may be another machine's."""
    if str(folder) not in (os.environ.get(RUNNING), os.environ.get(PACKING)):
        return None
    if overrides:
        raise BadInput("The notebook changes `overrides`, so params.yaml would not describe the run. Use -p instead.")
    request = RunFolder(folder).load_stage(REQUEST)
    return params_of(request) if request else None
