"""Runs one module of this package under any interpreter: `python launch.py MODULE [ARGUMENT...]`.

Only `reporting` becomes importable. Its parent folder may be a site-packages, whose ExecuTorch or numpy would
shadow that interpreter's own.
"""

import importlib.util
import os
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    # Libraries print on standard output, so replies get a descriptor of their own.
    os.environ["PARAKEET_REPORT_REPLIES"] = str(os.dup(1))
    os.dup2(2, 1)
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if entry != str(here)]
    spec = importlib.util.spec_from_file_location("reporting", here.parent / "__init__.py")
    assert spec and spec.loader
    sys.modules["reporting"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["reporting"])
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
