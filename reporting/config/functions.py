"""A user's Python function as a parameter: its name and its source. Nothing here runs it."""

import ast
import inspect
import symtable
import sys
import textwrap
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from reporting.system.schema import suggest

MAX_SOURCE = 20_000


class Function(BaseModel):
    """Written as `FILE.py:NAME`, or given as the function itself."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    source: str

    @model_validator(mode="before")
    @classmethod
    def _with_source(cls, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return {"name": value.__name__, "source": "\n".join(dict.fromkeys(_definitions(value, set())))}
        if isinstance(value, str):
            file, _, name = value.rpartition(":")
            if file.endswith(".py"):
                return {"name": name, "source": _read(Path(file))}
        elif isinstance(value, dict | cls):
            return value
        raise ValueError(f"must be FILE.py:FUNCTION, or a function made with `def`, not {str(value)[-120:]!r}.")

    @model_validator(mode="after")
    def _is_defined(self) -> Self:
        if len(self.source) > MAX_SOURCE:
            raise ValueError(f"has more source than the limit of {MAX_SOURCE:,} characters.")
        try:
            names = [node.name for node in ast.parse(self.source).body if isinstance(node, ast.FunctionDef)]
        except SyntaxError as error:
            raise ValueError(f"its source is not valid Python: {error.msg}, in line {error.lineno}.") from error
        if self.name not in names:
            raise ValueError(f"its source defines no function {self.name[:80]!r}.{suggest(self.name, names)}")
        return self


def _read(file: Path) -> str:
    try:
        with tokenize.open(file) as stream:
            return stream.read(MAX_SOURCE + 1)
    except (OSError, SyntaxError) as error:
        raise ValueError(f"{file} cannot be read: {getattr(error, 'strerror', error)}.") from error


def _definitions(function: FunctionType, seen: set[str]) -> Iterator[str]:
    """The function's source, after whatever it takes from its notebook, so that another process can run it."""
    if function.__name__ == "<lambda>":
        raise ValueError("cannot be or use a lambda. Define the function with `def`.")
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except OSError as error:
        raise ValueError(f"Python has no source for {function.__name__}. Define it in a file or a notebook.") from error
    seen.add(function.__name__)
    visible = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    for name in sorted(set(_global_names(symtable.symtable(source, "<function>", "exec"))) & visible.keys()):
        if name in seen:
            continue
        seen.add(name)
        value = visible[name]
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            yield from _definitions(value, seen)
            if name != value.__name__:
                yield f"{name} = {value.__name__}"
        else:
            yield _binding(name, value, function)
    yield source


def _global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced())
    for inner in scope.get_children():
        yield from _global_names(inner)


def _binding(name: str, value: Any, user: FunctionType) -> str:
    if isinstance(value, ModuleType):
        return f"import {name}" if name == value.__name__ else f"import {value.__name__} as {name}"
    home, own_name = getattr(value, "__module__", ""), str(getattr(value, "__name__", ""))
    if home != user.__module__ and getattr(sys.modules.get(home), own_name, object()) is value:
        return f"from {home} import {own_name}" + ("" if name == own_name else f" as {name}")
    with suppress(ValueError, SyntaxError, RuntimeError):
        if type(literal := ast.literal_eval(repr(value))) is type(value) and literal == value:
            return f"{name} = {value!r}"
    raise ValueError(
        f"{user.__name__} uses `{name}`, a {type(value).__name__} made outside it, which cannot be stored with its "
        "source. Make it inside the function."
    )
