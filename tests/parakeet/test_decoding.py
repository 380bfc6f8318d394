import numpy as np

from reporting.parakeet.ctc import BestPath
from reporting.parakeet.tdt.decoding import Transducer

BLANK = 9


class Scripted(Transducer):
    blank = BLANK

    def __init__(self, choices):
        self.choices, self.fed, self.visited = iter(choices), [], []

    def start(self, frames):
        pass

    def advance(self, token):
        self.fed.append(token)

    def choose(self, frame):
        self.visited.append(frame)
        return next(self.choices)

    def state_is_finite(self):
        return True


def test_durations_skip_frames_and_a_blank_always_moves_on():
    script = Scripted([(1, 0), (2, 3), (BLANK, 0), (BLANK, 2), (3, 4)])
    assert script.decode(np.zeros((1, 7, 1))) == [1, 2, 3]
    assert script.visited == [0, 0, 3, 4, 6]
    assert script.fed == [BLANK, 1, 2, 3]


def test_a_frame_emits_at_most_ten_symbols():
    script = Scripted([(1, 0)] * 100)
    assert len(script.decode(np.zeros((1, 2, 1)))) == 20
    assert script.visited == [0] * 10 + [1] * 10


def test_ctc_joins_repeats_unless_a_blank_parts_them():
    path = [BLANK, 1, 1, BLANK, 1, 2, 2, 0, BLANK]
    assert BestPath(BLANK).decode(np.eye(BLANK + 1)[None, path]) == [1, 1, 2, 0]
