"""How often the latency gate cries wolf, and how often it catches a planted slow-down, on a real export.

Each trial is one interleaved run of a variant, the same variant again, and the same again with every call stretched.
"""

import argparse
from copy import deepcopy

from harness import measure, prepare

from reporting.analysis.deltas import latency_delta
from reporting.config.load import load_params
from reporting.stats.speed import speed_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-p", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--slow-down", type=float, default=0.15)
    arguments = parser.parse_args()
    variants = ", ".join(f"{{name: {name}, backend: xnnpack, precision: 8da4w}}" for name in ("base", "same", "slowed"))
    params = load_params(None, [f"variants=[{variants}]", *arguments.p])
    exported, plan = prepare(params, seconds=[3])
    flagged = {"same": 0, "slowed": 0}
    for trial in range(1, arguments.trials + 1):
        results = deepcopy(exported)
        measure(results, plan, {"slowed": ["slowed", str(arguments.slow_down)]})
        base, *others = (speed_of(results, variant) for variant in results.variants)
        for name, speed in zip(flagged, others, strict=True):
            delta = latency_delta(base, speed, params.gate.latency, paired=True)
            flagged[name] += delta.outcome == "regressed"
            print(f"{trial:2} {name:6} {delta.outcome:12} {delta}", flush=True)
    print(f"At a threshold of {params.gate.latency:.0%}, of {arguments.trials} trials:")
    print(f"itself was flagged in {flagged['same']}, and {arguments.slow_down:.0%} slower in {flagged['slowed']}.")


if __name__ == "__main__":
    main()
