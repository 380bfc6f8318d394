"""The bits of every matrix, from a recipe's options and its size budget, and the size of the file that results."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby

from torch import nn

from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import backend_named
from reporting.parakeet.quantization.float_model import FloatModel, matrices_of
from reporting.parakeet.quantization.widths import POSITIONS, Matrix, Selector, parse_rules
from reporting.system.errors import BadInput

# What an XNNPACK program holds besides the model's tensors: the preprocessor's filters, and the graphs.
_PROGRAM_BYTES, _LAYER_BYTES = 400_000, 30_000


class BitPlan:
    def __init__(self, model: FloatModel, recipe: Recipe) -> None:
        self.recipe, self._rules = recipe, parse_rules(recipe.bits)
        self.matrices: list[Matrix] = []
        self._other_bytes = _PROGRAM_BYTES + _LAYER_BYTES * len(model.layers)
        self._float_bytes = 2 if recipe.precision == "fp16" else 4
        for piece, module in model.outline():
            own = [matrix for matrix, _ in matrices_of(piece, module)]
            self.matrices += own
            self._other_bytes += self._bytes_besides(module, own)
        self._widened: set[Matrix] = set()
        named = {"keep_float": recipe.keep_float, "bits": [s.layers[-1] for s, _ in self._rules if s.layers]}
        for key, layers in named.items():
            if beyond := [index for index in layers if index >= len(model.layers)]:
                raise BadInput(f"{key} names layer {beyond[0]}, but the layers are 0 to {len(model.layers) - 1}.")

    def bits_of(self, matrix: Matrix) -> int | None:
        """None for float."""
        recipe = self.recipe
        has_integer_kernels = any("w" in each for each in backend_named(recipe.backend_of(matrix.method)).precisions)
        if recipe.weight_bits is None or not has_integer_kernels:
            return None
        for selector, bits in self._rules:
            if selector.covers(matrix):
                return bits
        if matrix.part not in recipe.quantize or matrix.layer in recipe.keep_float:
            return None
        return 8 if matrix in self._widened else recipe.weight_bits

    def group_of(self, inputs: int, bits: int) -> int:
        """8-bit weights have one scale per row, and so has a `group_size` of 0."""
        return math.gcd(self.recipe.group_size, inputs) if bits == 4 else inputs

    @property
    def size_bytes(self) -> int:
        """An estimate, for XNNPACK."""
        return self._other_bytes + sum(self._bytes(m.outputs, m.inputs, self.bits_of(m)) for m in self.matrices)

    def require_within(self, budget_mb: float) -> None:
        if self.size_bytes > budget_mb * 1e6:
            raise BadInput(
                f"budget_mb is {budget_mb:g}, and this variant needs about {self.size_bytes / 1e6:,.1f} MB before any "
                "is spent. Raise it, or save bytes with `embedding` or a larger `group_size`."
            )

    def spend(self, budget_mb: float, sensitivities: Mapping[str, float]) -> str:
        """Widens to 8 bits the parts that gain most for each byte, and says which. What `bits` names stays."""
        units: defaultdict[Selector, list[Matrix]] = defaultdict(list)
        for matrix in self.matrices:
            if self.bits_of(matrix) == 4 and not any(selector.covers(matrix) for selector, _ in self._rules):
                units[_unit_of(matrix)].append(matrix)
        costs, gains = Counter[Selector](), defaultdict[Selector, float](float)
        for unit, matrices in units.items():
            for m in matrices:
                costs[unit] += self._bytes(m.outputs, m.inputs, 8) - self._bytes(m.outputs, m.inputs, 4)
                gains[unit] += sensitivities[m.name]
        spare, chosen = budget_mb * 1e6 - self.size_bytes, []
        for unit in sorted(units, key=lambda unit: -gains[unit] / max(costs[unit], 1)):
            if costs[unit] <= spare:
                spare -= costs[unit]
                chosen.append(unit)
                self._widened.update(units[unit])
        return f"The budget of {budget_mb:g} MB gave 8 bits to {_spell(chosen) or 'nothing'}."

    def _bytes(self, outputs: int, inputs: int, bits: int | None) -> int:
        if bits is None:
            return outputs * inputs * self._float_bytes
        groups = inputs // self.group_of(inputs, bits)
        return outputs * (inputs * bits // 8 + (2 * groups if groups > 1 else 4))

    def _bytes_besides(self, module: nn.Module, matrices: list[Matrix]) -> int:
        tables = [inner.weight.shape for inner in module.modules() if isinstance(inner, nn.Embedding)]
        values = sum(tensor.numel() for tensor in module.state_dict().values())
        values -= sum(m.outputs * m.inputs for m in matrices) + sum(map(math.prod, tables))
        embedded = sum(self._bytes(rows, width, self.recipe.embedding_bits) for rows, width in tables)
        return values * self._float_bytes + embedded


def _unit_of(matrix: Matrix) -> Selector:
    """Whole parts of a layer move together, since every new mix of widths is one more layer to lower."""
    if matrix.is_positions:
        return Selector(None, POSITIONS)
    return Selector(None if matrix.layer is None else range(matrix.layer, matrix.layer + 1), matrix.part)


def _spell(units: list[Selector]) -> str:
    words = sorted(str(unit.part) for unit in units if unit.layers is None)
    for part in sorted({str(unit.part) for unit in units if unit.layers}):
        layers = sorted(unit.layers.start for unit in units if unit.layers and unit.part == part)
        runs = [[layer for _, layer in run] for _, run in groupby(enumerate(layers), lambda pair: pair[1] - pair[0])]
        spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        words.append(f"{part} in {'layers' if len(layers) > 1 else 'layer'} {', '.join(spans)}")
    return "; ".join(words)
