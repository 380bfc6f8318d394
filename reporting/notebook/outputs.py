"""What is done to an executed notebook's outputs before they are stored, and their reading as a report section."""

from typing import Any

from nbformat import NotebookNode, v4

from reporting.notebook.cell_progress import METADATA_KEY
from reporting.results.schema import Block, Section
from reporting.system.privacy import clean
from reporting.system.terminal import notebook_shell

LONGEST_STREAM = 20_000


def shorten_streams(notebook: NotebookNode) -> None:
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if output.output_type == "stream" and (left_out := len(output.text) - LONGEST_STREAM) > 0:
            text, half = clean(output.text), LONGEST_STREAM // 2  # A cut could leave half of a secret.
            output.text = f"{text[:half]}\n[{left_out} characters left out]\n{text[-half:]}"


def put_failure_on_top(notebook: NotebookNode, message: str) -> None:
    """A raw cell, since the message may quote anything. The tag makes papermill drop it on a rerun."""
    cell = v4.new_raw_cell(f"THIS NOTEBOOK FAILED\n\n{message}")
    cell.metadata.tags = ["papermill-error-cell-tag"]
    notebook.cells.insert(0, cell)


def section_of(notebook: NotebookNode, name: str) -> Section:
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


def offer_tables_as_csv() -> None:
    """Runs in a user's kernel. A displayed DataFrame then carries its cells as data, which the report can escape."""
    from IPython.core.formatters import BaseFormatter

    def as_csv(frame: Any) -> str:
        return str(frame.to_csv(index=type(frame.index).__name__ != "RangeIndex", float_format="%.6g"))

    formatters = notebook_shell().display_formatter
    formatter = BaseFormatter(parent=formatters, format_type="text/csv", print_method="_repr_csv_")
    for module in ("pandas", "pandas.core.frame"):
        formatter.for_type_by_name(module, "DataFrame", as_csv)
    formatters.formatters["text/csv"] = formatter
