"""report.html: a notebook whose cells are the report's sections, exported by nbconvert."""

from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook, new_output

from reporting.present.report import SECTIONS, Report
from reporting.present.templating import TEMPLATES, render
from reporting.present.verdict import stamp_of
from reporting.results.schema import Results

SETUP = """\
from pathlib import Path
from IPython.display import HTML
from reporting.present.report import Report
from reporting.results.store import load_results

report = Report(load_results(Path("results.json")))"""


def report_notebook(report: Report) -> NotebookNode:
    cells = [new_code_cell(SETUP, id="setup")]
    for section in SECTIONS:
        if html := report.html(section):
            output = new_output("display_data", {"text/html": html})
            cells.append(new_code_cell(f"HTML(report.{section}())", id=section, outputs=[output]))
    notebook: NotebookNode = new_notebook(cells=cells)
    return notebook


def report_html(results: Results) -> str:
    report = Report(results)
    exporter = HTMLExporter(template_name="nbconvert", extra_template_basedirs=[str(TEMPLATES)])
    resources = {"head": render("head.html.j2", title=results.title, stamp=stamp_of(report.said))}
    page: str = exporter.from_notebook_node(report_notebook(report), resources)[0]
    return page
