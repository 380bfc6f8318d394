"""The time to score one long transcript, beside jiwer on the same normalised words.

python benchmarks/long_transcripts.py [--words 20000 200000] [--error-rate 0.05]
"""

import argparse
import random
from itertools import product
from time import perf_counter

import jiwer

from reporting.analysis.wer import count_errors, normalise

VOCABULARY = ["".join(letters) for letters in product("bdfgklp", "aeiou", "bdfgklp", "aeiou", "xz")]


def measure(words: int, rate: float) -> None:
    rng = random.Random(0)
    said = rng.choices(VOCABULARY, k=words)
    written = [rng.choice(VOCABULARY) if rng.random() < 0.8 * rate else w for w in said if rng.random() > 0.2 * rate]
    start = perf_counter()
    expected, heard = normalise(" ".join(said), "en"), normalise(" ".join(written), "en")
    normalised = perf_counter()
    errors = count_errors(expected, heard).count
    aligned = perf_counter()
    peer = jiwer.process_words(" ".join(expected), " ".join(heard))
    print(
        f"{words:,} words: normalised in {normalised - start:.2f} s, aligned in {aligned - normalised:.2f} s with "
        f"{errors:,} errors. jiwer: {perf_counter() - aligned:.2f} s, "
        f"{peer.substitutions + peer.deletions + peer.insertions:,} errors"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--error-rate", type=float, default=0.05)
    options = parser.parse_args()
    for count in options.words:
        measure(count, options.error_rate)
