import nbformat
import pytest

from reporting.notebook.reading import RUN, STAGE_NOTEBOOKS, read_section_notebook, read_stage_notebooks
from reporting.system.errors import BadInput
from reporting.system.paths import bundled
from tests.notebook.files import write_notebook


@pytest.mark.parametrize("name", STAGE_NOTEBOOKS)
def test_a_bundled_notebook_is_stored_clean(name):
    (notebook,) = read_stage_notebooks([name], None)
    nbformat.validate(notebook.node)
    assert notebook.path.parent == bundled("notebooks") and notebook.node.cells[0].cell_type == "markdown"
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.node.cells)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("profile = 'smoke'", "exactly one cell tagged"),
        ("# Parameters\noverides = {}", "Did you mean `overrides`"),
        ("# Parameters\nrepeats = 3", 'overrides = {"repeats"'),
        ("# Parameters\nout = 'a'\nplots = out + '/plots'", "Move that line to the next cell"),
    ],
)
def test_a_misleading_parameters_cell_is_refused(tmp_path, cell, message):
    write_notebook(tmp_path / RUN, cell)
    with pytest.raises(BadInput, match=message):
        read_stage_notebooks(STAGE_NOTEBOOKS, tmp_path)


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD", "[]", '{"cells": 3}', '{"nbformat": 4, "cells": [{}]}'])
def test_a_damaged_notebook_is_refused(tmp_path, text):
    (tmp_path / "mine.ipynb").write_text(text)
    with pytest.raises(BadInput, match="not a Jupyter notebook"):
        read_section_notebook(tmp_path / "mine.ipynb")
