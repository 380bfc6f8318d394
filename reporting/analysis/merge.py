"""Joins shards and devices into one set of results."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from typing import Any

from reporting.analysis.accuracy import limits_of
from reporting.analysis.caveats import run_warnings
from reporting.analysis.comparability import input_differences
from reporting.analysis.gate import gate_of
from reporting.analysis.judge import NOTHING_MEASURED, judge
from reporting.analysis.overview import place_of
from reporting.analysis.wording import listing
from reporting.errors import BadInput
from reporting.results import Machine, Results, VariantResult

MISSING_SHARDS = "Shards are missing"


def merge_results(runs: list[Results]) -> Results:
    """The runs are left as they are. Raises BadInput if their audio or weights differ."""
    _require_same_inputs(runs)
    runs = sorted(deepcopy(runs), key=lambda run: _shard(run) or (0, 0))
    lead = next((run for run in runs if run.clips and run.model), runs[0])
    merged = replace(
        lead,
        started=min(run.started for run in runs),
        params={**lead.params, **_joined_params(runs)},
        command="\n".join(dict.fromkeys(run.command for run in runs if run.command)),
        commit=lead.commit if len({run.commit for run in runs}) == 1 else None,
        shard=None,
        machines=[],
        variants=[],
        sections=[],
        warnings=list(dict.fromkeys(_warnings(runs))),
        failure=next((run.failure for run in runs if run.failure not in (None, NOTHING_MEASURED)), None),
    )
    first_run = 0
    for run in runs:
        machines = [_machine_index(merged.machines, machine) for machine in run.machines]
        run_count = 1 + max((variant.run for variant in run.variants), default=0)
        for variant in run.variants:
            variant.machine = machines[variant.machine] if variant.machine < len(machines) else 0
            variant.run += first_run
            _add_variant(merged, variant)
        first_run += run_count
        merged.sections += [section for section in run.sections if section not in merged.sections]
    order = {variant["name"]: index for index, variant in enumerate(merged.params["variants"])}
    merged.variants.sort(key=lambda variant: (variant.machine, order.get(variant.name, len(order))))
    return judge(merged)


def _require_same_inputs(runs: list[Results]) -> None:
    if not runs:
        raise BadInput("There is nothing to merge: name at least one run folder.")
    for (first, one), (second, other) in combinations(enumerate(runs, 1), 2):
        differences = list(input_differences(one, other))
        ids, other_ids = ({clip.id: clip.sha256 for clip in run.clips} for run in (one, other))
        if not differences and ids and other_ids and ids != other_ids:
            differences = ["The audio's clips have different names."]
        if differences:
            raise BadInput(f"Runs {first} and {second} cannot be merged. {' '.join(differences)}")


def _shard(run: Results) -> tuple[int, int] | None:
    index, _, total = (run.shard or "").partition("/")
    return (int(index), int(total)) if index.isdecimal() and total.isdecimal() else None


def _joined_params(runs: list[Results]) -> dict[str, Any]:
    """Every variant, and the strictest of each limit, so that merging cannot turn a failure into a pass."""

    def strictest(limits: list[dict[str, Any]]) -> dict[str, Any]:
        return {key: min((each[key] for each in limits if each[key] is not None), default=None) for key in limits[0]}

    variants: dict[str, Any] = {}
    for run in runs:
        for variant in run.params.get("variants", []):
            variants.setdefault(variant["name"], variant)
    return {
        "variants": list(variants.values()),
        "accuracy": strictest([limits_of(run).model_dump() for run in runs]),
        "gate": strictest([gate_of(run).model_dump() for run in runs]),
    }


def _warnings(runs: list[Results]) -> Iterator[str]:
    shards = {shard for run in runs if (shard := _shard(run))}
    for total in sorted({total for _, total in shards}):
        if missing := [f"{index}/{total}" for index in range(1, total + 1) if (index, total) not in shards]:
            yield f"{MISSING_SHARDS}, and so are their variants: {listing(missing, 10)}."
    if len({(limits_of(run), gate_of(run)) for run in runs}) > 1:
        yield "The merged runs had different limits. The strictest of each applies."
    if len(commits := sorted({run.commit[:12] for run in runs if run.commit})) > 1:
        yield f"The merged runs come from different commits: {listing(commits)}."
    for run in runs:
        rederived = set(run_warnings(run))
        yield from (warning for warning in run.warnings if warning not in rederived)


def _machine_index(machines: list[Machine], machine: Machine) -> int:
    """Machines of one kind count as one. Each shard records only the GPUs that it looked for."""

    def gpus(each: Machine) -> set[str]:
        vulkan = [device for driver in each.vulkan_drivers for device in driver.devices if device.kind == "gpu"]
        return {device.name for device in [*each.nvidia_gpus, *vulkan]}

    for index, known in enumerate(machines):
        same_host = (known.system, known.cpu, known.cores) == (machine.system, machine.cpu, machine.cores)
        if same_host and (gpus(known) <= gpus(machine) or gpus(machine) <= gpus(known)):
            known.nvidia_gpus = known.nvidia_gpus or machine.nvidia_gpus
            known.vulkan_drivers = known.vulkan_drivers or machine.vulkan_drivers
            return index
    machines.append(machine)
    return len(machines) - 1


def _add_variant(merged: Results, variant: VariantResult) -> None:
    """Every shard runs the reference and its bases. One copy stays: a failed one, so that no failure is hidden."""

    def identity(each: VariantResult) -> tuple[object, ...]:
        return each.name, each.machine, each.options

    def interchangeable(known: VariantResult) -> bool:
        if known.error is not None or variant.error is not None:
            return True
        keys = {each.export.key for each in (known, variant) if each.export}
        return place_of(merged, known) == place_of(merged, variant) and len(keys) < 2

    precedence = ["skipped", "ok", "failed"]
    for index, known in enumerate(merged.variants):
        if identity(known) == identity(variant) and interchangeable(known):
            merged.variants[index] = max(known, variant, key=lambda each: precedence.index(each.status))
            return
    merged.variants.append(variant)
