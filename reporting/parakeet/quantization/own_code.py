"""Runs a user's function. Only a process that exports or simulates a variant comes here."""

import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import torch

from reporting.parakeet.quantization import own_files
from reporting.system.errors import BadInput


class OwnFunction:
    def __init__(self, function: Mapping[str, str]) -> None:
        self.name, source = function["name"], function["source"]
        self._file = f"<source of {self.name}>"
        linecache.cache[self._file] = (len(source), None, source.splitlines(keepends=True), self._file)
        module = sys.modules[f"own_{self.name}"] = ModuleType(f"own_{self.name}")
        own_files.watch(self._file)
        with self._blamed():
            exec(compile(source, self._file, "exec"), vars(module))
        self._function = getattr(module, self.name)

    def __call__(self, *arguments: Any, seed: int = 0) -> Any:
        """Seeded, so that a function that draws from torch gives the preview and the export the same weights."""
        with self._blamed(), torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return self._function(*arguments)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self._file]
            where = f" in line {frames[-1].lineno}, `{frames[-1].line}`" if frames else ""
            cause = str(error).strip().partition("\n")[0][:300]
            raise BadInput(f"Your function {self.name} raised {type(error).__name__}{where}: {cause}") from error
