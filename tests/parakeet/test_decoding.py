import json

import numpy as np
import pytest

from reporting.parakeet.decoding import BestPath, Token
from reporting.parakeet.tdt.decoding import Transducer
from reporting.parakeet.text import Vocabulary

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
    assert script.decode(np.zeros((1, 7, 1))) == [Token(1, 0, 1), Token(2, 0, 3), Token(3, 6, 10)]
    assert script.visited == [0, 0, 3, 4, 6]
    assert script.fed == [BLANK, 1, 2, 3]


def test_a_frame_emits_at_most_ten_symbols():
    script = Scripted([(1, 0)] * 100)
    assert len(script.decode(np.zeros((1, 2, 1)))) == 20
    assert script.visited == [0] * 10 + [1] * 10


def test_ctc_joins_repeats_unless_a_blank_parts_them():
    path = [BLANK, 1, 1, BLANK, 1, 2, 2, 0, BLANK]
    assert BestPath(BLANK).decode(np.eye(BLANK + 1)[None, path]) == [(1, 1, 3), (1, 4, 5), (2, 5, 7), (0, 7, 8)]


PIECES = ["<unk>", "<pad>", "▁", "▁sp", "ter", ".", "▁Ja"]
BPE = {"unk_token": "<unk>", "vocab": {piece: index for index, piece in enumerate(PIECES)}}
UNIGRAM = {"unk_id": 0, "vocab": [[piece, -1.0] for piece in PIECES]}


@pytest.fixture(params=[BPE, UNIGRAM])
def vocabulary(request, tmp_path):
    added = [{"id": index, "content": PIECES[index], "special": True} for index in (0, 1)]
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": request.param, "added_tokens": added}))
    return Vocabulary(tmp_path / "tokenizer.json")


def test_a_letter_that_the_model_lacks_is_shown_and_other_special_tokens_are_not(vocabulary):
    assert vocabulary.text(Token(index, 0, 1) for index in (1, 3, 0, 4, 2, 6)) == "sp⁇ter Ja"


def test_a_word_lasts_from_its_first_letter_to_its_last_and_ends_within_the_window(vocabulary):
    tokens = [Token(3, 5, 7), Token(4, 7, 10), Token(5, 30, 31), Token(2, 31, 32), Token(6, 40, 44)]
    words = [(word.word, word.start, word.end) for word in vocabulary.words(tokens, 3.3)]
    assert words == [("spter.", 0.4, 0.8), ("Ja", 3.2, 3.3)]
