import subprocess
import sys

from reporting.system.leases import held_by_others, hold
from reporting.system.paths import cache_folder

HOLDER = """
from reporting.system.leases import hold
from reporting.system.paths import cache_folder
hold(cache_folder("exports") / "theirs")
print(flush=True)
input()
"""


def test_a_lease_lasts_as_long_as_its_process_even_if_that_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    theirs, ours = cache_folder("exports") / "theirs", cache_folder("exports") / "ours"
    hold(ours)
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with held_by_others() as held:
            assert theirs in held
            assert ours not in held
            assert cache_folder("audio") / "theirs" not in held
        holder.kill()
    with held_by_others() as held:
        assert theirs not in held
    assert len(list(cache_folder("leases").glob("*.list"))) == 1
