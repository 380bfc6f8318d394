"""A hash of the tool's own code that shapes an export, found by following imports. Nothing is imported to find it."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reporting.system.files import PACKAGE, hash_of

_MAY_SHAPE = ("reporting.backends.", "reporting.parakeet.")
# What runs a finished export, or looks at the machine. Any other module counts until it is listed here.
_CANNOT_SHAPE = re.compile(
    r"\.(contract\.(backend|options|runtime)|registry|devices|toolchain|checks|engine|loader"
    r"|transcriber|inference|decoders|reference|(parakeet|tdt)\.decoding)\b"
)


class _Source(NamedTuple):
    code: str
    imports: list[tuple[str, str | None]]
    assignments: list[str]


@cache
def _parsed(source: bytes) -> _Source:
    tree = _without_docstrings(ast.parse(source))
    assignments = [ast.unparse(node) for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign)]
    return _Source(ast.unparse(tree), list(_imports(tree)), assignments)


def shaping_code(modules: Iterable[str]) -> dict[str, str]:
    """By name: those modules and what they import, without comments. Of one that cannot shape, only its constants."""
    code: dict[str, str] = {}
    waiting: list[tuple[str, str | None]] = [(module, None) for module in modules]
    while waiting:
        module, name = waiting.pop()
        if module in code or not (file := _file_of(module)):
            continue
        source = _parsed(file.read_bytes())
        if module.startswith(_MAY_SHAPE) and not _CANNOT_SHAPE.search(module):
            code[module] = source.code
            waiting += source.imports
        elif name and name.isupper():
            # A constant may come from a further module.
            waiting += [each for each in source.imports if each[1] == name and each[0] != module]
            setting = (line for line in source.assignments if name in re.findall(r"\w+", line.partition("=")[0]))
            code |= {f"{module}:{name}": line for line in setting}
    return code


def hash_code(modules: Iterable[str]) -> str:
    return hash_of(shaping_code(modules))


def _file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts)
    files = (path.with_suffix(".py"), path / "__init__.py") if package == "reporting" else ()
    return next(filter(Path.is_file, files), None)


def _imports(tree: ast.Module) -> Iterator[tuple[str, str | None]]:
    """An imported name may be a module itself."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            for alias in node.names:
                yield from ((node.module, alias.name), (f"{node.module}.{alias.name}", None))


def _without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                each for each in node.body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
            ]
    return tree
