"""Divides variants into groups that fit in memory together."""

from collections import Counter
from pathlib import Path

from reporting.backends.contract.devices import Target
from reporting.backends.contract.job import Job
from reporting.backends.devices.machine import available_memory
from reporting.backends.devices.nvml import gauge_of

# A delegate repacks the weights while the file is still in memory; the rest is the interpreter and activations.
_COPIES, _OVERHEAD_BYTES = 2, 500 * 2**20
_HOST = "host"


def group_by_memory(jobs: list[Job], targets: dict[str, Target]) -> list[list[Job]]:
    """In order. A variant that fits nowhere still gets its try, alone."""
    free = {_HOST: available_memory()}
    groups: list[list[Job]] = []
    used: Counter[str] = Counter()
    for job in jobs:
        target, size = targets[job.name], _weights_bytes(job)
        needs = Counter({_HOST: _COPIES * size + _OVERHEAD_BYTES})
        if target.serial and target.machine:
            # Android keeps about half for itself.
            free[target.serial] = target.machine.memory_bytes // 2
            needs = Counter({target.serial: needs[_HOST]})
        elif (gauge := gauge_of(target.device)) and (gpu_bytes := gauge.free_bytes()):
            free[target.device.details["uuid"]] = gpu_bytes
            needs[target.device.details["uuid"]] = size + _OVERHEAD_BYTES
        if not groups or any(used[pool] + need > free[pool] for pool, need in needs.items()):
            groups.append([])
            used.clear()
        groups[-1].append(job)
        used += needs
    return groups


def _weights_bytes(job: Job) -> int:
    if job.model_folder:
        # Eager weights are not repacked.
        return sum(file.stat().st_size for file in Path(job.model_folder).glob("*.safetensors")) // _COPIES
    return sum(Path(file).stat().st_size for file in (job.program, job.data, *job.companions) if file)
