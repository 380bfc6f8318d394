# ruff: noqa: F401
"""The Python API: all that the command does. `reporting` offers these names, and imports them on first use."""

from typing import Literal

from reporting.commands.diagnosis.diagnose import diagnose
from reporting.commands.doctor import Checkup, doctor
from reporting.commands.housekeeping import cache, prune
from reporting.commands.preview import preview
from reporting.commands.project import init
from reporting.commands.run import pack, run, unpack
from reporting.commands.shipping.ship import ship
from reporting.commands.stored import compare, load, merge, render, site
from reporting.commands.transcription import transcribe
from reporting.commands.validation import check
from reporting.commands.workspace import Workspace, open_workspace
from reporting.config.run import Params
from reporting.notebook.views import Compared, Run
from reporting.system.errors import BadInput, MissingRequirement, ReportError
