"""Decoding through a program's extra methods, which need fewer calls than the ones that upstream's runner knows."""

from contextlib import suppress
from typing import Any

from reporting.backends.executorch.engine import ProgramEngine
from reporting.parakeet.tdt.decoding import ProgramTransducer


class Shortcut(ProgramTransducer):
    methods: tuple[str, ...]
    """Those that its `decode` calls."""


class ShortcutEngine(ProgramEngine):
    """A program without the extra methods, such as one from another exporter, is decoded as usual."""

    shortcut: type[Shortcut]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if set(self.shortcut.methods) <= set(self.module.method_names()):
            for name in self.shortcut.methods:
                with suppress(RuntimeError):
                    self._run(name, [])
            self.decoder = self.shortcut(self)
            self.versions["decoding by"] = " and ".join(self.shortcut.methods)
