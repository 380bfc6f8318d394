"""A backend that nothing here describes: that of a stored result from elsewhere, or of a ready program."""

from reporting.backends.executorch.delegate import Delegate


class Unlisted(Delegate):
    devices = "reporting.backends.contract.devices:UnprovenDevices"
    precisions = ("fp32", "fp16", "8da4w", "8da8w", "4w", "8w", "int8")
    options = ("program", "executorch", "runtime")

    def __init__(self, name: str) -> None:
        self.name = self.title = name
        self.delegate = f"backend named {name}"

    def is_named(self, delegate: str) -> bool:
        """`qnn` and `qnnbackend` both name QnnBackend."""
        return delegate.lower() in (self.name, f"{self.name}backend")
