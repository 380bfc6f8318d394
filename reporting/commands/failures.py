"""Turns whatever stopped a command into a message and an exit code."""

import errno

from reporting.results.schema import Failure
from reporting.system.errors import ReportError
from reporting.system.interrupts import Interrupted


def is_link_loop(error: BaseException) -> bool:
    """Before Python 3.13, `Path.resolve` wraps the system's error in a RuntimeError."""
    cause = error.__context__ if isinstance(error, RuntimeError) else error
    return isinstance(cause, OSError) and cause.errno == errno.ELOOP


def failure_of(error: BaseException, stage: str) -> Failure:
    if isinstance(error, ReportError | Interrupted):
        return Failure(stage=stage, message=str(error), exit_code=error.exit_code)
    if isinstance(error, KeyboardInterrupt):
        return Failure(stage=stage, message="Interrupted.", exit_code=130)
    if is_link_loop(error):
        return Failure(stage=stage, message=f"A symbolic link leads back to itself: {error}", exit_code=2)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(stage=stage, message=f"The disk is full: {error}. Free some space and run again.", exit_code=1)
    if isinstance(error, OSError) and error.filename and error.strerror:
        return Failure(stage=stage, message=f"{error.filename} cannot be used: {error.strerror}.", exit_code=1)
    return Failure(stage=stage, message=f"{type(error).__name__}: {error}", exit_code=1)
