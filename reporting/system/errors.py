"""The errors that users see, each with its exit code."""

from pathlib import Path

from reporting.system.credentials import without_secrets

NO_WINDOWS = (
    "parakeet-report does not run on Windows. Use it inside WSL: https://learn.microsoft.com/windows/wsl/install"
)


class ReportError(Exception):
    """A failure whose message names the cause, shown without a traceback."""

    exit_code = 1

    def __str__(self) -> str:
        return without_secrets(super().__str__())


class BadInput(ReportError):
    """A parameter, file or folder that the user has to correct."""

    exit_code = 2


class MissingRequirement(ReportError):
    """A device, driver or runtime that the run needs is absent. The message names the remedy."""

    exit_code = 3


def refuse_lfs_pointer(file: Path) -> None:
    with file.open("rb") as stream:
        if stream.read(32).startswith(b"version https://git-lfs"):
            raise BadInput(f"{file} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its folder.")
