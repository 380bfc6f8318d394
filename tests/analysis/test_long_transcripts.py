import os
import random
import signal
import threading

import jiwer
import psutil
import pytest

from reporting.analysis import long_alignment
from reporting.analysis.wer import align, count_errors, normalise
from reporting.system.interrupts import Interrupted, on_interrupt, throw
from reporting.system.progress import announcing_to


def transcripts(words, rate, seed):
    rng = random.Random(seed)
    expected = [f"w{rng.randrange(300)}" for _ in range(words)]
    heard = [f"w{rng.randrange(300)}" if rng.random() < rate else word for word in expected if rng.random() > 0.02]
    # A window that the model left out, and one that it made up.
    return tuple(expected), (*heard[:1000], *heard[1500:3000], *["la"] * 200, *heard[3000:])


@pytest.mark.parametrize(("rate", "in_process"), [(0.05, True), (1, True), (0.2, False)])
def test_a_long_transcript_has_the_fewest_errors_and_says_it_is_being_scored(rate, in_process, monkeypatch):
    monkeypatch.setattr(long_alignment, "_WORDS_IN_PROCESS", 10**6 * in_process)
    expected, heard = transcripts(5000, rate, seed=1)
    peer, steps = jiwer.process_words(" ".join(expected), " ".join(heard)), []
    with announcing_to(steps.append):
        normalise(" ".join(heard), "de")
        normalise("a short one", "de")
        assert count_errors(expected, heard).count == peer.substitutions + peer.deletions + peer.insertions
    assert [step.note.split()[0] for step in steps] == ["normalising", "aligning"]
    spans = align(expected, heard)
    assert tuple(word for span in spans for word in span.heard) == heard
    assert all((span.kind == "equal") == (span.expected == span.heard) for span in spans)


def test_sigterm_ends_an_alignment_that_would_take_minutes():
    expected, heard, ours = ("a", "b") * 400_000, ("c", "d") * 400_000, psutil.Process()
    earlier = set(ours.children())

    def terminate_once_it_has_begun():
        while set(ours.children()) <= earlier and not done.wait(0.05):
            pass
        if not done.wait(0.5):
            os.kill(os.getpid(), signal.SIGTERM)

    done = threading.Event()
    threading.Thread(target=terminate_once_it_has_begun).start()
    try:
        with on_interrupt(throw), pytest.raises(Interrupted):
            align(expected, heard)
    finally:
        done.set()
    assert set(ours.children()) <= earlier
