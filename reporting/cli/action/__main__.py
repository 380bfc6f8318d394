"""`python -m reporting.cli.action STEP` runs one step of the action, which passes its inputs in the environment."""

import sys
from importlib import import_module

from reporting.cli.action.job import Job, annotate
from reporting.system.errors import ReportError

STEPS = {"prepare": "measuring", "measure": "measuring", "conclude": "measuring", "comment": "commenting"}

if __name__ == "__main__":
    step = sys.argv[1]
    try:
        getattr(import_module(f"reporting.cli.action.{STEPS[step]}"), step)(Job.from_environment())
    except ReportError as error:
        annotate("error", str(error))
        sys.exit(error.exit_code)
