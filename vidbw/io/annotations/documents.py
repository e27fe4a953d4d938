"""Parse JSON and XML files, and put the file's name on whatever is wrong with them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from pydantic import ValidationError

from vidbw.errors import VidbwError

MAX_BYTES = 256 * 2**20


class Fault(ValueError):
    """Something wrong with a file, in words that follow its name."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise VidbwError(f"{path}: {fault}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (error.title.strip("_"), *first["loc"])))
        reason = first["msg"].removeprefix("Value error, ")
        raise VidbwError(f"{path}: damaged at {place}: {reason}. Export it again.") from None
    except OSError as error:
        raise VidbwError(f"{path}: cannot be read: {error.strerror}") from None


def some_of(names: Sequence[str]) -> str:
    """The first few of a file's names, for a message."""
    return ", ".join(repr(name[-60:]) for name in names[:3]) + ", ..." * (len(names) > 3)


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise Fault(f"it is larger than {MAX_BYTES >> 20} MiB. Export only the frames needed.")
    return path.read_bytes()


def read_json(path: Path) -> object:
    data = read_bytes(path)
    try:
        return json.loads(data)
    except RecursionError:
        raise Fault("its JSON is nested far deeper than annotations are.") from None
    except ValueError as error:
        raise Fault(f"not valid JSON in Unicode: {error}") from None


def read_xml(path: Path) -> Element:
    data = read_bytes(path)
    try:
        return ElementTree.fromstring(data)
    except DefusedXmlException:
        raise Fault("it declares XML entities, which are not read. Export it again.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise Fault(f"not valid XML: {error}") from None
