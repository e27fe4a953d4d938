"""Parse JSON and XML files, and put the file's name on whatever is wrong with them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeAlias
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vidbw.errors import VidbwError

_MAX_BYTES = 256 * 2**20

Coordinate: TypeAlias = Annotated[float, Field(ge=-100_000, le=100_000)]
Count: TypeAlias = Annotated[int, Field(ge=0, le=2**30)]


class Schema(BaseModel):
    """A part of another tool's format. Fields that are not declared are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


class BadFile(ValueError):
    """Something wrong with a file, in words that follow its name."""


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    """Turn what is wrong with a file, within the block, into a VidbwError that names it."""
    try:
        yield
    except BadFile as fault:
        raise VidbwError(f"{path}: {fault}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, (error.title.strip("_"), *first["loc"])))
        reason = first["msg"].removeprefix("Value error, ")
        raise VidbwError(f"{path}: damaged at {place}: {reason}. Export it again.") from None
    except OSError as error:
        raise VidbwError(f"{path}: cannot be read: {error.strerror}") from None


def some_of(names: Sequence[str]) -> str:
    """Return the first three names, quoted, for a message."""
    return ", ".join(repr(name[-60:]) for name in names[:3]) + ", ..." * (len(names) > 3)


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unless it is too large to be annotations."""
    if path.stat().st_size > _MAX_BYTES:
        raise BadFile(f"it is larger than {_MAX_BYTES >> 20} MiB. Export only the frames needed.")
    return path.read_bytes()


def read_json(path: Path) -> object:
    """Return a file's JSON as dicts and lists, or raise BadFile."""
    data = read_bytes(path)
    try:
        return json.loads(data)
    except RecursionError:
        raise BadFile("its JSON is nested far deeper than annotations are.") from None
    except ValueError as error:
        raise BadFile(f"not valid JSON in Unicode: {error}") from None


def read_xml(path: Path) -> Element:
    """Return a file's root element, or raise BadFile. Entities are refused."""
    data = read_bytes(path)
    try:
        return ElementTree.fromstring(data)
    except DefusedXmlException:
        raise BadFile("it declares XML entities, which are not read. Export it again.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise BadFile(f"not valid XML: {error}") from None
