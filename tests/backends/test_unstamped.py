"""`stamp: false` lowers every layer, and must give the model that stamping gives."""

import numpy as np
import pytest

from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.export.cache import program_files

pytestmark = pytest.mark.slow


def both(export_tiny, name):
    stamped, unstamped = export_tiny(name, f"{name}-nostamp").values()
    assert stamped.export.notes == [] and stamped.export.key != unstamped.export.key
    assert stamped.export.methods == unstamped.export.methods
    assert stamped.export.quantized_share == unstamped.export.quantized_share
    assert stamped.size_bytes == pytest.approx(unstamped.size_bytes, rel=0.02)
    return stamped, unstamped


def test_on_xnnpack_the_outputs_are_equal_bit_for_bit(export_tiny, sample_speech):
    engines = [ProgramEngine(load_bindings(), *program_files(each)) for each in both(export_tiny, "xnnpack-8da4w")]
    for _, audio in sample_speech:
        np.testing.assert_array_equal(*(engine.encode(engine.preprocess(audio)) for engine in engines))


def test_on_vulkan_the_outputs_are_equal_bit_for_bit(encode_on_vulkan, export_tiny, sample_speech):
    clips = [sample_speech[1][1]]
    np.testing.assert_array_equal(*(encode_on_vulkan(each, clips) for each in both(export_tiny, "vulkan-fp32")))
