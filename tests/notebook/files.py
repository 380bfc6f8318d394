"""Writes small notebooks, and reads executed ones."""

import nbformat

PARAMETERS = "# Parameters\nprofile = overrides = out = None"


def write_notebook(path, *sources):
    """Cells are code, except those that start with "md:". One that starts with "# Parameters" gets the tag."""
    cells = []
    for source in sources:
        tags = ["parameters"] if source.startswith("# Parameters") else []
        new = nbformat.v4.new_markdown_cell if source.startswith("md:") else nbformat.v4.new_code_cell
        cells.append(new(source.removeprefix("md:"), metadata={"tags": tags}))
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


def shown_in(path):
    """The HTML of an executed notebook's outputs, none of which may be a red box."""
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    assert not any(output.get("name") == "stderr" for output in outputs)
    return " ".join(output.data.get("text/html", "") for output in outputs if "data" in output)
