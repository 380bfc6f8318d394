"""A checkout's .venv. scripts/set-up runs this module before anything is installed: standard library only."""

import os
import re
import subprocess
import sys
import time
import tomllib
from collections.abc import Sequence
from pathlib import Path

from reporting.system.environments.installer import Installer, locked, megabytes
from reporting.system.errors import MissingRequirement
from reporting.system.files import size_of
from reporting.system.interrupts import Interrupted, on_interrupt, throw
from reporting.system.progress import Progress, Step
from reporting.system.terminal import TerminalProgress, notice

# ./parakeet-report sets this to its folder. Only there may the tool add to the environment that it runs in.
CHECKOUT = "PARAKEET_REPORT_CHECKOUT"


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root, self.venv = root, root / ".venv"
        self._project = (root / "pyproject.toml").read_text(encoding="utf-8")
        # An interrupted pip can leave half a package that it then takes for installed.
        self._unfinished = self.venv / "installing"

    def set_up(self, extras: Sequence[str], progress: Progress) -> None:
        """Makes .venv with this interpreter if need be, and installs the checkout in it with `extras`."""
        with locked(self.root / "scripts" / "set-up", "another set-up of .venv", progress):
            if self._unfinished.exists() or not (self.venv / "bin" / "python").exists():
                self._make_venv(progress)
            stamps = [self.venv / f"installed-{extra}" for extra in extras]
            if all(stamp.is_file() and stamp.read_text(encoding="utf-8") == self._project for stamp in stamps):
                return
            self._install(extras, progress)
            for stamp in stamps:
                stamp.write_text(self._project, encoding="utf-8")

    def _make_venv(self, progress: Progress) -> None:
        if any(self.venv.glob("*")) and not (self._unfinished.exists() or any(self.venv.glob("pyvenv.cfg"))):
            raise MissingRequirement(f"{self.venv} is no virtual environment, so it was left alone. Move it away.")
        progress(Step(f"Making .venv with Python {sys.version.split()[0]}"))
        if subprocess.run([sys.executable, "-m", "venv", "--clear", self.venv], capture_output=True).returncode:
            self.venv.mkdir(exist_ok=True)
            self._unfinished.touch()
            raise MissingRequirement(f"`{sys.executable} -m venv` failed. On Debian and Ubuntu, install python3-venv.")

    def _install(self, extras: Sequence[str], progress: Progress) -> None:
        started, log, python = time.monotonic(), self.venv / "set-up.log", self.venv / "bin" / "python"
        target = f"[{','.join(extras)}]"
        progress(Step(f"Installing .{target} into .venv, once. pip's output is in {log}"))
        installer = Installer(self.venv, ["-m", "pip"], log, "Set-up", progress)
        self._unfinished.touch()
        if not any(self.venv.glob("bin/pip*")):
            subprocess.run([python, "-m", "ensurepip"], capture_output=True)
        try:
            wheels = [f".{target}", "hatchling", "editables"]
            installer.install(["--editable", f"{self.root}{target}"], self._cpu_torch(extras), wheels)
        finally:
            if not installer.half_done:
                self._unfinished.unlink()
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            # Many container images set this, and every worker would then compile torch anew.
            progress(Step("Set-up: compiling"))
            options = ["-qq", "-j0", "-x", "/tests?/"]
            subprocess.run([python, "-m", "compileall", *options, self.venv / "lib"], capture_output=True)
        progress(Step(f"Set-up took {time.monotonic() - started:.0f} s. .venv holds {megabytes(size_of(self.venv))}"))

    def _cpu_torch(self, extras: Sequence[str]) -> str | None:
        """The torch that the extras pin, unless one of them refuses its CPU build."""
        declared = tomllib.loads(self._project)["project"]["optional-dependencies"]
        requirements = " ".join(requirement for extra in extras for requirement in declared.get(extra, []))
        pinned = re.search(r"\btorch==([\d.]+)", requirements)
        return pinned[1] if pinned and "torch!=" not in requirements else None


def install_extra(extra: str, progress: Progress) -> None:
    """Adds an extra to this process's own environment, if that is the .venv of ./parakeet-report."""
    root = os.environ.get(CHECKOUT)
    if root and Path(sys.prefix).resolve() == Path(root, ".venv").resolve():
        Checkout(Path(root)).set_up(["pinned", extra], progress)


def main(root: str, extras: str) -> int:
    try:
        with on_interrupt(throw), TerminalProgress(live=False) as progress:
            Checkout(Path(root)).set_up(extras.split(","), progress)
    except Interrupted as interruption:
        notice("Interrupted. Run the same command to finish setting up.")
        return interruption.exit_code
    except (MissingRequirement, OSError) as error:
        notice(f"error: {error}")
        return MissingRequirement.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
