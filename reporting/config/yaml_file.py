"""YAML with every scalar read as text, so that `no` and `1.10` mean what the key's type says."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from reporting.system.errors import BadInput
from reporting.system.schema import NO_BREAK_SPACES, Key

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 40_000
_PLAIN_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map", "int", "float", "bool", "null")}


class _TooLarge(yaml.MarkedYAMLError):
    pass


@dataclass
class Document:
    value: Any = None
    lines: dict[Key, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """By line: faults that leave the rest readable."""
    size: int = 0

    def count(self, depth: int, mark: Any) -> None:
        self.size += 1
        if depth > MAX_DEPTH:
            raise _TooLarge(problem=f"it nests deeper than the limit of {MAX_DEPTH}", problem_mark=mark)
        if self.size > MAX_VALUES:
            raise _TooLarge(
                problem=f"it holds more than the limit of {MAX_VALUES:,} values, aliases expanded", problem_mark=mark
            )


class _BoundedLoader(yaml.BaseLoader):
    def __init__(self, source: str | bytes) -> None:
        super().__init__(source)
        self.depth, self.budget = 0, Document()

    def peek(self, index: int = 0) -> str:
        """Only the scanner looks here, so a no-break space indents and separates, and inside a value it stays."""
        character: str = super().peek(index)
        return " " if character in NO_BREAK_SPACES else character

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.budget.count(self.depth, self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Dumper(yaml.SafeDumper):
    def choose_scalar_style(self) -> Any:
        """Outside quotes, a no-break space might be read back as a separator."""
        text = getattr(self.event, "value", "")
        return '"' if any(space in text for space in NO_BREAK_SPACES) else super().choose_scalar_style()


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


def parse_yaml(source: str | bytes, label: str) -> Document:
    document = Document()
    try:
        root = yaml.compose(source, _BoundedLoader)
        document.value = None if root is None else _convert(root, (), 0, document)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{label}{line}: {_describe(error)}") from error
    except yaml.reader.ReaderError as error:
        raise BadInput(f"{label} is not YAML text at position {error.position}. Save it as UTF-8.") from error
    return document


def _describe(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or "it is not valid YAML"
    if "'\\t'" in problem:
        return "YAML does not allow a tab here. Use spaces."
    if isinstance(error, _TooLarge):
        return f"{problem}."
    start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
    context = f" ({error.context}{start})" if error.context else ""
    return f"{problem}{context}. Check the indentation, and put text with punctuation in single quotes."


def _convert(node: yaml.Node, key: Key, depth: int, document: Document) -> Any:
    document.count(depth, node.start_mark)
    document.lines.setdefault(key, node.start_mark.line + 1)
    if node.tag not in _PLAIN_TAGS:
        document.problems.append(
            (node.start_mark.line + 1, f"the tag {node.tag} is not allowed. Put text that starts with ! in quotes.")
        )
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*key, index), depth + 1, document) for index, item in enumerate(node.value)]
    inherited: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for name_node, value_node in node.value:
        name, line = name_node.value, name_node.start_mark.line + 1
        if not isinstance(name, str):
            document.problems.append((line, "a key must be a word. Put text that starts with a bracket in quotes."))
        elif name == "<<":
            for merged in value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]:
                if isinstance(merged, yaml.MappingNode):
                    inherited = _convert(merged, key, depth + 1, document) | inherited
                else:
                    document.problems.append((line, "<< takes a mapping."))
        elif name in own:
            document.problems.append(
                (line, f"{name}: duplicate key, already set on line {document.lines[*key, name]}.")
            )
        else:
            document.lines[*key, name] = line
            own[name] = _convert(value_node, (*key, name), depth + 1, document)
    return inherited | own
