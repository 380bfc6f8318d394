"""Copies the transcriber and one engine into an app, as a package that stands alone."""

import re
from importlib.util import find_spec, resolve_name
from pathlib import Path

from reporting.system.files import write_text

PACKAGE = "parakeet_transcriber"
_TRANSCRIBER = "reporting.parakeet.transcriber"
_IMPORT = re.compile(r"^( *from )([\w.]+)(?= import )", re.MULTILINE)

_INIT = '''"""Speech to text with the model beside this package. README.md has an example."""

from .app import Transcriber
from .recording import Transcript
from .results_spans import Span, TimedWord
from .system_errors import BadInput, MissingRequirement, ReportError

__all__ = ["BadInput", "MissingRequirement", "ReportError", "Span", "TimedWord", "Transcriber", "Transcript"]
'''
_SCRIPT = f'''"""Prints the words in recordings: python transcribe.py [--words | --srt] AUDIO..."""

from {PACKAGE}.command import main

if __name__ == "__main__":
    raise SystemExit(main())
'''


def copy_source(parts: list[str], folder: Path) -> list[str]:
    """With all that they import of this package and their own. Returns the names that `parts` have there.

    Each part is a "module:attribute". Only imports are rewritten, and they have to read `from module import name`.
    """
    named = [part.partition(":")[::2] for part in parts]
    modules = [f"{_TRANSCRIBER}.command", *(module for module, _ in named)]
    roots = {module.partition(".")[0] for module in modules}
    (folder / PACKAGE).mkdir()
    for module in modules:
        spec = find_spec(module)
        assert spec and spec.origin

        def relative(found: re.Match[str], parent: str | None = spec.parent) -> str:
            imported = resolve_name(found[2], parent)
            if imported.partition(".")[0] not in roots:
                return found[0]
            if imported not in modules:
                modules.append(imported)
            return f"{found[1]}.{_flat(imported)}"

        source = Path(spec.origin).read_text(encoding="utf-8")
        write_text(folder / PACKAGE / f"{_flat(module)}.py", _IMPORT.sub(relative, source))
    write_text(folder / PACKAGE / "__init__.py", _INIT)
    write_text(folder / "transcribe.py", _SCRIPT)
    return [f"{PACKAGE}.{_flat(module)}:{attribute}" for module, attribute in named]


def _flat(module: str) -> str:
    """Such as `windows`, `tdt_decoding` and `onnx_engine`."""
    for prefix in (_TRANSCRIBER, "reporting.parakeet", "reporting.backends", "reporting"):
        module = module.removeprefix(f"{prefix}.")
    return module.replace(".", "_")
