"""The most that this device does in a second, measured with large matrix products and a large copy."""

import importlib.util
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import perf_counter

import numpy as np

_COPIED_BYTES = 2**28


def _fastest(work: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(5):
        start = perf_counter()
        work()
        wait()
        times.append(perf_counter() - start)
    return min(times)


def measure_ceilings(api: str, name: str = "") -> dict[str, float]:
    """`bytes`, and operations in `fp32`, `fp16` and `int8`, for those that can be measured here.

    A GPU is measured through torch, if torch sees a CUDA device of that name.
    """
    if importlib.util.find_spec("torch"):
        return _with_torch(api, name)
    if api != "cpu":
        return {}
    matrix, block = np.ones((1024, 1024), np.float32), np.ones(_COPIED_BYTES, np.uint8)
    copy = partial(np.copyto, np.ones_like(block), block)
    return {"fp32": 2 * 1024**3 / _fastest(lambda: matrix @ matrix), "bytes": 2 * _COPIED_BYTES / _fastest(copy)}


def _with_torch(api: str, name: str) -> dict[str, float]:
    import torch

    device, size, wait = "cpu", 1024, lambda: None
    if api != "cpu":
        found = [index for index in range(torch.cuda.device_count()) if torch.cuda.get_device_name(index) == name]
        if not found:
            return {}
        device, size, wait = f"cuda:{found[0]}", 8192, partial(torch.cuda.synchronize, found[0])
    block, matrix = torch.ones(_COPIED_BYTES, dtype=torch.uint8, device=device), torch.randn(size, size, device=device)
    half, whole = matrix.half(), (matrix * 20).to(torch.int8)
    products = {"fp32": lambda: matrix @ matrix, "int8": lambda: torch._int_mm(whole, whole.T)}
    # Where a CPU has no half arithmetic, torch's fallback is slower by far than converting would be.
    products |= {"fp16": lambda: half @ half} if api != "cpu" else {}
    ceilings = {"bytes": 2 * _COPIED_BYTES / _fastest(partial(torch.ones_like(block).copy_, block), wait)}
    for precision, product in products.items():
        with suppress(RuntimeError):
            ceilings[precision] = 2 * size**3 / _fastest(product, wait)
    return ceilings
