"""Runs the user's own notebooks, each in a kernel of its own, and adds what they show to the report."""

from reporting.commands.runs.run_folder import JUDGED, RunFolder
from reporting.config.run import Params
from reporting.notebook.reading import STAGE_NOTEBOOKS, read_section_notebook
from reporting.results.schema import Results
from reporting.system.progress import Progress, Step


def add_sections(params: Params, results: Results, folder: RunFolder, progress: Progress) -> None:
    from reporting.notebook.execution import execute
    from reporting.notebook.kernel import start_kernel
    from reporting.notebook.outputs import section_of

    for number, path in enumerate(params.notebooks, len(STAGE_NOTEBOOKS) + 1):
        progress(Step(f"Running {path.name}"))
        notebook = read_section_notebook(path)
        with start_kernel(folder.logs / "kernel.log") as kernel:
            executed = execute(
                notebook,
                kernel,
                {"results_file": str(folder.stage_file(JUDGED))},
                folder.notebooks / f"{number:02}_{path.name}",
                cell_timeout=params.cell_timeout,
                progress=progress,
                cwd=path.parent,
            )
        results.sections.append(section_of(executed, path.stem))
