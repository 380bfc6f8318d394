"""Results as flat records, for CSV files and DataFrames. Units are in the keys, and rates are fractions."""

import csv
import io
from dataclasses import asdict
from typing import Any

from reporting.analysis.overview import Entry, Overview, overview_of
from reporting.analysis.regression import Comparison
from reporting.present.escaping import spreadsheet
from reporting.results import Results

Record = dict[str, Any]


def variant_records(results: Results) -> list[Record]:
    overview = overview_of(results)
    return [_variant_record(overview, entry) for entry in overview.entries]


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
    return [
        {
            "name": pair.label,
            "metric": delta.metric,
            "base": delta.base,
            "new": delta.new,
            "change": delta.change.value,
            "change_low": delta.change.low,
            "change_high": delta.change.high,
            "threshold": delta.threshold,
            "outcome": "not gated" if comparison.refusals else delta.outcome,
            "note": delta.note,
        }
        for pair in comparison.pairs
        for delta in pair.deltas
    ]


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
    stages = {name: time.value for name, time in speed.stages.items()} if speed else {}
    return {
        "name": variant.name,
        "status": variant.status,
        "backend": variant.backend,
        "precision": variant.precision,
        "device": variant.device and variant.device.name,
        "device_kind": variant.device and variant.device.kind,
        "weights": overview.weights,
        "size_bytes": variant.size_bytes,
        "calls": speed and ("cold" if speed.cold else "warm"),
        "samples": speed and len(speed.timings),
        "inference_s": whole and whole.time.value,
        "inference_low_s": whole and whole.time.low,
        "inference_high_s": whole and whole.time.high,
        "inference_p90_s": whole and whole.p90,
        "preprocess_s": stages.get("Preprocessing"),
        "encoder_s": stages.get("Encoder"),
        "decode_s": stages.get("Decoding"),
        "baseline": entry.baseline and entry.baseline.variant.name,
        "speed_up": speed_up and speed_up.value,
        "speed_up_low": speed_up and speed_up.low,
        "speed_up_high": speed_up and speed_up.high,
        "encoder_tokens_per_s": speed and speed.encoder_rate,
        "decoder_tokens_per_s": speed and speed.decoder_rate,
        "rtfx": variant.rtfx,
        "wer": variant.wer,
        "words": errors and errors.words,
        "substitutions": errors and errors.substitutions,
        "deletions": errors and errors.deletions,
        "insertions": errors and errors.insertions,
        "disagreement": entry.agreement and entry.agreement.total.rate,
        "peak_memory_bytes": entry.metrics.memory,
        "gpu_memory_bytes": entry.metrics.gpu_memory,
        "joules_per_audio_second": variant.joules_per_audio_second,
        "load_s": entry.load_s,
        "first_call_s": entry.first_call and entry.first_call.time.value,
        "error": "; ".join(entry.problems) or None,
    }
