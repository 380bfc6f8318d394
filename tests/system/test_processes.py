import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from reporting.system.children import capture, describe_exit, kill, spawn

PARENT = """
import sys, threading, time
from reporting.system.children import spawn
start = lambda: print(spawn(["sleep", "60"]).pid, flush=True)
threading.Thread(target=start).start() if sys.argv[1] == "thread" else start()
time.sleep(60)
"""


@pytest.mark.parametrize("starter", ["main", "thread"])
def test_a_child_dies_when_its_parent_is_killed(starter):
    parent = spawn([sys.executable, "-c", PARENT, starter], stdout=subprocess.PIPE)
    child = psutil.Process(int(parent.stdout.readline()))
    kill(parent)

    def alive():
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while alive() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not alive()


def test_a_child_outlives_the_thread_that_started_it():
    children = []
    thread = threading.Thread(target=lambda: children.append(spawn(["sleep", "0.3"])))
    thread.start()
    thread.join()
    assert children[0].wait() == 0
    kill(children[0])


def test_capture_gives_output_and_enforces_its_limit():
    assert capture(["printf", r"a\377"], 10).stdout == "a\ufffd"
    with pytest.raises(subprocess.TimeoutExpired):
        capture(["sleep", "60"], 0.1)


def test_endings_are_put_in_words():
    assert describe_exit(2) == "exited with status 2"
    assert "SIGSEGV" in describe_exit(-signal.SIGSEGV)
    assert "out of memory" in describe_exit(-signal.SIGKILL)


def test_an_ended_child_leaves_no_process_behind():
    before = set(psutil.Process().children())
    capture(["true"], 10)
    kill(spawn(["sleep", "60"]))
    assert set(psutil.Process().children()) <= before
