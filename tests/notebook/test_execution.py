import nbformat
import pytest

from reporting.notebook.execution import execute
from reporting.notebook.kernel import start_kernel
from reporting.notebook.reading import read_section_notebook
from reporting.system.errors import ReportError
from tests.notebook.files import write_notebook


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with start_kernel(tmp_path_factory.mktemp("logs") / "kernel.log") as started:
        yield started


@pytest.fixture
def run_cells(tmp_path):
    def run(kernel, *cells, parameters=None, cell_timeout=120, progress=lambda line: None):
        notebook = read_section_notebook(write_notebook(tmp_path / "{in}.ipynb", *cells))
        options = {"cell_timeout": cell_timeout, "progress": progress, "cwd": tmp_path}
        return execute(notebook, kernel, parameters or {}, tmp_path / "{out}.ipynb", **options)

    return run


def test_a_parameter_arrives_as_the_same_text(kernel, run_cells):
    text = 'false\n"""; raise SystemExit # \\ {x} é'
    cells = ("# Parameters\nresults_file = None", "print(results_file, end='')")
    assert run_cells(kernel, *cells, parameters={"results_file": text}).cells[-1].outputs[0].text == text


def test_notebooks_share_no_variables(kernel, run_cells):
    run_cells(kernel, "left_over = 1")
    with pytest.raises(ReportError, match="NameError"):
        run_cells(kernel, "left_over")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import sys; sys.exit(0)", r"Cell 2 of .* called sys.exit\(0\)"),
        ("raise ValueError('<b>mine</b>')", "Cell 2 of .* raised ValueError: <b>mine</b>"),
        ("input()", "StdinNotImplementedError"),
    ],
)
def test_a_failed_notebook_is_saved_with_its_failure_on_top(kernel, run_cells, tmp_path, source, cause):
    with pytest.raises(ReportError, match=cause) as raised:
        run_cells(kernel, "print('before')", source, "print('after')")
    top, before, _, after = nbformat.read(tmp_path / "{out}.ipynb", 4).cells
    assert top.cell_type == "raw" and str(raised.value) in top.source
    assert before.outputs[0].text == "before\n" and after.outputs == []


def test_output_cannot_flood_the_saved_notebook(kernel, run_cells, tmp_path):
    run_cells(kernel, "for step in range(100_000): print('step', step)")
    saved = (tmp_path / "{out}.ipynb").read_text()
    assert "step 99999" in saved and len(saved) < 100_000


def test_a_stage_relays_progress_and_may_outlast_the_cell_limit(kernel, run_cells):
    lines = []
    stage = "with CellProgress('Stage') as progress:\n    progress(Step('clip', 1, 2))\n    __import__('time').sleep(3)"
    run_cells(
        kernel,
        f"from reporting.notebook.cells import CellProgress, Step\n{stage}",
        cell_timeout=2,
        progress=lambda step: lines.append(str(step)),
    )
    assert lines[:2] == ["Stage", "clip 1/2"] and lines[2].startswith("Stage: done")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import os; os.kill(os.getpid(), 9)", "kernel died.*SIGKILL"),
        ("import os; os._exit(0)", "kernel died.*status 0"),
        ("import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(600)", "timed out after 2 s"),
    ],
)
def test_a_dead_or_hanging_kernel_is_named(run_cells, tmp_path, source, cause, monkeypatch):
    monkeypatch.setattr("reporting.notebook.kernel.GRACE_SECONDS", 0.1)
    with start_kernel(tmp_path / "kernel.log") as own, pytest.raises(ReportError, match=cause):
        run_cells(own, source, cell_timeout=2 if "sleep" in source else 120)
    assert own.process.poll() is not None and (tmp_path / "{out}.ipynb").exists()
