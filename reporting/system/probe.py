"""The probe's child process. It calls one function, answers, and leaves before a driver can crash at exit."""

import json
import os
import sys
from dataclasses import asdict
from pkgutil import resolve_name

from reporting.system.children import reply
from reporting.system.errors import ReportError

if __name__ == "__main__":
    try:
        answer = resolve_name(sys.argv[1])(*sys.argv[2:])
        reply("answer", value=json.loads(json.dumps(answer, default=asdict)))
    except (ReportError, ImportError) as error:
        reply("error", message=str(error))
    os._exit(0)
