import subprocess
import sys

from reporting.commands.housekeeping import cache, prune
from reporting.system.paths import cache_folder

JOB = """
from reporting.corpus.load import load_corpus
from reporting.export.cache import lookup
from reporting.config.run import Params
lookup("used")
load_corpus(Params(limit=1))
print(flush=True)
input()
"""


def test_a_running_job_keeps_its_exports_and_its_audio(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    for key in ("used", "idle"):
        (cache_folder("exports") / key).mkdir()
    (cache_folder("audio") / "idle.f32").touch()
    with subprocess.Popen([sys.executable, "-c", JOB], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        prune()
        assert [entry.key for entry in cache().exports] == ["used"]
        assert [len(file.stem) for file in cache_folder("audio").iterdir()] == [64]
        job.kill()
    prune()
    assert (cache().exports, cache().audio_files) == ([], 0)
