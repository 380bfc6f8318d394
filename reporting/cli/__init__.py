"""The parakeet-report command."""

import sys

from reporting.system.errors import NO_WINDOWS, MissingRequirement

# Here, because the command's own modules cannot be imported there.
if sys.platform == "win32":
    print(f"error: {NO_WINDOWS}", file=sys.stderr)
    sys.exit(MissingRequirement.exit_code)
