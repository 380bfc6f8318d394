import subprocess
import sys

from reporting.commands.housekeeping import cache, prune
from reporting.system.paths import cache_folder

JOB = """
from reporting.corpus.load import load_corpus
from reporting.export.cache import lookup
from reporting.config.run import Params
lookup("a" * 24)
load_corpus(Params(limit=1))
print(flush=True)
input()
"""


def put(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("{}")
    return file


def test_pruning_takes_only_what_the_tool_made(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    key, digest = "0123456789abcdef01234567", "f" * 64
    users = ["audio/call.wav", "audio/2024/take.f32", "exports/final/model.pte", "exports/mine/entry.json"]
    users += [f"exports/{'e' * 24}/order.csv", "calibration/set/a.wav", "calibration/list.txt", "leases/flat.list"]
    users += ["environments/prod/python", "environments/prod.log"]
    tools = [f"audio/{digest}.f32", f"audio/{digest}-None-2-16.0.decoded", f"calibration/{key}/audio.safetensors"]
    tools += [f"exports/{key}/entry.json", f"exports/{'d' * 24}.partial/export.log"]
    tools += ["environments/executorch-1.6.0-gpu-exporter-py3.11-0a1b2c/python"]
    files = {name: put(tmp_path / name) for name in users + tools}
    assert prune() == 2 * len(tools)
    assert [name for name, file in files.items() if file.exists()] == users


def test_a_running_job_keeps_its_exports_and_its_audio(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_CACHE", str(tmp_path))
    for key in ("a" * 24, "b" * 24):
        put(tmp_path / "exports" / key / "entry.json")
    put(tmp_path / "audio" / f"{'c' * 64}.f32")
    with subprocess.Popen([sys.executable, "-c", JOB], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        prune()
        assert [entry.key for entry in cache().exports] == ["a" * 24]
        assert [len(file.stem) for file in cache_folder("audio").iterdir()] == [64]
        job.kill()
    prune()
    assert (cache().exports, cache().audio_files) == ([], 0)
