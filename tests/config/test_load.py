import subprocess
import sys
from pathlib import Path

import pytest

from reporting.config.layers import profile_names
from reporting.config.load import dump_params, load_params
from reporting.config.manual import with_current_tables
from reporting.config.run import Params
from reporting.config.variant import Runtime, Variant
from reporting.system.errors import BadInput

CLEAN = "title: Café\nvariants: [torch-fp32, vulkan-4w]\nrepeats: 7\nprofile: true\ngate: {latency: 0.07}\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("{latency: 0.07}", "\n  latency: 0.07  # mine").replace(" ", "\xa0"),
        CLEAN.replace("0.07", "0.07, size: ") + "seed:\naudio:\nmodel:\nconditions:\naccuracy:\n  budget:\n",
        f"---\n# mine\n{CLEAN}runtime:\nlimit:\n...\n",
        "title: 'Café'\nvariants: Torch-FP32 , VULKAN-4w,\nrepeats: '7'\nprofile: Yes\ngate:\n  latency: 7%",
    ],
)
def test_a_file_as_saved_or_typed_equals_the_clean_one(load, content):
    assert load(content) == load(CLEAN)


@pytest.mark.parametrize("title", ["2.50", "off", "null", "007", "1e3", "12:30", "2026-01-02", "<b>{x}</b> $(id) a=b"])
def test_a_title_stays_text(load, title):
    assert load(f"title: {title}").title == load("", f"title={title}").title == title


def test_a_no_break_space_inside_a_value_stays(load):
    params = load('title:\xa0"Essai\xa0:\xa0un"')
    assert params.title == load(dump_params(params)).title == "Essai\xa0:\xa0un"


def test_an_empty_value_keeps_the_extended_one(load):
    assert load("extends: cpu\nrepeats:\nvariants:") == load_params("cpu")
    assert load("variants:\n- precision: 8da4w\n  backend:\n-") == load("variants: xnnpack-8da4w")


@pytest.mark.parametrize(
    "line",
    ["audio: {}", "audio: sample,{}", "noise: ['{}']", "model: {}", "executorch: {}", "extends: {}", "pair.base={}"],
)
def test_a_url_is_refused_and_not_repeated(refused, line):
    line = line.format(f"https://ann:{'hunter2' * 20},x@example.org/a.whl")
    message = refused("", line) if "=" in line else refused(line)
    assert "is a URL" in message and "hunter2" not in message


@pytest.mark.parametrize("line", ["audio: loop", "audio: loop/../a", "extends: loop", "model: ./loop/a/.."])
def test_a_loop_of_links_is_refused(refused, tmp_path, line):
    (tmp_path / "loop").symlink_to("loop")
    assert line.partition(":")[0] in refused(line)


def test_overrides_are_typed_by_their_key(load):
    params = load("profile: true\nlimit: 3", "profile=false", "limit=null", "gpu=0", "title=[wip]: #1", "language=no")
    assert (params.profile, params.limit, params.gpu) == (False, None, "0")
    assert (params.title, params.language) == ("[wip]: #1", "no")


def test_files_overrides_and_cells_agree(load):
    typed = {"title": "Café", "variants": ["torch-fp32", Variant(backend="vulkan", precision="4w")], "repeats": 7}
    texts = ["title=Café", "variants=[torch-fp32, {backend: vulkan, precision: 4w}]", "repeats=7", "profile=true"]
    assert load_params(None, typed | {"profile": True, "gate.latency": 0.07}) == load(CLEAN)
    assert load_params(None, [*texts, "gate.latency=0.07"]) == load(CLEAN)


def test_all_errors_come_at_once_in_order(refused, tmp_path):
    content = (
        "warmups: 1\nthreads: 0\nseed: 1\nseed: 2\ngate:\n  latancy: 1\nvariants:\n  - torch-fp32\n  - cuda-8da4w\n"
    )
    file = tmp_path / "mine.yaml"
    expected = [
        f"{file}, line 4: seed: duplicate key, already set on line 3.",
        f"{file}, line 1: warmups: is an unknown key. Did you mean 'warmup'?",
        f"{file}, line 2: threads: must be a whole number from 1 up to 1,024, not '0'.",
        f"{file}, line 6: gate.latancy: is an unknown key. Did you mean 'latency'?",
        f"{file}, line 9: variants[1].precision: cuda-8da4w is not supported.",
        "-p: device: must be one of hardware, software, not 'hardwear'. Did you mean 'hardware'?",
    ]
    lines = refused(content, "device=hardwear", "gate.size=0.1").splitlines()
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
REFUSALS = {
    "line 2: YAML does not allow a tab": "gate:\n\tsize: 1",
    "single quotes": "title: a: b",
    "starts with a bracket in quotes": "title: {date}",
    "tag:yaml.org,2002:python/name:os.getcwd is not allowed": "title: !!python/name:os.getcwd",
    "expected `key: value`": "repeats=3",
    "Save it as UTF-8": "title: Café\n".encode("cp1252"),
    "timeout: must be a number above 0": "timeout: nan",
    "max_seconds: must be a number from 1 up to 50, not '30,5'": "max_seconds: 30,5",
    "unprintable character": 'audio: "a\\0b"',
    "not a language code": "language: English",
    "belongs in accuracy": "max_wer: 0.1",
    "gone.wav does not exist": "audio: gone.wav",
    "neither a folder nor a hub name": "model: ./gone",
    "gone.ipynb is not a file": "notebooks: gone.ipynb",
    "gone.pte is not a file": "variants: [{program: gone.pte}]",
    "not both kinds": "runtime: {library: a.so, runner: b}",
    "extends itself": "extends: mine.yaml",
    "Did you mean 'quick'?": "extends: quik",
    "values, aliases expanded": BOMB,
    "nests deeper": "title: " + "[" * 5000,
    "nests deeper than the limit of 20": "title: &a [*a]",
    "larger than the limit": "#" * 1_000_001,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(refused, cause):
    message = refused(REFUSALS[cause])
    assert cause in message and "mine.yaml" in message


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["repeats"], "expected KEY=VALUE"),
        (["audio="], "audio: (has no value|must be a file)"),
        (["variants=[a"], "-p variants, line 1"),
        (["variants.0.split=2"], "set as a whole"),
        (["repeats.x=2"], "must be a whole number"),
        (["title=\udcff"], "unprintable"),
        ({"repeats": True}, "cannot be True"),
        ({"repets": 3}, "Did you mean 'repeats'"),
    ],
)
def test_a_bad_override_is_refused(overrides, cause):
    with pytest.raises(BadInput, match=cause):
        load_params("smoke", overrides)


def test_extends_merges_sections_and_each_path_starts_from_its_own_file(load, tmp_path, monkeypatch):
    for folder in ("team/clips", "team/tuned", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "team/base.yaml").write_text("extends: cpu\naudio: clips\nmodel: tuned\ngate: {size: 0.5, wer: 0.2}")
    monkeypatch.chdir(tmp_path / "elsewhere")
    params = load("extends: team/base.yaml\ngate: {wer: 0.3}\nruntime: {library: lib.so}", "runtime.python=../bin/py")
    assert (params.audio, params.model) == (str(tmp_path / "team/clips"), str(tmp_path / "team/tuned"))
    assert params.runtime == Runtime(library=tmp_path / "lib.so", python=tmp_path / "bin/py")
    assert (params.gate.size, params.gate.wer, params.variants) == (0.5, 0.3, load_params("cpu").variants)


def test_a_limit_set_over_resolved_parameters_is_to_be_proven(load):
    resolved = dump_params(Params())
    assert load(resolved, "gate.size=0.1").gate.prove == ()
    assert load(resolved, f"gate.wer={Params().gate.wer}").gate.prove == ("wer",)


def test_an_error_names_the_extended_file_that_holds_it(refused, tmp_path):
    (tmp_path / "base.yaml").write_text("title: x\ngate:\n  size: -1")
    assert "base.yaml, line 3: gate.size" in refused("extends: base\ngate: {wer: 0.1}")


def test_an_interpreter_link_is_not_followed(load, tmp_path):
    (tmp_path / "python").symlink_to(sys.executable)
    params = load("runtime: {python: ./python}\nvariants: [{export_python: x/../python}]")
    assert params.runtime.python == params.variants[0].export_python == tmp_path / "python"


def test_merge_keys_share_options(load):
    params = load("variants:\n- &a {backend: vulkan, precision: 4w}\n- {<<: *a, precision: fp16}")
    assert [variant.name for variant in params.variants] == ["vulkan-4w", "vulkan-fp16"]


@pytest.mark.parametrize("profile", profile_names())
def test_each_profile_reruns_from_its_dump(load, profile):
    assert load(dump_params(load_params(profile))) == load_params(profile)


def test_the_largest_sweep_reruns_from_its_dump(load):
    layers = [[layer] for layer in range(16)]
    sweep = f"group_size: [32, 64, 128, 256], keep_float: {layers}, force_fp16: [no, yes], split: [1, 2]"
    params = load(f"variants: [{{backend: vulkan, precision: 4w, runtime: {{library: a.so}}, {sweep}}}]")
    assert len(params.variants) == 256
    assert load(dump_params(params)) == params


def test_an_empty_file_gives_the_defaults(load):
    assert load("# nothing yet\n") == Params()


def test_checking_imports_nothing_heavy():
    script = (
        "import sys; from reporting.config.load import load_params; from reporting.corpus.load import check_corpus\n"
        "check_corpus(load_params('cpu')); print(sorted({'torch', 'numpy', 'av', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_manual_is_current_and_its_examples_load(load):
    page = (Path(__file__).parents[2] / "docs/parameters.md").read_text(encoding="utf-8")
    assert page == with_current_tables(page)
    examples = [block.partition("```")[0] for block in page.split("```yaml")[1:]]
    assert [len(load(example).variants) for example in examples] == [4, 5]


def test_shared_files(shared):
    folder = shared / "inputs/params"
    clean = load_params(folder / "clean.yaml")
    assert load_params(folder / "notepad.yaml") == load_params(folder / "as-typed.yaml") == clean
    assert [load_params(folder / f"{name}-title.yaml").title for name in ("version", "no")] == ["1.10", "no"]
    causes = {
        "misspelt-key": "'repeats'",
        "duplicate-key": "line 5",
        "tab-indent": "line 3",
        "unknown-precision": "8da4w",
        "zero-repeats": "from 1",
    }
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=f"{name}.yaml.*{cause}"):
            load_params(folder / f"{name}.yaml")
