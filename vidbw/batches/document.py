"""Read YAML into a tree that knows its lines.

Scalars stay text, and each setting reads its own type from that. So `1e-3`, `no`, `007` and
`00:01:30` mean what their author meant, whatever a version of YAML would make of them.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from vidbw.errors import UsageError
from vidbw.jobs.plan import LineError

MAX_BYTES = 5_000_000
MAX_DEPTH = 20

_TAGS = {f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "seq", "map")}
# To YAML, an unquoted {stem} opens a mapping and *.mp4 is an alias. Their marks pass through the
# parser as private-use characters.
_TEMPLATE_MARKS = re.compile(r"\{(?:stem|folder|frame)\}|\*{1,2}(?=[./\\])")
_HIDE, _SHOW = (
    str.maketrans("{}*", "\uf8f0\uf8f1\uf8f2"),
    str.maketrans("\uf8f0\uf8f1\uf8f2", "{}*"),
)
# Text copied from a web page has no-break spaces where YAML needs plain ones.
_PASTED_SPACES = re.compile(r"(?:^(?:[ \xa0]|-(?=[ \xa0]))+|(?<=:)[ \xa0]+)", re.MULTILINE)
_CONTROL = re.compile("[\x00-\x1f\x85\u2028\u2029]")
_BACKSLASHES = "Within double quotes \\ is an escape: write paths with /, or in 'single quotes'."


@dataclass(slots=True)
class Node:
    """A scalar, list or mapping, with the line on which it begins, from 1."""

    line: int
    value: "str | list[Node] | dict[str, Node]"
    is_plain: bool = False
    """Whether it is a scalar without quotes."""
    size: int = 1
    """Roughly its characters, with aliases written out."""
    depth: int = 0
    key_line: int = 0
    """The line of its key, if it is a value in a mapping."""

    @property
    def is_blank(self) -> bool:
        return self.is_plain and not self.value

    @property
    def is_null(self) -> bool:
        return self.is_plain and self.value in ("null", "Null", "NULL", "~")


def read_document(path: Path) -> Node:
    """Return the root of a file's one YAML document, or raise `LineError` where it is not valid."""
    text = _PASTED_SPACES.sub(lambda spaces: spaces[0].replace("\xa0", " "), _read_text(path))
    text = _TEMPLATE_MARKS.sub(lambda marks: marks[0].translate(_HIDE), text)
    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = [node for node in _Composer(events).documents() if not node.is_blank]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise LineError(line, "holds a control character. Is this a job file?") from None
    if len(documents) > 1:
        raise LineError(documents[1].line, "a second document begins. Put all jobs in one list.")
    return documents[0] if documents else Node(1, {})


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise UsageError("a job file may be 5 MB at most. Use globs, or split it.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise LineError(line, "the text is not UTF-8 or UTF-16. Save the file as UTF-8.") from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> LineError:
    # An unclosed quote or bracket is noticed far from where it was opened.
    is_unclosed = re.search("quoted scalar|flow (seq|map)|simple key", error.context or "")
    mark = error.context_mark if is_unclosed else error.problem_mark
    number = mark.line if mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    if re.match(r"[ -]*\t", line):
        advice = "Indent with spaces, not tabs."
    elif re.search(r'"[^"]*\\', line):
        advice = _BACKSLASHES
    else:
        advice = "Check the indentation, and quote values that hold : [ ] { } or commas."
    return LineError(number + 1, f"not valid YAML: {error.problem}.\n{advice}")


class _Composer:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._size = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 0)

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        before = self._size
        if depth > MAX_DEPTH:
            raise LineError(line, f"nested more than {MAX_DEPTH} deep.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        if (tag := getattr(event, "tag", None)) and tag not in _TAGS:
            raise LineError(line, "tags are not supported. Quote a value that begins with !.")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(line, event.value.translate(_SHOW).rstrip("\n"), not event.style)
            if event.style == '"' and _CONTROL.search(event.value):
                raise LineError(line, f"{node.value!r} holds a control character.\n{_BACKSLASHES}")
            self._size += len(event.value)
        else:
            children = list(self._children(depth + 1))
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            node = _mapping(line, children) if is_mapping else Node(line, children)
            node.depth = 1 + max((child.depth for child in children), default=0)
        self._size += 1
        node.size = self._size - before
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield self._node(event, depth)

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if (node := self._anchors.get(name)) is None:
            raise LineError(line, f"no anchor is called {name!r}. Quote a glob that begins with *.")
        self._size += node.size
        if self._size > MAX_BYTES:
            raise LineError(line, "the aliases expand to more than 5 MB. Use defaults and globs.")
        if depth + node.depth > MAX_DEPTH:
            raise LineError(line, f"nested more than {MAX_DEPTH} deep.")
        return replace(node, key_line=0)  # A copy, as it stands under another key.


def _mapping(line: int, children: list[Node]) -> Node:
    values: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise LineError(key.line, "a key must be a plain name.")
        if key.value in values:
            raise LineError(
                key.line,
                f"{key.value!r} is given twice, first on line {values[key.value].key_line}.\n"
                "Write several values as a [list], and begin each job with a dash.",
            )
        values[key.value], value.key_line = value, key.line
    if merged := values.pop("<<", None):
        for other in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(other.value, dict):
                raise LineError(merged.key_line, "<< merges mappings only.")
            values |= {name: it for name, it in other.value.items() if name not in values}
    return Node(line, values)
