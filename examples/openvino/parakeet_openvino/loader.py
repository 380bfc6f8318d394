"""The delegate loads OpenVINO's C library, which pip leaves off the search path."""

import os
from importlib.metadata import files

from reporting.backends.contract.job import Job
from reporting.backends.executorch.loader import ProgramLoader


class OpenVinoLoader(ProgramLoader):
    def __init__(self, job: Job) -> None:
        library = min(file for file in files("openvino") or () if file.match("libs/libopenvino_c.so*"))
        os.environ["OPENVINO_LIB_PATH"] = str(library.locate())
        super().__init__(job)
