"""Joins shards and devices into one set of results."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from typing import Any

from reporting.analysis.comparability import audio_difference, setting_differences, weights_difference
from reporting.analysis.decision import missing_shards
from reporting.analysis.entries import Entry
from reporting.analysis.findings import Delta, Incomparable, Ungated
from reporting.analysis.overview import overview_of
from reporting.backends.contract.variant import options_of
from reporting.present.checks import check_of, difference
from reporting.present.judge import NOTHING_MEASURED, judge
from reporting.present.warnings import run_warnings
from reporting.present.wording import listing
from reporting.results.parameters import Settings
from reporting.results.schema import Failure, Machine, Model, Results, VariantResult
from reporting.system.errors import BadInput

# Shells give a process that a signal ended this much more than the signal's number.
_SIGNALLED = 128


def merge_results(runs: list[Results]) -> Results:
    """The runs are left as they are. Raises BadInput if their audio or weights differ."""
    _require_same_inputs(runs)
    runs = sorted(map(judge, deepcopy(runs)), key=_order)
    settings = [Settings.model_validate(run.params) for run in runs]
    joined = _joined_params(settings)
    lead = next((run for run in runs if run.clips and run.model), runs[0])
    merged = replace(
        lead,
        started=min(run.started for run in runs),
        params=lead.params | joined,
        command="\n".join(dict.fromkeys(run.command for run in runs if run.command)),
        commit=lead.commit if len({run.commit for run in runs}) == 1 else None,
        shard=None,
        shards=list(dict.fromkeys(shard for run in runs for shard in filter(None, [run.shard, *run.shards]))),
        machines=[],
        variants=[],
        sections=[],
        warnings=list(dict.fromkeys(_warnings(runs, settings))),
        failure=next(filter(None, map(_failure_of, runs)), None),
    )
    first_run, kept = 0, list[Entry]()
    for run in runs:
        machines = [_machine_index(merged.machines, machine) for machine in run.machines]
        run_count = 1 + max((variant.run for variant in run.variants), default=0)
        for entry in sorted(overview_of(replace(run, params=run.params | joined)).entries, key=lambda e: e.index):
            variant = entry.variant
            # Its base may give way to another shard's copy, with which it did not take turns.
            gated = [check_of(each, entry, run) for each in entry.findings if isinstance(each, Delta | Ungated)]
            variant.base_checks = gated or variant.base_checks
            variant.machine = machines[variant.machine] if variant.machine < len(machines) else 0
            variant.run, variant.model = variant.run + first_run, _own_model(entry, merged)
            _add_entry(kept, entry, merged.warnings)
        first_run += run_count
        merged.sections += [section for section in run.sections if section not in merged.sections]
    merged.variants = [entry.variant for entry in kept]
    merged.variants += _absent_variants(merged)
    order = {variant["name"]: index for index, variant in enumerate(merged.params["variants"])}
    merged.variants.sort(key=lambda variant: (variant.machine, order.get(variant.name, len(order))))
    return judge(merged)


def _order(run: Results) -> tuple[object, ...]:
    """By what the runs hold, so that the order in which they are named changes nothing."""
    shard = run.shard or ""
    return len(shard), shard, run.started, repr(run)


def _failure_of(run: Results) -> Failure | None:
    if run.failure is None or run.failure == NOTHING_MEASURED:
        return None
    # That run was interrupted, and this merge was not.
    return replace(run.failure, exit_code=1) if run.failure.exit_code > _SIGNALLED else run.failure


def _own_model(entry: Entry, merged: Results) -> Model | None:
    return entry.model if weights_difference(entry.model, merged.model) else None


def _absent_variants(merged: Results) -> list[VariantResult]:
    """Every shard records the whole sweep, so those of a missing shard are known by name."""
    present = {variant.name for variant in merged.variants}
    return [
        VariantResult(
            name=options["name"],
            backend=options["backend"],
            precision=options["precision"],
            options=options,
            status="skipped",
            error="Its shard is missing from the merge.",
        )
        for options in merged.params["variants"]
        if options["name"] not in present and missing_shards(merged.shards)
    ]


def _require_same_inputs(runs: list[Results]) -> None:
    if not runs:
        raise BadInput("There is nothing to merge: name at least one run folder.")
    for (first, one), (second, other) in combinations(enumerate(runs, 1), 2):
        differences = [difference(each) for each in (audio_difference(one, other), *_other_weights(one, other)) if each]
        ids, other_ids = ({clip.id: clip.sha256 for clip in run.clips} for run in (one, other))
        if not differences and ids and other_ids and ids != other_ids:
            differences = ["The audio's clips have different names."]
        if differences:
            raise BadInput(f"Runs {first} and {second} cannot be merged. {' '.join(differences)}")


def _other_weights(one: Results, other: Results) -> list[Incomparable | None]:
    """A run may hold several models, so they are matched by what the variants asked for."""
    ours, theirs = ({options_of(each).model: each.model or run.model for each in run.variants} for run in (one, other))
    return [weights_difference(ours[asked], theirs.get(asked)) for asked in ours]


def _joined_params(settings: list[Settings]) -> dict[str, Any]:
    """Every variant, and the strictest of each limit, so that merging cannot turn a failure into a pass."""

    def least(values: Iterable[float | None]) -> float | None:
        return min((value for value in values if value is not None), default=None)

    def strictest(limits: list[dict[str, Any]]) -> dict[str, Any]:
        joined = {key: least(each[key] for each in limits) for key in limits[0] if key != "prove"}
        return joined | {"prove": sorted({key for each in limits for key in each["prove"]})}

    variants: dict[str, Any] = {}
    for variant in (variant for each in settings for variant in each.variants):
        variants.setdefault(variant["name"], variant)
    return {
        "variants": list(variants.values()),
        "accuracy": strictest([each.accuracy.model_dump() for each in settings]),
        "gate": strictest([each.gate.model_dump() for each in settings]),
        "embed_audio": all(each.embed_audio for each in settings),
        **{key: least(getattr(s, key) for s in settings) for key in ("max_size_mb", "max_memory_mb", "decide_seconds")},
    }


def _warnings(runs: list[Results], settings: list[Settings]) -> Iterator[str]:
    if len({(each.accuracy, each.gate, each.max_size_mb, each.max_memory_mb) for each in settings}) > 1:
        yield "The merged runs had different limits. The strictest of each applies."
    if len(commits := sorted({run.commit[:12] for run in runs if run.commit})) > 1:
        yield f"The merged runs come from different commits: {listing(commits)}."
    for run in runs:
        rederived = set(run_warnings(overview_of(run)))
        yield from (warning for warning in run.warnings if warning not in rederived)


def _machine_index(machines: list[Machine], machine: Machine) -> int:
    """Machines of one kind count as one. Each shard records only the GPUs that it looked for."""

    def gpus(each: Machine) -> set[str]:
        listed = [device for driver in each.vulkan_drivers for device in driver.devices if device.kind == "gpu"]
        return {device.name for device in [*each.nvidia_gpus, *listed]}

    for index, known in enumerate(machines):
        same_host = (known.system, known.cpu, known.cores) == (machine.system, machine.cpu, machine.cores)
        if same_host and (gpus(known) <= gpus(machine) or gpus(machine) <= gpus(known)):
            known.nvidia_gpus = known.nvidia_gpus or machine.nvidia_gpus
            known.vulkan_drivers = known.vulkan_drivers or machine.vulkan_drivers
            return index
    machines.append(machine)
    return len(machines) - 1


def _add_entry(kept: list[Entry], entry: Entry, warnings: list[str]) -> None:
    """Every shard runs the reference and its bases. Of copies that are alike in every way the worst stays, so that no
    failure is hidden. Copies that differ all stay, and a warning says how they differ."""
    variant = entry.variant
    for index, known in enumerate(kept):
        if (known.variant.name, known.variant.machine) != (variant.name, variant.machine):
            continue
        both_ran = known.variant.error is None and variant.error is None
        if both_ran and known.place != entry.place:
            continue
        differences = setting_differences(known, entry) if both_ran else {}
        if known.variant.export and variant.export and known.variant.export.key != variant.export.key:
            differences["export"] = known.variant.export.key[:8], variant.export.key[:8]
        if not differences:
            kept[index] = max(known, entry, key=_precedence)
            return
        how = listing([f"{key} ({ours} against {theirs})" for key, (ours, theirs) in differences.items()])
        if (warning := f"{variant.name} appears more than once, because its runs differ in {how}.") not in warnings:
            warnings.append(warning)
    kept.append(entry)


def _precedence(entry: Entry) -> tuple[bool, bool, int, bool]:
    """A failure, then the copy that heard more clips, which has seen all that the other has."""
    variant = entry.variant
    return variant.status != "skipped", entry.outcome == "fails", len(variant.transcripts), entry.outcome != "holds"
