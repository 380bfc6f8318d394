"""Stop and slips in a live kernel, as JupyterLab delivers them."""

import os
import signal
import threading
from contextlib import contextmanager

import pytest

from reporting.notebook.cells import INTERRUPTED, METADATA_KEY
from reporting.notebook.kernel import start_kernel

SETTINGS = "{'repeats': 2, 'processes': 1, 'variants': ['xnnpack-fp32']}"
OPEN = f"import reporting\nwork = reporting.open_workspace('smoke', {SETTINGS})\n"


@contextmanager
def fresh_kernel(folder):
    """Yields a function that runs a cell, and returns its traceback's lines. Stop comes `delay` s after `cue` shows."""
    with start_kernel(folder / "kernel.log") as kernel:
        client = kernel.blocking_client()
        client.start_channels()
        client.wait_for_ready(120)

        def run(cell, cue=None, delay=0.0):
            stop = threading.Timer(delay, os.killpg, [kernel.process.pid, signal.SIGINT])

            def watch(message):
                content = message["content"]
                shown = content.get("text") or content.get("metadata", {}).get(METADATA_KEY, {}).get("step", {})
                if cue and cue in str(shown) and stop.ident is None:
                    stop.start()

            reply = client.execute_interactive(cell, output_hook=watch, timeout=600, stop_on_error=False)
            stop.cancel()
            return reply["content"].get("traceback", [])

        run(f"import os; os.chdir({str(folder)!r})")
        try:
            yield run
        finally:
            client.stop_channels()


def test_slips_and_a_stop_during_an_import_cost_one_line_each(tmp_path):
    (tmp_path / "slow_library.py").write_text("import time\nprint('importing', flush=True)\ntime.sleep(0.5)\nwhole = 1")
    with fresh_kernel(tmp_path) as run:
        early = "import reporting, time\nprint('go', flush=True)\nreporting.open_workspace('smoke').report()"
        assert run(early, "go", 0.2) == [INTERRUPTED]
        assert run("import sys; sys.path.append('.'); import slow_library; time.sleep(60)", "importing")
        assert run("assert sys.modules['slow_library'].whole") == []

        for slip in ("reporting.open_workspace(out=5)", "reporting.load('nowhere')"):
            assert len(run(slip)) == 1
        run("profile, clip = 'smoke', None\nvarient = 'xnnpack-fp32'\nvariant = 'xnnpack-8da4w'")
        (line,) = run("reporting.diagnose(profile, variant)")
        assert "`varient`" in line


@pytest.mark.slow
@pytest.mark.parametrize("delay", [0, 0.5])
def test_each_stage_survives_a_stop(tmp_path, delay):
    stages = ["Device setup", "Export", "Measuring", "Report"]
    with fresh_kernel(tmp_path) as run:
        for stage in stages:
            traceback = run(OPEN + "while True: work.report(afresh=True)", stage, delay)
            assert traceback == [INTERRUPTED], stage
        assert run(OPEN + "run = work.report()\nassert run.outcome == 'PASS' and run.figures() and run.page()") == []
