"""Exits 3 unless some backend has a GPU here. It needs nothing installed, so set-up can ask before it downloads."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.backends.devices.survey import Survey
from reporting.backends.registry import GPU_APIS
from reporting.system.errors import MissingRequirement


def main() -> int:
    causes = []
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        survey = Survey(Path(scratch), "hardware")
        for api in GPU_APIS:
            try:
                survey.target(api)
                return 0
            except MissingRequirement as error:
                causes.append(f"{api}: {error}")
    print("error: This machine has no GPU, so nothing was set up.", *causes, sep="\n\n", file=sys.stderr)
    return MissingRequirement.exit_code


if __name__ == "__main__":
    sys.exit(main())
