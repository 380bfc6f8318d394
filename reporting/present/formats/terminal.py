"""The first screen of a report, as a command's last lines."""

from itertools import zip_longest

from reporting.present.escaping import one_line
from reporting.present.first_screen import answers_of
from reporting.present.verdict import Verdict

_INDENT = " " * 8


def terminal_text(verdict: Verdict) -> str:
    lines = [f"{verdict.word}: {verdict.statement}", *verdict.caveats]
    for label, text, command in answers_of(verdict):
        lines += [f"{label}:".ljust(len(_INDENT)) + text, command and f"{_INDENT}  {command}"]
    rows = [verdict.picture.header, *verdict.picture.rows] if verdict.picture.rows else []
    texts = [[one_line(cell.in_full) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*texts)]
    picture = ["  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]) for name, *figures in texts]
    return "\n\n".join(filter(None, ["\n".join(filter(None, lines)), "\n".join(picture)]))
