"""Times a run's variants beside their peers, all taking turns, and prints a Markdown table.

python benchmarks/encoders.py rivals -p audio=lengths.jsonl --against onnx-int8
"""

import argparse
import sys
from pathlib import Path
from statistics import median

from harness import measure, prepare

from reporting.config.load import load_params
from reporting.measure.plan import Job
from reporting.measure.stats.intervals import median_estimate, ratio_estimate
from reporting.measure.stats.speed import speed_of
from reporting.parakeet.source import resolve_model
from reporting.results.schema import VariantResult
from reporting.results.store import save_results

PEERS = {"torch-fp16-cuda-graph": "graphed", "torch-fp16-cuda-compiled": "compiled"}


def add_peer(name, model, results, plan):
    job = Job(name=name, backend="torch", precision="fp16", api="cuda", model_folder=str(model.folder))
    plan.jobs.append(job)
    results.variants.append(VariantResult(name=name, backend=job.backend, precision=job.precision))
    return [PEERS[name]]


def with_interval(estimate, scale, digits):
    numbers = [f"{value * scale:,.{digits}f}" for value in (estimate.value, estimate.low, estimate.high) if value]
    return numbers[0] + (f" ({numbers[1]}–{numbers[2]})" if len(numbers) == 3 else "")


def whole_seconds(timing):
    return timing.preprocess_s + timing.encoder_s + (timing.decode_s or 0)


def time_and_ratios(samples, name, bases):
    ratios = (ratio_estimate(samples[base], samples[name], paired=True) for base in bases)
    return with_interval(median_estimate(samples[name]), 1e3, 2), *(with_interval(ratio, 1, 2) for ratio in ratios)


def print_tables(results, against):
    measured = [variant for variant in results.variants if variant.status == "ok"]
    for clip in results.clips:
        speeds = {variant.name: speed_of(results, variant, clip) for variant in measured}
        encoders = {name: speed.samples_of(lambda timing: timing.encoder_s) for name, speed in speeds.items()}
        bases = [name for name in against if name in encoders]
        wholes = {name: speed.samples_of(whole_seconds) for name, speed in speeds.items()}
        ratios = [f"× {name}" for name in bases]
        header = ["Variant", "Device", "MB", "Encoder, ms", *ratios, "Whole, ms", *ratios, "Tokens", "ms a token"]
        print(f"\n{clip.seconds:.1f} s clip, {results.model.weights} weights; medians with 95% intervals\n")
        print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for variant in measured:
            speed = speeds[variant.name]
            per_token = [timing.decode_s / timing.tokens for timing in speed.timings if timing.tokens]
            cells = [
                variant.name,
                variant.device.name,
                f"{variant.size_bytes / 1e6:,.0f}" if variant.size_bytes else "",
                *time_and_ratios(encoders, variant.name, bases),
                *time_and_ratios(wholes, variant.name, bases),
                str(speed.timings[0].tokens or ""),
                f"{median(per_token) * 1e3:.3f}" if per_token else "",
            ]
            print(f"| {' | '.join(cells)} |")
    for variant in results.variants:
        if variant.error:
            print(f"\n{variant.name} failed: {variant.error}\n{variant.log_tail or ''}")
    print(*results.warnings, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("params")
    parser.add_argument("-p", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[])
    parser.add_argument("--seconds", nargs="+", type=float, default=[7.2, 30], help="time the clips nearest these")
    parser.add_argument("--against", nargs="*", help="show speed-ups over these; by default, the peers")
    parser.add_argument("--save", type=Path, help="keep every sample in this file")
    arguments = parser.parse_args()
    params = load_params(arguments.params, arguments.p)
    results, plan = prepare(params, arguments.seconds)
    model = resolve_model(params.model)
    measure(results, plan, {name: add_peer(name, model, results, plan) for name in arguments.peers})
    if arguments.save:
        save_results(results, arguments.save)
    print_tables(results, arguments.against or arguments.peers)
    sys.exit(any(variant.status != "ok" for variant in results.variants))


if __name__ == "__main__":
    main()
