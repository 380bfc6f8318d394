import pytest

from reporting.config.load import load_params
from reporting.export.calibrating import calibration_audio
from reporting.results.schema import Clip
from reporting.system.errors import BadInput
from reporting.system.progress import silent

OWN = [Clip(id=str(number), path="", sha256=f"own-{number:03}", samples=160_000) for number in range(100)]


def chosen(scored, **overrides):
    return {clip.sha256 for clip, _, _ in calibration_audio(load_params(None, overrides), scored, silent).windows}


@pytest.fixture
def sample(sample_speech):
    return [clip for clip, _ in sample_speech]


def test_the_sample_is_divided_between_calibrating_and_scoring(sample):
    calibration = calibration_audio(load_params(None), sample, silent).store("a model")
    evidence = [clip for clip in sample if clip.sha256 not in calibration.clip_hashes]
    assert calibration.clips == len(sample) - len(evidence) > 0
    assert sum(clip.seconds for clip in evidence) >= calibration.seconds


def test_other_speech_is_scored_whole(sample):
    assert chosen(OWN) == {clip.sha256 for clip in sample}


def test_deciding_holds_out_two_minutes_unless_calibration_is_named(sample):
    own = {clip.sha256 for clip in OWN}
    assert len(chosen(OWN, decide_seconds=60) & own) == 12
    assert chosen(OWN[::-1], decide_seconds=60, seed=5) == chosen(OWN, decide_seconds=60)
    assert len(chosen(OWN[:6], decide_seconds=60) & own) == 3
    assert not chosen(OWN, decide_seconds=60, calibration="sample") & own


def test_the_only_scored_clip_cannot_be_all_of_the_calibration(sample):
    with pytest.raises(BadInput, match="other speech"):
        chosen(sample[:1], calibration=sample[0].path)
