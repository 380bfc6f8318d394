import json
import socket
import subprocess
import sys
from html.parser import HTMLParser

import nbformat
import pytest

import reporting
from reporting.config.load import load_params
from reporting.notebook.reading import STAGE_NOTEBOOKS
from reporting.results.store import load_results
from tests.notebook.files import PARAMETERS, shown_in, write_notebook


def visible_text(page):
    pieces, parser = [], HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(page.read_text())
    return "".join(pieces)


def untimed(folder):
    results = load_results(folder)
    return [(v.name, v.status, v.size_bytes, v.wer, v.transcripts, v.checks, len(v.timings)) for v in results.variants]


def test_a_run_leaves_a_complete_folder(smoke):
    for name in ("report.html", "results.json", "summary.md", "results.csv", "junit.xml", "params.yaml"):
        assert (smoke.out / name).stat().st_size > 0
    stored = json.loads((smoke.out / "results.json").read_text())
    assert stored["schema_version"] == 1 and stored["failure"] is None
    assert [(v["name"], v["status"]) for v in stored["variants"]] == [(name, "ok") for name in smoke.names]
    assert all(v["rtfx"] > 0 and v["wer"] is None and len(v["transcripts"]) == 5 for v in stored["variants"])
    assert load_params(smoke.out / "params.yaml").model_dump(mode="json") == load_results(smoke.out, local=True).params
    assert str(smoke.out / "report.html") in smoke.done.stdout


def test_progress_goes_to_stderr_and_does_not_flood_the_notebooks(smoke):
    assert "round 1/2" in smoke.done.stderr and "round" not in smoke.done.stdout
    for name in STAGE_NOTEBOOKS:
        notebook = nbformat.read(smoke.out / "notebooks" / name, 4)
        assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
        assert nbformat.writes(notebook).count("<progress") == 1


def test_the_notebooks_draw_their_stages_without_red_boxes(smoke):
    setup, export, run, compare = (shown_in(smoke.out / "notebooks" / name) for name in STAGE_NOTEBOOKS)
    assert "The timed clip" in setup and "What torch-fp32 decoded" in run and "<iframe" in compare
    assert all(text in export for text in ("4-bit rounding", "Size by part", "layer_norm", "<b>XnnpackBackend</b>"))


def test_a_markup_title_stays_text(smoke):
    assert load_results(smoke.out).title == smoke.title
    assert smoke.title in visible_text(smoke.out / "report.html")
    assert "<script>alert" not in (smoke.out / "report.html").read_text()
    notebook = nbformat.read(smoke.out / "notebooks" / "04_compare.ipynb", 4)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any(smoke.title in data.get("text/plain", "") for data in shown)
    assert not any("<script>alert" in data.get("text/html", "") for data in shown)
    assert not any("alert" in cell.source for cell in notebook.cells)


def test_tokens_and_the_environment_stay_out(smoke):
    files = [file for file in smoke.out.rglob("*") if file.is_file()]
    assert len(files) > 10
    assert [(file, text) for file in files for text in smoke.hidden if text.encode() in file.read_bytes()] == []


def test_only_the_parameters_and_hidden_files_have_this_machines_paths(smoke):
    files = [file for file in smoke.out.rglob("[!.]*") if file.is_file()]
    assert [file.name for file in files if bytes(smoke.root) in file.read_bytes()] == ["params.yaml"]


def test_an_own_notebook_becomes_a_section(smoke):
    (section,) = load_results(smoke.out).sections
    assert section.title == "My section"
    assert [block.kind for block in section.blocks] == ["markdown", "text", "table", "png"]
    assert section.blocks[1].content == "3 variants [redacted]\n"
    assert section.blocks[2].content.split() == ["name", *smoke.names]
    assert "My prose." in visible_text(smoke.out / "report.html")


@pytest.mark.slow
def test_two_shards_merged_give_the_tables_of_one_run(smoke, command, tmp_path):
    for index in (1, 2):
        done = command("run", smoke.root / "params.yaml", "--shard", f"{index}/2", "--out", index, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert [variant.name for variant in load_results(tmp_path / "2").variants] == ["torch-fp32", "twin"]
    # One input is also the output.
    assert reporting.merge([tmp_path / "2", tmp_path / "1"], tmp_path / "1").exit_code == 0
    assert untimed(tmp_path / "1") == untimed(smoke.out)
    assert load_results(next(tmp_path.glob(".1.earlier/*"))).shard == "1/2"


@pytest.mark.slow
def test_pack_measure_and_unpack(smoke, command, tmp_path):
    packed = command("pack", smoke.root / "params.yaml", "-p", "variants=[xnnpack-fp32]", "--out", "b", cwd=tmp_path)
    assert packed.returncode == 0, packed.stderr
    bundle = (tmp_path / "b").rename(tmp_path / "elsewhere")
    assert not (bundle / "report.html").exists()
    subprocess.run([sys.executable, "measure.py"], cwd=bundle, check=True, timeout=600)
    unpacked = command("unpack", bundle, "--out", "home", cwd=tmp_path)
    assert unpacked.returncode == 0, unpacked.stderr
    (variant,) = load_results(tmp_path / "home").variants
    assert variant.transcripts == load_results(smoke.out).variants[1].transcripts
    assert (tmp_path / "home" / "notebooks" / "04_compare.ipynb").exists()


def test_stored_results_render_to_the_same_bytes_without_torch(smoke, command, tmp_path):
    for name in ("torch", "executorch", "transformers"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('not installed')")
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "results.json").write_bytes((smoke.out / "results.json").read_bytes())
    for arguments in (["render", "copy"], ["compare", smoke.out, "copy"], ["site", "copy", "--out", "site"]):
        done = command(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
        assert done.returncode == 0, done.stderr
    for name in ("report.html", "summary.md", "results.csv", "junit.xml"):
        assert (tmp_path / "copy" / name).read_bytes() == (smoke.out / name).read_bytes(), name
    assert "PASS" in (tmp_path / "output" / "compare" / "summary.md").read_text()
    assert (tmp_path / "site" / "index.html").exists()


def test_a_comparison_gates_by_its_thresholds_or_refuses(smoke, tmp_path):
    stored = json.loads((smoke.out / "results.json").read_text())
    stored["variants"][1]["size_bytes"] *= 2
    stored["variants"][1]["export"]["size_bytes"] *= 2
    (tmp_path / "larger.json").write_text(json.dumps(stored))
    stored["model"]["fingerprint"] = "other"
    (tmp_path / "other.json").write_text(json.dumps(stored))
    compared = reporting.compare(smoke.out, tmp_path / "larger.json", tmp_path / "out")
    assert compared.exit_code == 1 and "xnnpack-fp32" in compared._repr_html_()
    assert reporting.compare(smoke.out, tmp_path / "larger.json", tmp_path / "out", size=1.5).exit_code == 0
    assert reporting.compare(smoke.out, tmp_path / "other.json", tmp_path / "out").exit_code == 2
    with pytest.raises(reporting.BadInput, match="latency"):
        reporting.compare(smoke.out, smoke.out, tmp_path / "out", latency=-1)
    assert not (tmp_path / "out" / "summary.md").exists()


def test_transcribe_prints_a_line_for_each_file(smoke, command):
    results = load_results(smoke.out, local=True)
    clips = results.clips[:2]
    done = command(
        "transcribe", "--variant", "xnnpack-fp32", "-p", "model=tiny", *(c.path for c in clips), cwd=smoke.root
    )
    assert done.stdout.splitlines() == [results.variants[1].transcripts[clip.id] for clip in clips], done.stderr


def test_no_hardware_exits_3_before_any_export(command, tmp_path, earlier_run):
    manifest = tmp_path / "broken_icd.json"
    manifest.write_text('{"file_format_version": "1.0.0", "ICD": {"library_path": "libgone.so", "api_version": "1.3"}}')
    env = {"VK_DRIVER_FILES": str(manifest), "PARAKEET_REPORT_CACHE": str(tmp_path / "cache")}
    if reporting.doctor().machine.nvidia_gpus:
        pytest.skip("this machine has a GPU")
    done = command("run", "smoke", "-p", "variants=[xnnpack-fp32, vulkan-fp32]", "--out", "out", cwd=tmp_path, env=env)
    assert done.returncode == 3 and "Traceback" not in done.stderr
    assert "libgone.so" in done.stderr and "libgone.so" in visible_text(earlier_run / "report.html")
    assert not list(tmp_path.rglob("*.pte"))
    assert {variant.status for variant in load_results(earlier_run).variants} == {"skipped"}
    assert "libgone.so" in nbformat.read(earlier_run / "notebooks" / "01_device_setup.ipynb", 4).cells[0].source


def test_bad_audio_exits_2_before_any_export(command, tmp_path):
    (tmp_path / "cut.wav").write_bytes(b"RIFF")
    done = command("run", "smoke", "-p", "audio=cut.wav", "--out", "out", cwd=tmp_path)
    assert done.returncode == 2 and "cut.wav" in done.stderr and "Export" not in done.stderr
    assert load_results(tmp_path / "out").failure.exit_code == 2


def test_an_unreachable_hub_is_named(command, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://user:pass-9f8e7d6c@127.0.0.1:{closed.getsockname()[1]}"
        env = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0", "NO_PROXY": "*"}
        done = command("run", "quick", "-p", "variants=[torch-fp32]", "--out", "out", cwd=tmp_path, env=env)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "hub" in load_results(tmp_path / "out").failure.message.lower()
    assert not [f for f in (tmp_path / "out").rglob("*") if f.is_file() and b"pass-9f8e7d6c" in f.read_bytes()]


def test_an_own_notebook_that_exits_fails_the_run_and_keeps_the_measurements(tmp_path, smoke):
    own = write_notebook(tmp_path / "mine.ipynb", "import sys; sys.exit(0)")
    measured = smoke.out / "stages" / "03_run.json"
    hand_over = f"import shutil; shutil.copy({str(measured)!r}, out + '/stages')"
    for name in STAGE_NOTEBOOKS[:3]:
        write_notebook(tmp_path / "books" / name, PARAMETERS, hand_over)
    run = reporting.run("smoke", {"notebooks": [own]}, tmp_path / "out", notebooks=tmp_path / "books")
    assert run.exit_code == 1 and "mine.ipynb called sys.exit(0)" in run.report.read_text()
    assert [variant.timings for variant in run.results.variants] == [v.timings for v in load_results(measured).variants]
    assert (run.folder / "notebooks" / "05_mine.ipynb").exists()
