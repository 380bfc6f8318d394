"""Which family's decoder an export needs."""

from collections.abc import Collection

from reporting.parakeet.decoding import BestPath, Program
from reporting.parakeet.tdt.decoding import SHORTCUTS, ProgramTransducer
from reporting.system.errors import BadInput

SHARED_METHODS = ("preprocessor", "encoder")
CTC_BLANK = "ctc_blank_id"
"""The constant that only a CTC export has."""


class ProgramBestPath(BestPath):
    methods: tuple[str, ...] = ()

    def __init__(self, program: Program) -> None:
        super().__init__(program.constant(CTC_BLANK))


def decoder_type(names: Collection[str], program: object) -> type[ProgramBestPath | ProgramTransducer]:
    """`names` are the methods and constants of `program`. Where it has a faster way to decode, that is taken."""
    decoder = ProgramBestPath if CTC_BLANK in names else ProgramTransducer
    if missing := [name for name in (*SHARED_METHODS, *decoder.methods) if name not in names]:
        raise BadInput(f"{program} is not a Parakeet program: it has no method {', '.join(missing)}.")
    return next((shortcut for shortcut in SHORTCUTS if set(shortcut.methods) <= set(names)), decoder)
