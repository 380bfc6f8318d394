"""The one rule for replacing and deleting: the tool touches only what it can show that it made.

A folder may hold the user's files too, whether it is the cache or an output folder. An output folder's marker lists
the tool's entries. Where there is no such list, the evidence is here: a name that is a hash, or what a file holds.
"""

import re
from pathlib import Path

from reporting.system.paths import cache_folder

# By part of the cache: an entry's name, and a file that it holds if a user's folder could have such a name.
_IN_CACHE = {
    "exports": [(r"[0-9a-f]{24}", "entry.json"), (r"[0-9a-f]{24}\.partial", "")],
    "calibration": [(r"[0-9a-f]{24}", "audio.safetensors")],
    "audio": [(r"[0-9a-f]{64}(\.f32|-.*\.(decoded|speech))", "")],
    "environments": [(r"executorch-.+-(runtime|exporter)-py\d\.\d+-[0-9a-f]{6}", "")],
    "leases": [(r"[0-9a-f]{16}\.list", "")],
}
# What every release has written near the start of each file of a run.
_SIGNATURES = {
    "report.html": rb'<meta [^>]*content="parakeet-report"|<strong>(UNDECIDED|FAIL)\.</strong>',
    "summary.md": rb"\A\*\*(PASS|UNDECIDED|FAIL)\*\*",
    "results.csv": rb"\Aname(,status,outcome,|\r)",
    "junit.xml": rb'<property name="verdict" value="(PASS|UNDECIDED|FAIL)"',
    "params.yaml": rb"(?ms)^cell_timeout: .*^export_timeout: |^export_timeout: .*^cell_timeout: ",
}
_SIGNED_BYTES = 1_000_000


def own_cache_entries(part: str) -> list[Path]:
    return [
        entry
        for entry in sorted(cache_folder(part).iterdir())
        if not entry.is_symlink()
        and any(re.fullmatch(name, entry.name) and (entry / held).exists() for name, held in _IN_CACHE[part])
    ]


def is_own_run_entry(entry: Path) -> bool:
    """For a run that has lost its marker, as a CI artifact does, and whose results.json is known to be one."""
    if entry.name in _SIGNATURES:
        if not entry.is_file():
            return False
        with entry.open("rb") as stream:
            return bool(re.search(_SIGNATURES[entry.name], stream.read(_SIGNED_BYTES)))
    if entry.name in ("stages", "notebooks", "logs", "environments"):
        return any(entry.with_name("stages").glob("0[0-4]_*.json"))
    return True
