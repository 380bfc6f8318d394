"""Commands for a next step, built from the run's own so that they work as printed."""

import re
import shlex
from dataclasses import dataclass, replace
from itertools import pairwise

from reporting.results.schema import Results

PROGRAM = "parakeet-report"


@dataclass(frozen=True)
class Command:
    profile: str = "params.yaml"
    """A notebook's run has no command, and only its file."""
    overrides: tuple[str, ...] = ()
    variables: str = ""

    @classmethod
    def of(cls, results: Results) -> "Command":
        """A merge's is that of its first run, without the shard."""
        variables, _, rest = results.command.partition("\n")[0].partition(f"{PROGRAM} run ")
        try:
            profile, *options = shlex.split(rest)
        except ValueError:
            return cls()
        return cls(profile, tuple(pair for flag, pair in pairwise(options) if flag == "-p"), variables)

    def only(self, *keys: str) -> "Command":
        return replace(self, overrides=tuple(pair for pair in self.overrides if pair.partition("=")[0] in keys))

    def setting(self, values: dict[str, object]) -> "Command":
        kept = (pair for pair in self.overrides if pair.partition("=")[0] not in values)
        return replace(self, overrides=(*kept, *(f"{key}={value}" for key, value in values.items())))

    def line(self, verb: str = "run", *flags: str) -> str:
        overrides = (word for pair in self.overrides for word in ("-p", pair))
        return self.variables + " ".join(map(_quoted, [PROGRAM, verb, self.profile, *overrides, *flags]))


def rerun(results: Results, values: dict[str, object]) -> str:
    """In backticks, for a sentence."""
    return f"`{Command.of(results).setting(values).line()}`"


def _quoted(word: str) -> str:
    """A shell expands `~` only outside quotes."""
    return word if re.fullmatch(r"[\w@%+=:,./~-]+", word) else shlex.quote(word)
