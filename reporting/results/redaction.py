from collections.abc import Callable

from reporting.system.privacy import clean


def redactor() -> Callable[[str], str]:
    return clean
