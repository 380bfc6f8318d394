import shlex
import sys
from pathlib import Path

from typer.testing import CliRunner

import reporting
from reporting.cli.main import app
from reporting.commands.request import new_results, params_of, request_for
from reporting.config.load import dump_params, load_params
from reporting.results.store import local_paths_file, save_results, shareable
from reporting.system.errors import BadInput
from tests.synthetic import corrupt, make_results


def test_the_command_sets_the_variables_that_named_a_runtime_and_no_others(monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_VULKAN_LIBRARY", "/my builds/libvulkan_backend.so")
    monkeypatch.setenv("PARAKEET_REPORT_HELPER", "/unused/parakeet_helper")

    def command(variant):
        return new_results(load_params(None, {"variants": [variant]}), "parakeet-report run mine.yaml").command

    setting = "PARAKEET_REPORT_VULKAN_LIBRARY='/my builds/libvulkan_backend.so'"
    assert command("vulkan-fp32") == f"{setting} parakeet-report run mine.yaml"
    assert command("xnnpack-fp32") == "parakeet-report run mine.yaml"


def test_the_stored_command_works_from_any_folder_and_names_no_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my project" / "calls").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "my project")
    Path("mine.yaml").write_text("extends: smoke")
    overrides = ["audio=calls", "runtime.python=env/bin/python", "variants=[{export_python: env/python}]", "seed=3"]
    request = request_for("mine.yaml", overrides)
    monkeypatch.chdir("/")
    command = shareable(request).command
    _, _, profile, *flags = shlex.split(command)
    assert str(tmp_path) not in command and load_params(profile, flags[1::2]) == params_of(request)


def test_a_bare_run_is_the_quick_profile(monkeypatch):
    def refuse(profile, *_, **__):
        raise BadInput(f"asked for {profile}")

    monkeypatch.setattr("reporting.commands.run.run", refuse)
    assert "asked for quick" in CliRunner().invoke(app, ["run"]).stderr


def test_in_a_clone_the_stored_command_is_the_clones_script(monkeypatch):
    monkeypatch.setenv("PARAKEET_REPORT_LAUNCHER", "../clone/parakeet-report")
    assert request_for("smoke", ()).command == "./parakeet-report run smoke"


def test_the_terminal_gets_real_paths_and_a_bare_copy_says_what_it_lacks(tmp_path, monkeypatch):
    base, new, profile = make_results(), make_results(), str(tmp_path / "private" / "mine.yaml")
    new.command = f"parakeet-report run {profile}"
    corrupt(new.variants[2], 0.9)
    for name, results in (("base", base), ("new", new)):
        (tmp_path / "work" / name).mkdir(parents=True)
        monkeypatch.chdir(tmp_path / "work")
        save_results(results, Path(name, "results.json"))
    assert profile in CliRunner().invoke(app, ["compare", "base", "new"]).stdout
    assert not any(profile in file.read_text() for file in Path("output/compare").iterdir())
    local_paths_file(Path("new/results.json")).unlink()
    Path("new/params.yaml").write_text(dump_params(load_params("smoke")))
    rendered = CliRunner().invoke(app, ["render", "new"])
    assert rendered.exit_code == 0 and "hidden files" in rendered.stderr
    assert reporting.load("new").results.command == "parakeet-report run new/params.yaml"


def test_init_names_commands_that_work_in_the_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PARAKEET_REPORT_LAUNCHER", "./parakeet-report")
    said = CliRunner().invoke(app, ["init", "my bench"]).stderr
    assert f"cd 'my bench' && {tmp_path}/parakeet-report run" in said and f"{sys.executable} -m jupyterlab" in said
