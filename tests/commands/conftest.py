import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from reporting.commands.output_folder import claim
from reporting.commands.request import new_results
from reporting.config.run import Params
from reporting.results.store import save_results
from tests.notebook.files import write_notebook

TITLE = '<script>alert(1)</script> {braces} $x_1$ *bold* | "quoted" \\n /no/such/v2 é'
SECRET = "s3cret-token-9f8e7d6c"
PLAIN_VARIABLE = "value-of-an-ordinary-variable"


@pytest.fixture(scope="session")
def command():
    def run(*arguments, cwd, env=None):
        words = [sys.executable, "-m", "reporting", *map(str, arguments)]
        return subprocess.run(words, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, timeout=900)

    return run


@pytest.fixture
def earlier_run(tmp_path):
    out = tmp_path / "out"
    with claim(out, "run"):
        save_results(new_results(Params(title="Earlier")), out / "results.json")
    (out / "report.html").write_text("earlier pass")
    (out / "summary.md").write_text("earlier pass")
    return out


@pytest.fixture(scope="session")
def smoke(tmp_path_factory, command):
    """One real run that many tests read: the smoke profile with a third variant, a hostile title and folder name,
    secrets in the environment, a foreign `python3` kernel, and a notebook of the user's own."""
    root = tmp_path_factory.mktemp("smoke")
    write_notebook(
        root / "mine.ipynb",
        "md:# My section\n\nMy prose.",
        "# Parameters\nresults_file = None",
        "import os\nimport reporting\nframe = reporting.load(results_file).timings()",
        "print(frame.name.nunique(), 'variants', os.environ['HF_TOKEN'])",
        "frame[['name']].drop_duplicates().reset_index(drop=True)",
        "frame.encoder_s.plot();",
    )
    names = ["torch-fp32", "xnnpack-fp32", "twin"]
    variants = [*names[:2], {"name": "twin", "backend": "xnnpack"}]
    params = {"extends": "smoke", "title": TITLE, "variants": variants, "repeats": 2, "processes": 1, "threads": 1}
    (root / "params.yaml").write_text(yaml.safe_dump(params))
    spec = root / "jupyter" / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text('{"argv": ["false"], "display_name": "Another environment", "language": "python"}')
    env = {"HF_TOKEN": SECRET, "ORDINARY": PLAIN_VARIABLE, "JUPYTER_PATH": str(root / "jupyter")}
    out = root / 'run {1} "é"'
    done = command("run", "params.yaml", "-p", "notebooks=[mine.ipynb]", "--out", out, cwd=root, env=env)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(root=root, out=out, done=done, title=TITLE, hidden=[SECRET, PLAIN_VARIABLE], names=names)
