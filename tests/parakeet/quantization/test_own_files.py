import subprocess
import sys

import numpy as np
from safetensors.numpy import save_file

from reporting.parakeet.quantization import own_files

SOURCE = """
import pathlib, safetensors.torch, helper

def edit():
    pathlib.Path("log.txt").write_text("written, not read")
    safetensors.torch.load_file("gains.safetensors")
    list(pathlib.Path("more").iterdir())
    return helper.later
"""
SCRIPT = f"""
import pathlib
from reporting.parakeet.quantization import own_code, own_files

own_code.OwnFunction({{"name": "edit", "source": {SOURCE!r}}})()()
pathlib.Path("unrelated.txt").read_text()
own_files.save(pathlib.Path())
"""


def test_what_a_function_imports_or_reads_is_noted_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more").mkdir()
    (tmp_path / "helper.py").write_text("def later():\n    return open('scale.txt').read()\n")
    save_file({"gain": np.ones(1)}, tmp_path / "gains.safetensors")
    for name in ("scale.txt", "unrelated.txt"):
        (tmp_path / name).write_text("1")
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)

    def matters(name):
        file = tmp_path / name
        kept = file.read_bytes() if file.exists() else None
        file.write_text("changed")
        changed = own_files.have_changed(tmp_path)
        file.write_bytes(kept) if kept else file.unlink()
        return changed

    assert not any(map(matters, ["unrelated.txt", "log.txt", "new.py"]))
    assert all(map(matters, ["helper.py", "scale.txt", "gains.safetensors", "more/new.txt"]))


def test_stored_calibration_steps_are_not_reused_once_a_file_that_the_edit_reads_has_changed(modules_of, tmp_path):
    edit = {"name": "edit", "source": f"def edit(model):\n    open({str(tmp_path / 'gain')!r}).close()"}
    variant = {"backend": "torch", "precision": "8da4w", "calibrated": True, "edit": edit}
    folders = []
    for gain in "112":
        (tmp_path / "gain").write_text(gain)
        folders.append(modules_of(variant)._calibration.folder)
    assert folders[0] == folders[1] != folders[2]
