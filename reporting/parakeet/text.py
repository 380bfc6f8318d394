"""Tokens to text and timed words, from the model's tokenizer.json and the standard library alone."""

import json
from collections.abc import Iterable
from pathlib import Path

from reporting.parakeet.decoding import FRAME_SECONDS, Token
from reporting.results.spans import TimedWord

UNKNOWN = "⁇"
"""Stands where the model heard a letter that its vocabulary lacks."""


class Vocabulary:
    def __init__(self, tokenizer_file: Path) -> None:
        tokenizer = json.loads(tokenizer_file.read_bytes())
        model = tokenizer["model"]
        # A Unigram model lists its pieces with their scores, and the others map each piece to its id.
        if isinstance(model["vocab"], list):
            pieces = {index: piece for index, (piece, _) in enumerate(model["vocab"])}
        else:
            pieces = {index: piece for piece, index in model["vocab"].items()}
        pieces |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
        unknown = model.get("unk_token") or pieces.get(model.get("unk_id"))
        silent = {added["content"]: "" for added in tokenizer["added_tokens"] if added["special"]}
        written = silent | {unknown: UNKNOWN}
        self.pieces: dict[int, str] = {i: written.get(piece, piece).replace("▁", " ") for i, piece in pieces.items()}

    def text(self, tokens: Iterable[Token]) -> str:
        return " ".join("".join(self.pieces[token.id] for token in tokens).split())

    def words(self, tokens: Iterable[Token], seconds: float) -> list[TimedWord]:
        """The words of `text`, timed from the start of a window that lasts `seconds`."""
        words: list[TimedWord] = []
        in_word = False
        for token in tokens:
            start, end = (round(min(frame * FRAME_SECONDS, seconds), 3) for frame in (token.start, token.end))
            for character in self.pieces[token.id]:
                if in_word and not character.isspace():
                    words[-1].word += character
                    # Punctuation is often emitted only when the next word begins.
                    words[-1].end = end if character.isalnum() else words[-1].end
                elif not character.isspace():
                    words.append(TimedWord(word=character, start=start, end=end))
                in_word = not character.isspace()
        return words
