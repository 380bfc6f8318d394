"""Measures this bundle here: `python measure.py --help`. It needs numpy and an ExecuTorch runtime, and no network."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder))
    try:
        from reporting.measure.bundle.remote import main
    except (ImportError, SyntaxError) as error:
        lacking = sys.version_info[:2] < (3, 11) or "numpy" in str(error)
        cause = "This needs Python 3.11 or later, with numpy" if lacking else "The bundle is damaged. Copy it again"
        print(f"{cause}: {error}", file=sys.stderr)
        sys.exit(3 if lacking else 2)
    sys.exit(main(folder, sys.argv[1:]))
