"""Runs one of the user's own notebooks, in a kernel of its own, and reads what it shows as a section of the report."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from reporting.notebook.cells import METADATA_KEY
from reporting.notebook.execution import execute
from reporting.notebook.kernel import start_kernel
from reporting.notebook.reading import read_section_notebook
from reporting.results.schema import Block, Section
from reporting.system.progress import Progress, Step


def run_section(
    path: Path, results_file: Path, saved_as: Path, log: Path, timeout: float, progress: Progress
) -> Section:
    progress(Step(f"Running {path.name}"))
    notebook, values = read_section_notebook(path), {"results_file": str(results_file)}
    with start_kernel(log) as kernel:
        return _section_of(execute(notebook, kernel, values, saved_as, timeout, progress, path.parent), path.stem)


def _section_of(notebook: NotebookNode, name: str) -> Section:
    """Prose, printed text, plots and tables, without the code. An opening `# Heading` is the section's title."""
    section = Section(title=name)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = cell.source.strip()
            if text.startswith("# ") and section.title == name and not section.blocks:
                section.title, _, text = text[2:].partition("\n")
            if text.strip():
                section.blocks.append(Block(kind="markdown", content=text.strip()))
        section.blocks += filter(None, map(_block_of, cell.get("outputs", ())))
    return section


def _block_of(output: Any) -> Block | None:
    if output.output_type == "stream":
        return Block(kind="text", content=output.text) if output.name == "stdout" else None
    data = output.get("data", {})
    if METADATA_KEY in output.get("metadata", {}):
        return None
    if "image/png" in data:
        return Block(kind="png", content="".join(data["image/png"].split()))
    if "text/csv" in data:
        return Block(kind="table", content=data["text/csv"])
    if "text/markdown" in data:
        return Block(kind="markdown", content=data["text/markdown"])
    return Block(kind="text", content=data["text/plain"]) if "text/plain" in data else None
