import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reporting.config.choices import ALL_PARTS, BACKEND_OPTIONS, PRECISIONS, applies
from reporting.config.load import dump_params, load_params
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.system.errors import BadInput

seeded = settings(derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))
OPTIONS = {
    "force_fp16": st.booleans(),
    "group_size": st.sampled_from(BACKEND_OPTIONS["group_size"].values),
    "quantize": st.lists(st.sampled_from(ALL_PARTS), min_size=1),
    "embedding": st.sampled_from(["float", "8w", "4w"]),
    "keep_float": st.lists(st.integers(0, 23), max_size=3),
    "decoder_backend": st.sampled_from([None, "xnnpack", "portable"]),
    "split": st.sampled_from([1, 2, 4]),
    "stamp": st.booleans(),
    "torch_device": st.sampled_from(["cpu", "cuda"]),
}
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]), min_size=1).map(str.strip).filter(bool)
WORDS = st.sampled_from([*Params.model_fields, *Variant.model_fields, "vulkan", "8da4w", "all", "vulkan-4w", "~", ".."])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(), inner, max_size=3),
    max_leaves=6,
)


@st.composite
def variants(draw):
    backend = draw(st.sampled_from(list(PRECISIONS)))
    pair = {"backend": backend, "precision": draw(st.sampled_from(PRECISIONS[backend]))}
    options = {key: draw(values) for key, values in OPTIONS.items() if applies(key, pair)}
    if Variant(**pair).options.is_simulated:
        del options["torch_device"]
    return Variant(**pair, **options)


@seeded
@given(variants())
def test_a_name_holds_every_option(variant):
    assert Variant.model_validate(variant.name.upper()) == variant


@seeded
@given(TEXT, st.lists(variants(), min_size=1, max_size=2, unique_by=lambda v: v.name), st.floats(0, 1), st.integers())
def test_parameters_survive_yaml_and_json(load, title, chosen, fraction, seed):
    params = Params(title=title, variants=chosen, gate={"wer": fraction}, seed=seed)
    assert params.title == title
    assert load(dump_params(params)) == Params.model_validate(params.model_dump(mode="json")) == params


@pytest.mark.parametrize("section", [Params, Variant])
@seeded
@given(data=st.data())
def test_any_values_load_or_are_refused_in_words(section, data):
    values = data.draw(st.dictionaries(st.sampled_from(list(section.model_fields)), ANYTHING, min_size=1, max_size=3))
    try:
        params = load_params(None, values if section is Params else {"variants": [values]})
    except BadInput as error:
        assert str(error).startswith("parameter: ")
    else:
        assert Params.model_validate(params.model_dump(mode="json")) == params
