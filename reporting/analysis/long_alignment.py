"""Aligns hours of words with as few errors as jiwer would find, without weighing every pair of them."""

import json
import sys
from tempfile import TemporaryFile

from rapidfuzz.distance import Levenshtein

from reporting.system.children import capture, describe_exit, module_command, parse_message, reply
from reporting.system.errors import ReportError

Opcodes = list[tuple[str, int, int, int, int]]
# A signal has to wait for the end of one call into rapidfuzz. Beyond this that can take seconds, so a child makes it.
_WORDS_IN_PROCESS = 60_000
_TIMEOUT_SECONDS = 24 * 3600


def align_long(expected: tuple[str, ...], heard: tuple[str, ...]) -> Opcodes:
    """Each stretch's kind, with its start and end in `expected` and then in `heard`."""
    numbers = {word: number for number, word in enumerate(dict.fromkeys(expected + heard))}
    pair = [numbers[word] for word in expected], [numbers[word] for word in heard]
    if len(expected) + len(heard) <= _WORDS_IN_PROCESS:
        return _steps(*pair)
    with TemporaryFile("w+") as request:
        json.dump(pair, request)
        request.seek(0)
        finished = capture(module_command(__name__), _TIMEOUT_SECONDS, stdin=request)
    for message in filter(None, map(parse_message, finished.stdout.splitlines())):
        return list(message["value"])
    raise ReportError(f"The process that aligns a long transcript {describe_exit(finished.returncode)}.")


def _steps(expected: list[int], heard: list[int]) -> Opcodes:
    """With a hint, the search keeps to a band around the diagonal, widened until it holds the best alignment."""
    steps = Levenshtein.opcodes(expected, heard, score_hint=64).as_list()
    return [("substitute" if kind == "replace" else kind, a, b, c, d) for kind, a, b, c, d in steps]


if __name__ == "__main__":
    reply("answer", value=_steps(*json.load(sys.stdin)))
