"""Token ids to text, from the model's tokenizer.json and the standard library alone."""

import json
from collections.abc import Iterable
from pathlib import Path


class Vocabulary:
    def __init__(self, tokenizer_file: Path) -> None:
        tokenizer = json.loads(tokenizer_file.read_bytes())
        self._pieces: dict[int, str] = {index: piece for piece, index in tokenizer["model"]["vocab"].items()}
        for added in tokenizer["added_tokens"]:
            self._pieces[added["id"]] = "" if added["special"] else added["content"]

    def text(self, tokens: Iterable[int]) -> str:
        return "".join(self._pieces[token] for token in tokens).replace("▁", " ").strip()
