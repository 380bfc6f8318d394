import pytest
import torch

from reporting.backends.torch.simulation import SimulatedLinear
from reporting.parakeet.quantization.compensation import round_compensating, second_moments
from reporting.parakeet.quantization.own_code import OwnFunction
from reporting.parakeet.quantization.rounding import Rounded, as_stored, as_tensor, round_by, round_to_nearest
from reporting.system.errors import BadInput


def draw(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def test_second_moments_across_blocks():
    inputs = draw(50, 1100)
    torch.testing.assert_close(second_moments(inputs), inputs.T @ inputs / 50)


@pytest.mark.parametrize("group", [32, 128])
def test_compensation_halves_the_error_on_inputs_that_it_never_saw(group):
    mix = draw(16, 128, seed=1)
    heard, unheard = (draw(2000, 16, seed=seed) @ mix + 0.3 * draw(2000, 128, seed=seed + 1) for seed in (2, 4))
    weight = draw(64, 128)
    rounded = round_compensating(weight, second_moments(heard), len(heard), group)
    ours, plain = (
        (unheard @ (each.weight() - weight).T).square().mean() for each in (rounded, round_to_nearest(weight, 4, group))
    )
    assert ours < plain / 2
    assert rounded.integers.min() == -8 and rounded.integers.max() == 7
    assert torch.equal(rounded.scales, as_stored(rounded.scales))


def test_errors_that_move_in_strides_give_the_same_integers(monkeypatch):
    weight, moments = draw(16, 100), second_moments(draw(300, 100, seed=1) @ draw(100, 100, seed=2))
    in_strides = round_compensating(weight, moments, 300, 100)
    monkeypatch.setattr("reporting.parakeet.quantization.compensation._STRIDE", 100)
    assert torch.equal(in_strides.integers, round_compensating(weight, moments, 300, 100).integers)


def test_silent_inputs_and_zero_weights_still_round():
    weight = draw(8, 64)
    weight[0] = 0
    rounded = round_compensating(weight, torch.zeros(64, 64), 10, 32)
    assert (rounded.scales > 0).all() and (rounded.weight() - weight).norm() < 0.15 * weight.norm()


@pytest.mark.parametrize(("bits", "group"), [(4, 32), (8, 128)])
def test_a_simulated_linear_computes_what_the_exported_tensor_does(bits, group):
    rounded, x = round_to_nearest(draw(16, 128), bits, group), draw(1, 5, 128, seed=1) + 1
    stored = Rounded(rounded.integers, as_stored(rounded.scales) if bits == 4 else rounded.scales, bits)
    wanted = torch.nn.functional.linear(x, as_tensor(stored, dynamic=True))
    torch.testing.assert_close(SimulatedLinear(rounded, None, dynamic=True)(x), wanted, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(SimulatedLinear(rounded, None, dynamic=False)(x), wanted, atol=1e-3)


def by(body):
    rule = OwnFunction({"name": "rule", "source": f"import torch\ndef rule(g, low, high):\n    {body}\n"})
    return round_by(rule, "joint.head", draw(4, 64), 4, 32)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return g", "must return two tensors"),
        ("return g.round(), g.abs()", "returned the shapes"),
        ("return g, g.abs().amax(-1)", "not whole numbers from -8 to 7"),
        ("return g.round() + 256, g.abs().amax(-1)", "not whole numbers"),
        ("return g * torch.nan, g.abs().amax(-1)", "not whole numbers"),
        ("return g.round(), -g.abs().amax(-1)", "not a positive number"),
        ("return 1 / 0", "ZeroDivisionError in line 3, `return 1 / 0`"),
    ],
)
def test_a_wrong_rule_is_named_with_its_fault(body, problem):
    with pytest.raises(BadInput, match="Your function rule") as caught:
        by(body)
    assert problem in str(caught.value)


def test_a_random_rule_repeats():
    body = "return (g + torch.rand_like(g)).floor(), torch.ones(g.shape[:2])"
    assert torch.equal(by(body).integers, by(body).integers)
