"""Writes small notebooks, and reads executed ones."""

import nbformat


def shown_in(path):
    """The HTML of an executed notebook's outputs, none of which may be a red box."""
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]
    assert not any(output.get("name") == "stderr" for output in outputs)
    return " ".join(output.data.get("text/html", "") for output in outputs if "data" in output)
