"""Executes one notebook with papermill, so that every way of not finishing is an error that names its cause."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from reporting.notebook.cells import METADATA_KEY
from reporting.notebook.kernel import Kernel
from reporting.notebook.reading import Notebook
from reporting.system.children import describe_exit
from reporting.system.errors import ReportError
from reporting.system.files import write_text
from reporting.system.interrupts import on_interrupt
from reporting.system.privacy import clean, lookalikes
from reporting.system.progress import Progress, Step

_ENGINE = "parakeet-report"
_START_SECONDS = 120
_LONGEST_STREAM = 20_000
_PREPARE = "__import__('reporting.notebook.cells').notebook.cells.prepare_kernel({!r}, {!r})"


class _Client(PapermillNotebookClient):  # type: ignore[misc]
    """Relays progress, and limits the time that a cell spends outside the stages, which have limits of their own."""

    def __init__(self, manager: Any, name: str, kernel: Kernel, cell_timeout: float, progress: Progress) -> None:
        super().__init__(manager, km=kernel, coalesce_streams=True, startup_timeout=_START_SECONDS)
        self.name, self.cell_timeout, self.progress = name, cell_timeout, progress
        self.cell_index, self.open_stages = 0, 0
        self.watchdog: threading.Timer | None = None

    def run(self, preparation: str) -> None:
        try:
            self.wait_for_reply(self.start_new_kernel_client().execute(preparation, silent=True))
            self.execute()
        except RuntimeError as error:
            if (code := self.km.process.poll()) is None:
                raise
            raise ReportError(f"{self.place()}: the kernel died. It {describe_exit(code)}.") from error
        finally:
            if self.kc:
                self.kc.stop_channels()
        for cell in self.nb.cells:
            if cell.metadata.papermill.get("exception"):
                raise ReportError(f"{self.place()} {_describe_failure(cell)}")

    def execute_cell(self, cell: NotebookNode, index: int) -> None:
        if self.km.stopped_by:
            raise self.km.stopped_by
        self.cell_index = index
        self.watch(True)
        try:
            super().execute_cell(cell, index)
        finally:
            self.watch(False)

    def process_message(self, message: dict[str, Any], *arguments: Any) -> Any:
        if note := message["content"].get("metadata", {}).get(METADATA_KEY):
            self.progress(Step(**note["step"]))
            if note["event"] != "update":
                self.open_stages += 1 if note["event"] == "open" else -1
                self.watch(self.open_stages == 0)
        return super().process_message(message, *arguments)

    def watch(self, armed: bool) -> None:
        if self.watchdog:
            self.watchdog.cancel()
        if armed:
            seconds = self.cell_timeout
            late = ReportError(f"{self.place()} timed out after {seconds:g} s. `cell_timeout` sets this limit.")
            self.watchdog = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self.km.stop, [late])
            self.watchdog.daemon = True
            self.watchdog.start()

    def place(self) -> str:
        own = [cell for cell in self.nb.cells[: self.cell_index + 1] if "injected-parameters" not in cell.metadata.tags]
        return f"Cell {len(own)} of {self.name}"


class _Engine(Engine):  # type: ignore[misc]
    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, *, run: Callable[[Any], None], **_: Any) -> None:
        run(manager)


def execute(
    notebook: Notebook,
    kernel: Kernel,
    parameters: dict[str, Any],
    saved_as: Path,
    cell_timeout: float,
    progress: Progress,
    cwd: Path,
    title: str = "",
) -> NotebookNode:
    """The executed notebook is saved whatever happens, with any failure at its top. `title` is the run's."""
    executed, failure = notebook.node, None

    def run(manager: Any) -> None:
        nonlocal executed
        executed, preparation = manager.nb, _PREPARE.format(str(cwd), str(notebook.path.parent))
        _Client(manager, notebook.path.name, kernel, cell_timeout, progress).run(preparation)

    papermill_engines.register(_ENGINE, _Engine)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    options = {"engine_name": _ENGINE, "kernel_name": "python3", "language": "python", "progress_bar": False}
    with on_interrupt(kernel.stop):
        try:
            # papermill gets no paths, because it would treat their braces as templates.
            papermill.execute_notebook(notebook.node, None, parameters, run=run, **options)
        except BaseException as error:
            failure = error
        failure = kernel.stopped_by or failure
    executed.metadata.papermill.update(input_path=notebook.path.name, output_path=saved_as.name)
    keep = [title, *(text for cell in notebook.node.cells for text in lookalikes(cell.source))]
    if failure:
        # A raw cell, since the message may quote anything. The tag makes papermill drop it on a rerun.
        tagged = {"tags": ["papermill-error-cell-tag"]}
        executed.cells.insert(0, nbformat.v4.new_raw_cell(f"THIS NOTEBOOK FAILED\n\n{failure}", metadata=tagged))
        with suppress(OSError):
            _save(executed, saved_as, keep)
        raise failure
    _save(executed, saved_as, keep)
    return executed


def _save(node: NotebookNode, path: Path, keep: list[str]) -> None:
    for output in (output for cell in node.cells for output in cell.get("outputs", ())):
        if output.output_type == "stream" and (left_out := len(output.text) - _LONGEST_STREAM) > 0:
            text, half = clean(output.text), _LONGEST_STREAM // 2  # A cut could leave half of a secret.
            output.text = f"{text[:half]}\n[{left_out} characters left out]\n{text[-half:]}"
    path.parent.mkdir(exist_ok=True)
    write_text(path, nbformat.writes(nbformat.from_dict(clean(node, keep))))


def _describe_failure(cell: NotebookNode) -> str:
    for output in cell.outputs:
        if output.output_type == "error":
            if output.ename == "SystemExit":
                return f"called sys.exit({output.evalue}) before the notebook had finished."
            return f"raised {output.ename}: {output.evalue}"
    return "failed."
