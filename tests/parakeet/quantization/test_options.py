import math
from math import sqrt

import pytest
import torch
import yaml

from reporting.config.functions import Function
from reporting.config.load import dump_params, load_params
from reporting.parakeet.quantization.own_code import OwnFunction
from reporting.system.errors import BadInput

FACTOR = 3
TABLE = torch.ones(2)
FOUR_BITS = {"backend": "xnnpack", "precision": "8da4w"}


def helper(x):
    return sqrt(x) * FACTOR


def uses_its_surroundings(x):
    return helper(x) + math.floor(0.5)


def uses_a_tensor(x):
    return x * TABLE


def variant(entry):
    return load_params(None, {"variants": [entry]}).variants[0]


def test_a_function_is_stored_with_what_it_uses():
    stored = Function.model_validate(uses_its_surroundings)
    assert OwnFunction(stored.model_dump())(4) == 6 and "TABLE" not in stored.source


def test_a_file_is_read_from_beside_its_parameters_and_never_run(tmp_path):
    (tmp_path / "ideas.py").write_text("raise SystemExit\n\ndef idea(model):\n    pass\n")
    (tmp_path / "p.yaml").write_text("variants: [{name: xnnpack-8da4w-mine, edit: 'ideas.py:idea'}]")
    params = load_params(tmp_path / "p.yaml")
    (tmp_path / "ideas.py").unlink()
    (tmp_path / "again.yaml").write_text(dump_params(params))
    assert load_params(tmp_path / "again.yaml") == params and "raise SystemExit" in params.variants[0].edit.source


def test_names_spell_the_options_and_read_back(documented):
    (mixed,) = yaml.safe_load(documented["yaml"][0])["variants"]
    named = variant(mixed | {"calibrated": True, "budget_mb": 450, "experiment": True})
    assert named.name == "xnnpack-8da4w-bits=20..23:8+23.convolution:float+decoder:8+joint:8-calibrated-450mb"
    assert variant(named.name) == named.model_copy(update={"experiment": False})
    assert variant(FOUR_BITS | {"edit": helper}).name == "xnnpack-8da4w-edit=helper"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"bits": {"jiont": 8}}, "Did you mean 'joint'"),
        ({"bits": {"3.joint": 8}}, "a layer's parts are"),
        ({"bits": {"5-2": 8}}, "rising range"),
        ({"bits": {"joint": 6}}, "4, 8 or float"),
        ({"bits": {"3": 8, "3-3": 4}}, "sets 3 twice"),
        ({"bits": {"3": 8}, "backend": "vulkan"}, "vulkan has no 8-bit weights"),
        ({"calibrated": True, "precision": "8da8w"}, "does not apply"),
        ({"calibrated": True, "rounding": helper}, "not both"),
        ({"backend": "torch", "torch_device": "cuda"}, "run on the CPU"),
        ({"backend": "torch", "precision": "4w", "budget_mb": 400}, "does not apply"),
        ({"edit": "absent.py:idea"}, "cannot be read"),
        ({"edit": "idea"}, "FILE.py:FUNCTION"),
        ({"edit": {"name": "idae", "source": "def idea(m): pass"}}, "Did you mean 'idea'"),
        ({"edit": {"name": "idea", "source": "def idea(m)"}}, "not valid Python"),
        ({"edit": lambda model: None}, "lambda"),
        ({"edit": uses_a_tensor}, "uses `TABLE`, a Tensor"),
    ],
)
def test_bad_options_name_their_fault(options, problem):
    with pytest.raises(BadInput) as caught:
        variant(FOUR_BITS | options)
    assert problem in str(caught.value)
