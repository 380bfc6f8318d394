"""Commands for a next step, built from the run's own so that they work as printed."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from reporting.config.run import Params
from reporting.results.schema import Results

PROGRAM = "parakeet-report"
_QUESTION = ("model", "max_size_mb", "max_memory_mb")
_AUDIO = ("audio", "audio_split", "reference_column", "language")


@dataclass(frozen=True)
class Command:
    profile: str = "params.yaml"
    overrides: tuple[str, ...] = ()
    prefix: str = ""
    """Environment variables, and the `./` of a clone's launcher."""

    @classmethod
    def of(cls, results: Results) -> "Command":
        """A merge's is that of its first run, without the shard."""
        prefix, _, rest = results.command.partition("\n")[0].partition(f"{PROGRAM} run ")
        try:
            profile, *options = shlex.split(rest)
        except ValueError:
            return cls()
        return cls(profile, tuple(pair for flag, pair in pairwise(options) if flag == "-p"), prefix)

    def setting(self, values: Mapping[str, object]) -> "Command":
        kept = (pair for pair in self.overrides if pair.partition("=")[0] not in values)
        return replace(self, overrides=(*kept, *(f"{key}={value}" for key, value in values.items())))

    def line(self, verb: str = "run", *flags: str) -> str:
        overrides = (word for pair in self.overrides for word in ("-p", pair))
        return self.prefix + " ".join(map(_quoted, [PROGRAM, verb, self.profile, *overrides, *flags]))


def deciding(results: Results, own_audio: bool = True) -> str:
    """The `decide` profile, on the run's model and within its limits, whether a file or `-p` set them."""
    own, keys = Command.of(results), (*_QUESTION, *(_AUDIO if own_audio else ()))
    typed = {key: value for key, _, value in (pair.partition("=") for pair in own.overrides) if key in keys}
    stored = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key in keys
        if (value := results.params.get(key)) not in (None, Params.model_fields[key].default)
    }
    return Command("decide", prefix=own.prefix).setting(stored | typed).line()


def doctor_advice(results: Results) -> str:
    return f"To see what this machine has, run `{Command.of(results).prefix}{PROGRAM} doctor`."


def rerun(results: Results, values: dict[str, object]) -> str:
    """In backticks, for a sentence."""
    return f"`{Command.of(results).setting(values).line()}`"


def _quoted(word: str) -> str:
    """A shell expands `~` only outside quotes."""
    return word if re.fullmatch(r"[\w@%+=:,./~-]+", word) else shlex.quote(word)
