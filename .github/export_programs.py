"""export_programs.py PROFILE FOLDER: exports the profile's variants as NAME.pte, the form that `pair.base` takes."""

import shutil
import sys
from pathlib import Path

import reporting
from reporting.backends.registry import backend_named
from reporting.export.cache import program_files

profile, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
# As `pair` exports the other side: stamping could hide a change to only some of the layers.
unstamped = [
    variant.model_dump(mode="json") | {"stamp": "stamp" not in backend_named(variant.backend).options}
    for variant in reporting.check(profile).variants
]
for variant in reporting.open_workspace(profile, {"variants": unstamped}).export().results.variants:
    if variant.export:
        for file in filter(None, program_files(variant)):
            shutil.copyfile(file, folder / f"{variant.name}{file.suffix}")
