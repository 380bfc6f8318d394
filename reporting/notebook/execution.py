"""Executes one notebook with papermill, so that every way of not finishing is an error that names its cause."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from reporting.notebook.cell_progress import METADATA_KEY
from reporting.notebook.kernel import Kernel
from reporting.notebook.outputs import put_failure_on_top, shorten_streams
from reporting.notebook.reading import Notebook
from reporting.system.errors import ReportError
from reporting.system.files import write_text
from reporting.system.interrupts import on_interrupt
from reporting.system.privacy import clean
from reporting.system.progress import Progress, Step
from reporting.system.spawning import describe_exit

_ENGINE = "parakeet-report"
_START_SECONDS = 120
# Notebooks share a kernel, to pay for its start and imports once, but no variables.
_RESET = """get_ipython().reset(new_session=True, aggressive=False)
__import__("os").chdir({cwd!r})
__import__("sys").path.append({folder!r})
__import__("reporting.system.installed").system.installed.leave_out_slow_imports()
__import__("reporting.notebook.outputs").notebook.outputs.offer_tables_as_csv()"""


class _Client(PapermillNotebookClient):  # type: ignore[misc]
    """Relays progress, and limits the time that a cell spends outside the stages, which have limits of their own."""

    def __init__(self, manager: Any, job: "_Job") -> None:
        super().__init__(manager, km=job.kernel, coalesce_streams=True, startup_timeout=_START_SECONDS)
        self.job, self.cell_index, self.open_stages = job, 0, 0
        self.watchdog: threading.Timer | None = None

    def execute_cell(self, cell: NotebookNode, index: int) -> None:
        if self.job.kernel.stopped_by:
            raise self.job.kernel.stopped_by
        self.cell_index = index
        self.watch(True)
        try:
            super().execute_cell(cell, index)
        finally:
            self.watch(False)

    def process_message(self, message: dict[str, Any], *arguments: Any) -> Any:
        if note := message["content"].get("metadata", {}).get(METADATA_KEY):
            self.job.progress(Step(**note["step"]))
            if note["event"] != "update":
                self.open_stages += 1 if note["event"] == "open" else -1
                self.watch(self.open_stages == 0)
        return super().process_message(message, *arguments)

    def watch(self, armed: bool) -> None:
        if self.watchdog:
            self.watchdog.cancel()
        if armed:
            seconds = self.job.cell_timeout
            late = ReportError(f"{self.place()} timed out after {seconds:g} s. `cell_timeout` sets this limit.")
            self.watchdog = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self.job.kernel.stop, [late])
            self.watchdog.daemon = True
            self.watchdog.start()

    def place(self) -> str:
        own = [cell for cell in self.nb.cells[: self.cell_index + 1] if "injected-parameters" not in cell.metadata.tags]
        return f"Cell {len(own)} of {self.job.notebook.path.name}"


class _Job:
    def __init__(self, notebook: Notebook, kernel: Kernel, cell_timeout: float, progress: Progress, cwd: Path) -> None:
        self.notebook, self.kernel, self.cell_timeout, self.progress = notebook, kernel, cell_timeout, progress
        self.cwd, self.executed = cwd, notebook.node

    def run(self, manager: Any) -> None:
        self.executed = manager.nb
        client = _Client(manager, self)
        try:
            channels = client.start_new_kernel_client()
            reset = _RESET.format(cwd=str(self.cwd), folder=str(self.notebook.path.parent))
            client.wait_for_reply(channels.execute(reset, silent=True))
            client.execute()
        except RuntimeError as error:
            if (code := self.kernel.process.poll()) is None:
                raise
            raise ReportError(f"{client.place()}: the kernel died. It {describe_exit(code)}.") from error
        finally:
            if client.kc:
                client.kc.stop_channels()
        for cell in manager.nb.cells:
            if cell.metadata.papermill.get("exception"):
                raise ReportError(f"{client.place()} {_describe_failure(cell)}")


class _Engine(Engine):  # type: ignore[misc]
    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, *, job: _Job, **_: Any) -> None:
        job.run(manager)


def execute(
    notebook: Notebook,
    kernel: Kernel,
    parameters: Mapping[str, Any],
    saved_as: Path,
    *,
    cell_timeout: float,
    progress: Progress,
    cwd: Path,
) -> NotebookNode:
    """The executed notebook is saved whatever happens, with any failure at its top."""
    papermill_engines.register(_ENGINE, _Engine)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    job = _Job(notebook, kernel, cell_timeout, progress, cwd)
    failure: BaseException | None = None
    with on_interrupt(kernel.stop):
        try:
            # papermill gets no paths, because it would treat their braces as templates.
            papermill.execute_notebook(
                notebook.node,
                None,
                dict(parameters),
                engine_name=_ENGINE,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                job=job,
            )
        except BaseException as error:
            failure = error
        failure = kernel.stopped_by or failure
    job.executed.metadata.papermill.update(input_path=notebook.path.name, output_path=saved_as.name)
    if failure:
        put_failure_on_top(job.executed, str(failure))
        with suppress(OSError):
            _save(job.executed, saved_as)
        raise failure
    _save(job.executed, saved_as)
    return job.executed


def _save(node: NotebookNode, path: Path) -> None:
    shorten_streams(node)
    path.parent.mkdir(exist_ok=True)
    write_text(path, nbformat.writes(nbformat.from_dict(clean(node))))


def _describe_failure(cell: NotebookNode) -> str:
    for output in cell.outputs:
        if output.output_type == "error":
            if output.ename == "SystemExit":
                return f"called sys.exit({output.evalue}) before the notebook had finished."
            return f"raised {output.ename}: {output.evalue}"
    return "failed."
