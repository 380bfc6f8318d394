"""Many runs as a series for each variant and machine, with the lasting changes in each gated figure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from math import log, log1p, sqrt
from statistics import median

from reporting.analysis.comparability import settings_of
from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES, TIME, Figure
from reporting.analysis.overview import Overview
from reporting.analysis.shifts import find_shifts
from reporting.measure.stats.speed import table_clip
from reporting.present import wording
from reporting.present.checks import checks_of
from reporting.present.figures import show, show_change, title_of
from reporting.present.verdict import Verdict
from reporting.results.schema import Word

CHARTED = (TIME, *(f for f in FIGURES if f.gating and f.table == "main" and not f.gating.optional and f is not TIME))


@dataclass(frozen=True)
class PastRun:
    """All that the history keeps of a run besides its points."""

    id: str
    started: datetime
    title: str
    commit: str
    verdict: Word
    reason: str
    """Empty for a pass."""
    merged: bool

    @property
    def order(self) -> tuple[datetime, str]:
        return self.started, self.id


@dataclass(frozen=True)
class Heading:
    """The heading that a series stands under."""

    hardware: str
    inputs: str
    stand_in: str


@dataclass(frozen=True)
class Point:
    run: PastRun
    name: str
    place: Heading
    identity: dict[str, object]
    """Machine, weights and audio, as far as the run got to know them."""
    model: str
    """The name that was asked for, which is all that a run knows if it stops early."""
    settings: dict[str, str]
    """Options and threads. Points share a series only if these and `identity` are the same."""
    versions: dict[str, str]
    """Of the runtime, exporter and driver. A series goes on across these, as an upgrade is a change worth finding."""
    values: dict[Figure, float]
    thresholds: dict[Figure, float]
    time_title: str
    time_error: float
    """The relative standard error of its time."""
    busy: bool
    """Other processes spoilt its time, which is drawn, and is no evidence of a change."""
    failed: bool
    error: str | None
    """Why it was not measured."""

    @property
    def section(self) -> tuple[object, ...]:
        """The weights are known by their fingerprint, whatever name the heading gives them."""
        return self.place.hardware, self.identity.get("weights"), self.identity.get("audio")


@dataclass(frozen=True)
class LastingChange:
    series: "Series"
    figure: Figure
    kind: str
    first: Point
    """The last run at the old level."""
    last: Point
    """The first run at the new level."""
    runs: int
    confirmed: bool
    """False for a step that only the newest run or two have shown."""

    @property
    def before(self) -> float:
        """As it was measured. The fit only finds the change."""
        return self.first.values[self.figure]

    @property
    def after(self) -> float:
        return self.last.values[self.figure]

    @property
    def movement(self) -> str:
        return "regressed" if (self.after > self.before) == (self.figure.better == "lower") else "improved"

    @property
    def size(self) -> str:
        rise = self.after - self.before
        return show_change(self.figure, rise if self.figure.is_absolute else rise / self.before)

    def __str__(self) -> str:
        moved = "stepped" if self.kind == "step" else f"drifted, over {wording.count(self.runs, 'run')},"
        before, after = (show(self.figure, value) for value in (self.before, self.after))
        return f"{self.series.title_of(self.figure)} of {self.series.label} {moved} from {before} to {after}"

    @property
    def upgrades(self) -> str:
        return _upgrades(self.first, self.last)


@dataclass(eq=False)
class Series:
    first: Point
    """The first that was measured, if any was. It stands for what all of them share."""
    points: list[Point]
    """In order of time, with the runs in which the variant was not measured."""
    label: str = ""
    """Its name, with the settings that tell it from others of that name."""

    @cached_property
    def measured(self) -> list[Point]:
        return [point for point in self.points if point.error is None]

    @property
    def place(self) -> Heading:
        return self.first.place

    @property
    def outage(self) -> list[Point]:
        """The newest runs, if it was not measured in them."""
        since = max((index + 1 for index, point in enumerate(self.points) if point.error is None), default=0)
        return self.points[since:]

    @cached_property
    def upgrades(self) -> list[tuple[Point, str]]:
        return [(new, text) for old, new in pairwise(self.measured) if (text := _upgrades(old, new))]

    @cached_property
    def changes(self) -> list[LastingChange]:
        return [change for figure in CHARTED for change in self._changes_in(figure)]

    def title_of(self, figure: Figure) -> str:
        return self.first.time_title if figure is TIME else figure.title

    def _changes_in(self, figure: Figure) -> Iterator[LastingChange]:
        rate = figure.is_absolute
        points = [point for point in self.measured if figure in point.values and (rate or point.values[figure] > 0)]
        points = [point for point in points if not (point.busy and figure is TIME)]
        if not points:
            return
        values, threshold = [point.values[figure] for point in points], points[-1].thresholds[figure]
        noise = median(point.time_error for point in points) if figure is TIME else 0.0
        if not rate:
            values, threshold = [*map(log, values)], log1p(threshold)
        for shift in find_shifts(values, threshold, noise):
            # A bad night just before the change was not at the old level.
            near = max(threshold, abs(shift.after - shift.before) / 2)
            start = next((i for i in range(shift.start, -1, -1) if abs(values[i] - shift.before) < near), shift.start)
            confirmed = shift.kind == "drift" or len(points) - shift.end > 2
            yield LastingChange(
                self, figure, shift.kind, points[start], points[shift.end], shift.end - start, confirmed
            )


@dataclass
class History:
    runs: list[PastRun] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)

    def add(self, name: str, verdict: Verdict) -> None:
        overview = verdict.decision.overview
        run, thresholds = _run_of(name, verdict), _thresholds(overview)
        self.points += [_point_of(run, entry, thresholds) for entry in overview.entries]
        self.runs.append(run)

    def series(self) -> list[Series]:
        found: dict[str, list[Point]] = {}
        for point in sorted(_without_copies(self.points), key=lambda point: (point.error is not None, point.run.order)):
            key = repr((point.name, {"weights": point.model} | point.identity, sorted(point.settings.items())))
            if point.error is not None:
                # A variant that crashed has not named its device or threads, so it joins the nearest series that fits.
                fitting = [other for other, points in found.items() if _continues(point, points[0])]
                gaps = {other: min(abs(p.run.started - point.run.started) for p in found[other]) for other in fitting}
                key = min(gaps, key=lambda other: gaps[other], default=key)
            found.setdefault(key, []).append(point)
        return _labelled([Series(points[0], sorted(points, key=lambda p: p.run.order)) for points in found.values()])


def _upgrades(old: Point, new: Point) -> str:
    pairs = {key: (old.versions.get(key), new.versions.get(key)) for key in old.versions | new.versions}
    return "; ".join(f"{key} {was or 'unset'} → {now or 'unset'}" for key, (was, now) in pairs.items() if was != now)


def _continues(point: Point, first: Point) -> bool:
    same_place = point.name == first.name and point.identity.items() <= first.identity.items()
    same_model = "weights" in point.identity or point.model == first.model
    return same_place and same_model and point.settings.items() <= first.settings.items()


def _without_copies(points: list[Point]) -> Iterable[Point]:
    """A merge repeats the measurements of its shards, which may be in the history too."""
    own = {(point.name, point.values.get(TIME)) for point in points if not point.run.merged and point.error is None}
    return (point for point in points if not (point.run.merged and (point.name, point.values.get(TIME)) in own))


def _labelled(every: list[Series]) -> list[Series]:
    firsts = [series.first for series in every]
    for series, own in zip(every, firsts, strict=True):
        namesakes = [other.settings for other in firsts if (other.name, other.section) == (own.name, own.section)]
        differing = [key for key, value in own.settings.items() if any(other.get(key) != value for other in namesakes)]
        told = ", ".join(f"{key}: {own.settings[key]}" for key in differing)
        series.label = f"{own.name} ({told})" if told else own.name
    return every


def _run_of(name: str, verdict: Verdict) -> PastRun:
    results = verdict.decision.overview.results
    started = datetime.fromisoformat(results.started)
    return PastRun(
        id=name,
        started=started.astimezone(UTC) if started.tzinfo else started.replace(tzinfo=UTC),
        title=results.title,
        commit=(results.commit or "")[:10],
        verdict=verdict.word,
        reason=verdict.statement if verdict.outcome != "holds" else "",
        merged=any(variant.run for variant in results.variants),
    )


def _point_of(run: PastRun, entry: Entry, thresholds: dict[Figure, float]) -> Point:
    results, variant, model, speed = entry.results, entry.variant, entry.model, entry.speed
    clip, machine, settings = table_clip(results), entry.machine, settings_of(entry)
    identity = {
        "host": machine and (machine.cpu, machine.cores),
        "device": variant.device and (variant.device.name, variant.device.kind),
        "weights": model and model.fingerprint,
        "audio": clip and (clip.sha256, hash(frozenset((c.sha256, c.reference, c.language) for c in results.clips))),
    }
    inputs = ""
    if model and clip:
        clips = f"{wording.count(len(results.clips), 'clip')}, timed on {clip.id}"
        inputs = f"{model.name} ({model.fingerprint[:8]}), {clips}"
    versioned = {"driver", "exporter", "executorch", *variant.runtime} - {"threads", "runner"}
    calls = {"calls": "cold" if speed.cold else "warm"} if speed else {}
    error = None if entry.measured else wording.brief(checks_of(entry)[0].detail)
    title, caveat = title_of(TIME, [entry]), wording.caveat(entry)
    return Point(
        run=run,
        name=variant.name,
        place=Heading(wording.hardware(entry.hardware), inputs, wording.stand_in(entry.weights)),
        identity={key: value for key, value in identity.items() if value},
        model=entry.options.model or entry.settings.model,
        settings={key: value for key, value in settings.items() if key not in versioned} | calls,
        versions={key: value for key, value in settings.items() if key in versioned},
        values={} if error else {figure: value for figure in CHARTED if (value := figure.read(entry)) is not None},
        thresholds=thresholds,
        time_title=f"{title} ({caveat})" if caveat and not entry.busy else title,
        time_error=speed.scatter / sqrt(speed.processes) if speed else 0.0,
        busy=entry.busy,
        failed=entry.outcome == "fails",
        error=error,
    )


def _thresholds(overview: Overview) -> dict[Figure, float]:
    """The run's own `gate`. As there, a few words never count, however small the sample."""
    gate = overview.settings.gate
    words = max((entry.errors.words for entry in overview.entries if entry.errors), default=0)
    floor = (overview.settings.accuracy.floor_words + 0.5) / words if words else 0.0
    return {
        figure: max(getattr(gate, figure.gating.limit), floor if figure.is_absolute else 0.0)
        for figure in CHARTED
        if figure.gating
    }
