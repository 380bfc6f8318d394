import numpy as np
import pytest

from reporting.config.run import Params
from reporting.corpus.audio import pcm_path
from reporting.corpus.load import check_corpus
from reporting.system.errors import BadInput


@pytest.fixture
def manifest(record, tmp_path):
    """Over two seconds at 8 kHz, whose samples tell their own time."""
    record("talk.wav", "pcm_f32le", rate=8000, samples=np.arange(16_000) / 16_000)

    def manifest(header, *rows):
        (tmp_path / "m.csv").write_text(f"path;{header}\n" + "".join(f"talk.wav;{row}\n" for row in rows))
        return tmp_path / "m.csv"

    return manifest


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("start;end", "0.5;1.25"),
        ("Start Time;STOP", "0,5;1,25"),
        ("begin_time;end_time", "00:00:00.500;0:01,25"),
        ("start;duration", "0.5;0.75"),
        ("offset;end", "0.5;1.25"),
        ("offset;start;duration;end", "0.5;;0.75;"),
        ("start;end;duration", "0.5;1.25;2"),
        ("start_ms;end_ms", "500;1250"),
        ("start (ms);duration", "500;750"),
        ("start;end;duration", "500;1250;0.75"),
        ("start_sample;end_sample", "4000;10000"),
        ("duration;start;stop", "0.75;4000;10000"),
    ],
)
def test_every_way_to_give_the_same_excerpt(manifest, corpus, header, row):
    (clip,) = corpus(manifest(header, row))
    assert clip.seconds == 0.75
    assert np.fromfile(pcm_path(clip), "<f4")[0] * 2 == pytest.approx(0.5, abs=0.001)


def test_whole_seconds_and_open_ends(manifest, corpus):
    assert [clip.seconds for clip in corpus(manifest("start;end", "0;1", "1;", ";1.5", ";"))] == [1, 1, 1.5, 2]


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("start;end", "0;1250", "1250 may be seconds, milliseconds or samples.*start_ms"),
        ("start;duration", "4000.0;6000.0", "may be seconds, milliseconds or samples"),
        ("start;stop;duration", "0;8000;2", "unit is unclear"),
        ("start;end", "0;1,250", "must be a number of seconds"),
        ("start;end", "1.5;0.5", "is not after the start"),
        ("start;end", "1.5;9", "line 2: the times reach past the end"),
        ("offset;start", "0.5;1", "disagree"),
        ("start_sample;end_ms", "0;900", "different units"),
    ],
)
def test_unclear_times_are_refused_by_check(manifest, header, row, cause):
    with pytest.raises(BadInput, match=cause):
        check_corpus(Params(audio=manifest(header, row)))
