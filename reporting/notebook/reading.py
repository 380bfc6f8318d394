"""Reads notebooks, and refuses the parameter cells that papermill would get silently wrong."""

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from reporting.config.run import Params
from reporting.system.errors import BadInput
from reporting.system.paths import bundled
from reporting.system.terminal import notebook_shell, notice

DEVICE_SETUP, EXPORT, RUN, COMPARE = "01_device_setup.ipynb", "02_export.ipynb", "03_run.ipynb", "04_compare.ipynb"
STAGE_NOTEBOOKS = (DEVICE_SETUP, EXPORT, RUN, COMPARE)
STAGE_PARAMETERS = ("profile", "overrides", "out")
SECTION_PARAMETERS = ("results_file",)
_NEAR = 0.8


@dataclass(frozen=True)
class Notebook:
    path: Path
    node: NotebookNode

    def parameter_cells(self) -> list[str]:
        return [cell.source for cell in self.node.cells if "parameters" in cell.metadata.get("tags", ())]


def read_stage_notebooks(names: Collection[str], folder: Path | None) -> list[Notebook]:
    """A stage that `folder` has no notebook for uses the bundled one."""
    if folder and not any((folder / name).is_file() for name in STAGE_NOTEBOOKS):
        raise BadInput(f"{folder} holds none of {', '.join(STAGE_NOTEBOOKS)}. `parakeet-report init` copies them.")
    paths = [folder / name if folder and (folder / name).is_file() else bundled("notebooks") / name for name in names]
    notebooks = [_read(path) for path in paths]
    for notebook in notebooks:
        cells = notebook.parameter_cells()
        if len(cells) != 1:
            raise BadInput(f"{notebook.path} needs exactly one cell tagged `parameters`, and has {len(cells)}.")
        _refuse_stray(_names(cells[0], ast.Store), STAGE_PARAMETERS, str(notebook.path))
        _refuse_derived(cells[0], STAGE_PARAMETERS, notebook.path)
    return notebooks


def read_section_notebook(path: Path) -> Notebook:
    notebook = _read(path)
    for cell in notebook.parameter_cells():
        _refuse_derived(cell, SECTION_PARAMETERS, path)
    return notebook


def check_parameters_cell(parameters: Collection[str]) -> None:
    """In a kernel, refuses a misspelt parameter, and notes any other setting that nothing reads."""
    shell = notebook_shell()
    unread = unread_settings(shell.user_ns.get("In", []) if shell else [], parameters)
    _refuse_stray(unread, parameters, "The parameters cell")
    for name in unread:
        notice(f"Note: the parameters cell sets `{name}`, which has no effect here.")


def unread_settings(history: Sequence[str], parameters: Collection[str]) -> list[str]:
    """The parameters cell is the last one that set a parameter, however it was spelt. Earlier slips are over."""
    for place in reversed(range(len(history))):
        settings = _settings(history[place])
        is_injected = history[place].startswith("# Parameters")  # papermill's may set nothing but a stray name.
        if is_injected or any(get_close_matches(name, parameters, 1, _NEAR) for name in settings):
            read = {*parameters, *(name for cell in history[place:] for name in _names(cell, ast.Load))}
            return [name for name in settings if name not in read]
    return []


def _refuse_stray(names: Iterable[str], parameters: Collection[str], where: str) -> None:
    """A run's key, or a misspelt name, would be assigned and then ignored. Other names are the user's own."""
    for name in names:
        if name in parameters:
            continue
        if near := get_close_matches(name, parameters, 1, _NEAR):
            raise BadInput(f"{where}: `{name}` is not a parameter. Did you mean `{near[0]}`?")
        if near := get_close_matches(name, Params.model_fields, 1, _NEAR):
            raise BadInput(f'{where}: `{name}` would have no effect. Write overrides = {{"{near[0]}": ...}}.')


def _refuse_derived(cell: str, injected: Collection[str], path: Path) -> None:
    for name in _names(cell, ast.Load):
        if name in injected:
            raise BadInput(
                f"{path}: the parameters cell uses `{name}`, which is replaced only after that cell has run. "
                "Move that line to the next cell."
            )


def _names(cell: str, use: type[ast.expr_context]) -> list[str]:
    return [node.id for node in ast.walk(_parse(cell)) if isinstance(node, ast.Name) and isinstance(node.ctx, use)]


def _settings(cell: str) -> list[str]:
    """What a cell assigns, except the results of methods, as in `run = work.report()`."""
    assignments = [node for node in _parse(cell).body if isinstance(node, ast.Assign)]
    plain = [node for node in assignments if not isinstance(getattr(node.value, "func", None), ast.Attribute)]
    return list(dict.fromkeys(name.id for node in plain for name in node.targets if isinstance(name, ast.Name)))


def _parse(cell: str) -> ast.Module:
    try:
        return ast.parse(cell)
    except SyntaxError:
        return ast.parse("")  # It may hold IPython's magics. If it is really wrong, the kernel says so.


def _read(path: Path) -> Notebook:
    try:
        node = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        node.cells = [cell for cell in node.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    except OSError as error:
        raise BadInput(f"Cannot read the notebook {path}: {error.strerror}.") from error
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise BadInput(f"{path} is not a Jupyter notebook: {str(error)[:200]}") from error
    return Notebook(path.absolute(), node)
