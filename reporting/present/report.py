"""report.html: a notebook whose cells are the report's sections, exported by nbconvert."""

from functools import cached_property
from typing import Any

import yaml
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook, new_output

from reporting.present.sections import checks, profile, speed, what_ran
from reporting.present.sections.accuracy import accuracy_table, beyond_wer_table, clip_tables, group_tables
from reporting.present.sections.changes import base_table
from reporting.present.sections.checks import checks_table
from reporting.present.sections.conditions import conditions_plot
from reporting.present.sections.headline import headline_table
from reporting.present.sections.own_notebooks import csv_table, markdown_html
from reporting.present.sections.plots import plots_of
from reporting.present.sections.provenance import provenance_of, started_text
from reporting.present.sections.published import published_table
from reporting.present.sections.shipping import candidates_table
from reporting.present.sections.transcripts import transcripts_of
from reporting.present.sections.variants import legend_of, sources_of
from reporting.present.tables import Table
from reporting.present.templating import TEMPLATES, render
from reporting.present.verdict import stamp_of, verdict_on
from reporting.present.warnings import warnings_of
from reporting.present.wording import stand_in
from reporting.results.schema import Results

SECTIONS = {
    "verdict": "",
    "contents": "",
    "problems": "Problems",
    "figures": "Variants",
    "recommendation": "Which to ship",
    "published": "Published figures",
    "speed": "Speed",
    "accuracy": "Accuracy",
    "transcripts": "Transcripts",
    "execution": "What ran",
    "base_against_head": "Base against head",
    "checks": "Checks",
    "profile": "Profile",
    "notebooks": "Your notebooks",
    "provenance": "Provenance",
}
"""Each is a method of `Report` and an id on the page, with its name in the table of contents."""
SETUP = """\
from pathlib import Path
from IPython.display import HTML
from reporting.present.report import Report
from reporting.results.store import load_results

report = Report(load_results(Path("results.json")))"""


class Report:
    def __init__(self, results: Results) -> None:
        self.results, self.said = results, verdict_on(results)
        self.decision = self.said.decision
        self.overview = self.decision.overview

    def verdict(self) -> str:
        model = self.results.model
        facts = [model.name if model else "", started_text(self.results), (self.results.commit or "")[:10]]
        facts = list(filter(None, [*facts, self.results.shard and f"shard {self.results.shard}"]))
        return self._render("verdict", facts=facts)

    def contents(self) -> str:
        return self._render("contents", links={name: SECTIONS[name] for name, html in self._details.items() if html})

    def html(self, section: str) -> str:
        """Without drawing its plots a second time."""
        return str(self._details[section] if SECTIONS[section] else getattr(self, section)())

    @cached_property
    def _details(self) -> dict[str, str]:
        return {name: getattr(self, name)() for name, title in SECTIONS.items() if title}

    def figures(self) -> str:
        table, warnings = headline_table(self.decision), warnings_of(self.overview)
        if not table.rows and not warnings:
            return ""
        return self._render("figures", key=legend_of(self.overview), headline=table, warnings=warnings)

    def problems(self) -> str:
        found = checks.problems_of(self.overview)
        if not found and self.decision.outcome == "holds":
            return ""
        return self._render(
            "problems",
            heading=checks.HEADINGS.get(self.decision.outcome, "Experiments"),
            rest=checks.said_beyond_the_reason(self.said),
            findings=checks.open_findings(self.said, of_variants=False),
            never_reached=checks.never_reached(self.overview),
            problems=found,
        )

    def base_against_head(self) -> str:
        return self._tables("base_against_head", "Base against head", [base_table(self.overview)])

    def recommendation(self) -> str:
        return self._tables("recommendation", "Which to ship", list(map(candidates_table, self.decision.choices)))

    def published(self) -> str:
        return self._tables("published", "Beside the published figures", [published_table(self.overview)])

    def speed(self) -> str:
        tables = [
            speed.race_table(self.decision.rankings),
            speed.timing_table(self.overview),
            speed.clip_times_table(self.overview),
        ]
        return self._render("speed", plots=plots_of(self.overview), tables=tables) if self.overview.timed else ""

    def accuracy(self) -> str:
        overview = self.overview
        tables = [accuracy_table(overview), *group_tables(overview), beyond_wer_table(overview), *clip_tables(overview)]
        if not any(table.rows for table in tables):
            return ""
        return self._render("accuracy", tables=tables, conditions=conditions_plot(overview))

    def transcripts(self) -> str:
        heard = transcripts_of(self.overview)
        return self._render("transcripts", transcripts=heard) if heard.diffs or heard.matches else ""

    def checks(self) -> str:
        return self._tables("checks", "Checks", [checks_table(self.overview)])

    def execution(self) -> str:
        partitions, devices = what_ran.partition_table(self.overview), what_ran.device_table(self.overview)
        if not partitions.rows and not devices.rows:
            return ""
        drivers_matter = any(entry.options.api == "vulkan" and entry.variant.device for entry in self.overview.entries)
        return self._render(
            "what_ran",
            partitions=partitions,
            fallbacks=what_ran.fallback_table(self.overview),
            devices=devices,
            drivers=what_ran.driver_table(self.results) if drivers_matter else None,
        )

    def profile(self) -> str:
        floors = profile.floors_table(self.overview)
        traces = [(entry, each, list(profile.operator_tables(each))) for entry, each in profile.profiled(self.overview)]
        if not floors.rows and not any(tables or each.notes for _, each, tables in traces):
            return ""
        return self._render("profile", floors=floors, traces=traces)

    def notebooks(self) -> str:
        return self._render("notebooks", markdown_html=markdown_html, csv_table=csv_table)

    def provenance(self) -> str:
        params = yaml.safe_dump(self.results.params, sort_keys=False, allow_unicode=True)
        facts, sources = list(provenance_of(self.results)), sources_of(self.results)
        return self._render("provenance", facts=facts, params=params, sources=sources)

    def _tables(self, anchor: str, heading: str, tables: list[Table]) -> str:
        has_rows = any(table.rows for table in tables)
        return self._render("tables", anchor=anchor, heading=heading, tables=tables) if has_rows else ""

    def _render(self, section: str, **context: Any) -> str:
        context |= {"results": self.results, "verdict": self.said, "stand_in": stand_in(self.overview.weights)}
        return render(f"{section}.html.j2", **context).strip()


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
