"""The published model, through the command."""

import pytest

from reporting.results.store import load_results


@pytest.mark.slow
def test_the_real_model_says_the_samples_words(command, tmp_path):
    settings = ["variants=[torch-fp32, xnnpack-8da4w]", "repeats=1", "processes=1", "warmup=0", "contest=false"]
    done = command("run", "quick", *(f"-p{setting}" for setting in settings), "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    results = load_results(tmp_path / "out")
    assert results.model.weights == "real"
    for variant in results.variants:
        assert "he was not an ill" in variant.transcripts["austen-0880"].lower()
        assert len(variant.transcripts) == 5 and variant.wer < 0.06
