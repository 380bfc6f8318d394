"""No delegate: every operator runs on ExecuTorch's own CPU kernels."""

from typing import Any

from reporting.export.recipe import Recipe


def partitioners(recipe: Recipe, method: str) -> list[Any]:
    return []
