"""The report's sections, each as HTML. A section with nothing to say is empty."""

from typing import Any

import yaml

from reporting.analysis.caveats import warnings_of
from reporting.analysis.conclusions import advice
from reporting.analysis.overview import overview_of
from reporting.analysis.ranking import candidates, contests
from reporting.analysis.verdict import verdict_of
from reporting.errors import MissingRequirement
from reporting.present.sections import evidence, profile, what_ran
from reporting.present.sections.headline import headline_table
from reporting.present.sections.own_notebooks import csv_table, markdown_html
from reporting.present.sections.plots import plots_of
from reporting.present.sections.provenance import provenance_of, started_text
from reporting.present.sections.published import published_table
from reporting.present.sections.transcripts import transcripts_of
from reporting.present.templating import render
from reporting.results import Results

SECTIONS = (
    "verdict", "problems", "base_against_head", "recommendation", "published",
    "speed", "accuracy", "execution", "profile", "notebooks", "provenance",
)  # fmt: skip


class Report:
    def __init__(self, results: Results) -> None:
        self.results, self.overview = results, overview_of(results)
        self.decision = verdict_of(self.overview)

    def verdict(self) -> str:
        overview, model = self.overview, self.results.model
        facts = [model.name if model else "", started_text(self.results), (self.results.commit or "")[:10]]
        return self._render(
            "verdict",
            verdict=self.decision,
            facts=list(filter(None, [*facts, self.results.shard and f"shard {self.results.shard}"])),
            headline=headline_table(overview),
            warnings=warnings_of(overview),
        )

    def problems(self) -> str:
        troubled = [entry for entry in self.overview.entries if entry.outcome != "holds"]
        if not troubled and self.decision.outcome == "holds":
            return ""
        drivers = what_ran.driver_table(self.results) if self._a_driver_may_be_missing else None
        return self._render("problems", verdict=self.decision, troubled=troubled, drivers=drivers)

    def base_against_head(self) -> str:
        table = evidence.base_table(self.overview)
        return self._render("table", anchor="base", heading="Base against head", table=table) if table.rows else ""

    def recommendation(self) -> str:
        fields = [] if self.results.failure else filter(None, map(candidates, contests(self.overview)))
        sweeps = [(advice(found), evidence.candidates_table(found)) for found in fields]
        return self._render("recommendation", sweeps=sweeps) if sweeps else ""

    def published(self) -> str:
        table, heading = published_table(self.overview), "Beside the published figures"
        return self._render("table", anchor="published", heading=heading, table=table) if table.rows else ""

    def speed(self) -> str:
        tables = [
            make(self.overview) for make in (evidence.race_table, evidence.timing_table, evidence.clip_times_table)
        ]
        return self._render("speed", plots=plots_of(self.overview), tables=tables) if self.overview.timed else ""

    def accuracy(self) -> str:
        checks, transcripts = evidence.checks_table(self.overview), transcripts_of(self.overview)
        if not checks.rows and not transcripts.diffs and not transcripts.matches:
            return ""
        errors = [evidence.accuracy_table(self.overview), *evidence.group_tables(self.overview)]
        return self._render("accuracy", errors=errors, checks=checks, transcripts=transcripts)

    def execution(self) -> str:
        partitions, devices = what_ran.partition_table(self.overview), what_ran.device_table(self.overview)
        if not partitions.rows and not devices.rows:
            return ""
        return self._render(
            "execution",
            partitions=partitions,
            fallbacks=what_ran.fallback_table(self.overview),
            devices=devices,
            drivers=None if self._a_driver_may_be_missing else what_ran.driver_table(self.results),
        )

    def profile(self) -> str:
        traces = [(entry, each, list(profile.operator_tables(each))) for entry, each in profile.profiled(self.overview)]
        return self._render("profile", floors=profile.floors_table(self.overview), traces=traces) if traces else ""

    def notebooks(self) -> str:
        return self._render("notebooks", markdown_html=markdown_html, csv_table=csv_table)

    def provenance(self) -> str:
        params = yaml.safe_dump(self.results.params, sort_keys=False, allow_unicode=True)
        return self._render("provenance", facts=list(provenance_of(self.results)), params=params)

    @property
    def _a_driver_may_be_missing(self) -> bool:
        wanted = any(entry.backend.has_drivers for entry in self.overview.entries)
        return wanted and self.results.exit_code == MissingRequirement.exit_code

    def _render(self, section: str, **context: Any) -> str:
        return render(f"{section}.html.j2", results=self.results, overview=self.overview, **context).strip()
