"""Results as flat records, for CSV files and DataFrames. Units are in the keys, and rates are fractions."""

import csv
import io
from dataclasses import asdict
from typing import Any

from reporting.analysis.entries import Entry
from reporting.analysis.figures import FIGURES
from reporting.analysis.overview import Overview, overview_of
from reporting.analysis.rates import Group, groups_of, rate_in, rise_in
from reporting.analysis.two_runs import Comparison
from reporting.analysis.verdict import verdict_of
from reporting.present.escaping import spreadsheet
from reporting.results.schema import Results

Record = dict[str, Any]


def variant_records(results: Results) -> list[Record]:
    overview = overview_of(results)
    word, groups = verdict_of(overview).word, groups_of(results.clips)[1:]
    return [
        _variant_record(overview, entry)
        | {"verdict": word}
        | {f"{key}[{g.kind}={g.name}]": value for g in groups for key, value in accuracy_record(g, entry).items()}
        for entry in overview.entries
    ]


def accuracy_record(group: Group, entry: Entry) -> Record:
    wer, differing = rate_in(group, entry.labelled), rate_in(group, entry.agreement)
    rise = rise_in(group, entry, entry.reference)
    return {
        "words": wer and wer.words,
        "wer": wer and wer.value,
        "wer_change": rise and rise.value,
        "wer_change_low": rise and rise.estimate.low,
        "wer_change_high": rise and rise.estimate.high,
        "disagreement": differing and differing.value,
    }


def timing_records(results: Results) -> list[Record]:
    seconds = {clip.id: clip.seconds for clip in results.clips}
    return [
        {"name": variant.name, "device": variant.device and variant.device.name}
        | asdict(timing)
        | {"total_s": timing.total_s, "clip_s": seconds.get(timing.clip)}
        for variant in results.variants
        for timing in variant.timings
    ]


def comparison_records(comparison: Comparison) -> list[Record]:
    """A variant that could not be compared has a row too."""
    blank = dict.fromkeys(("name", "metric", "base", "new", "change", "change_low", "change_high", "threshold"))
    records: list[Record] = []
    for pair in comparison.pairs:
        if (standing := pair.standing).outcome != "holds":
            movement = "regressed" if standing.outcome == "fails" else "inconclusive"
            facts = {"outcome": movement, "note": standing.detail, "check": standing.outcome}
            records.append(blank | {"name": pair.label, "metric": "status"} | facts)
        records += [
            {
                "name": pair.label,
                "metric": delta.metric,
                "base": delta.base,
                "new": delta.new,
                "change": delta.change and delta.change.value,
                "change_low": delta.change.low if delta.change and delta.spread else None,
                "change_high": delta.change.high if delta.change and delta.spread else None,
                "threshold": delta.threshold,
                "outcome": delta.movement,
                "note": delta.note,
                "check": delta.outcome,
            }
            for delta in pair.deltas
        ]
    ungated = {"outcome": "not gated", "check": "undecided"} if comparison.refusals else {}
    return [record | ungated | {"verdict": comparison.verdict.word} for record in records]


def csv_text(records: list[Record]) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(records[0]) if records else ["name"])
    writer.writeheader()
    for record in records:
        writer.writerow({key: spreadsheet(value) if isinstance(value, str) else value for key, value in record.items()})
    return stream.getvalue()


def _variant_record(overview: Overview, entry: Entry) -> Record:
    variant, speed, speed_up = entry.variant, entry.speed, entry.speed_up
    whole = speed if speed and not speed.encoder_only else None
    errors = entry.labelled.total if entry.labelled else None
    accuracy = accuracy_record(Group("", "", overview.results.clips), entry)
    stages = {name: time.value for name, time in speed.stages.items()} if speed else {}
    return {
        "name": variant.name,
        "status": variant.status,
        "outcome": entry.outcome,
        "backend": variant.backend,
        "precision": variant.precision,
        "device": variant.device and variant.device.name,
        "device_kind": variant.device and variant.device.kind,
        "weights": overview.weights,
        **{figure.column: figure.read(entry) for figure in FIGURES},
        "calls": speed and ("cold" if speed.cold else "warm"),
        "samples": speed and len(speed.timings),
        "inference_s": whole and whole.time.value,
        "inference_low_s": whole and whole.time.low,
        "inference_high_s": whole and whole.time.high,
        "preprocess_s": stages.get("Preprocessing"),
        "encoder_s": stages.get("Encoder"),
        "decode_s": stages.get("Decoding"),
        "baseline": entry.baseline and entry.baseline.variant.name,
        "speed_up": speed_up and speed_up.value,
        "speed_up_low": speed_up and speed_up.low,
        "speed_up_high": speed_up and speed_up.high,
        **{key: value for key, value in accuracy.items() if key not in ("wer", "disagreement")},
        "substitutions": errors and errors.substitutions,
        "deletions": errors and errors.deletions,
        "insertions": errors and errors.insertions,
        "error": variant.error or "; ".join(entry.problems) or None,
        "undecided": "; ".join(check.detail for check in entry.checks if check.outcome == "undecided") or None,
    }
