"""The spellings of `--subject`: a word, points and boxes, or files."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from vidbw.settings.media import InputPath
from vidbw.settings.track import NUMBER, NUMBERS

AUTO, NONE = ("auto",), ("none",)
FORMS = "auto, a point X,Y, a box X0,Y0,X1,Y1, or a mask file"


def coordinates(item: str | Path) -> tuple[float, ...]:
    """Return the numbers of a point or a box. A word or a file has none."""
    return tuple(map(float, re.findall(NUMBER, item))) if isinstance(item, str) else ()


def _checked(value: Any) -> list[str | Path]:
    items = _items(value)
    if len(items) > 1 and (words := [it for it in items if (it,) in (AUTO, NONE)]):
        raise ValueError(f"{words[0]} stands alone. Give it, or else points, boxes and masks")
    return items


def _items(value: Any) -> list[str | Path]:
    """Bring the ways in which YAML and Python can spell subjects to the spelling of the flag."""
    if value is None or isinstance(value, Path):
        return [value] if value else []
    if isinstance(value, str):
        if (word := value.strip().lower(),) in (AUTO, NONE):
            return [word]
        if re.fullmatch(NUMBERS, value):
            return [_place(part) for part in value.split(";") if part.strip()]
        if not re.fullmatch(rf"[\s,]*({NUMBER})?[\s,]*", value):
            return [Path(value)]
    elif isinstance(value, list | tuple):
        if value and all(hasattr(number, "__float__") and _is_scalar(number) for number in value):
            return [_place(",".join(f"{float(number):.3f}" for number in value))]
        return [item for part in value for item in _items(part)]
    elif getattr(value, "ndim", 0) == 1:
        return _items(value.tolist())
    raise ValueError(f"give {FORMS}, not {value!r:.60}")


def _is_scalar(number: object) -> bool:
    return not getattr(number, "ndim", 0)


def _place(text: str) -> str:
    numbers = coordinates(text)
    place = ",".join(f"{number:.9g}" for number in numbers)
    if len(numbers) not in (2, 4) or not re.fullmatch(NUMBERS, text):
        raise ValueError(f"{place or text} is neither a point X,Y nor a box X0,Y0,X1,Y1")
    if len(numbers) == 4 and (numbers[2] <= numbers[0] or numbers[3] <= numbers[1]):
        raise ValueError(f"the box {place} is empty. Give its left, top, right and bottom")
    return place


Subjects: TypeAlias = Annotated[tuple[str | InputPath, ...], BeforeValidator(_checked)]
"""Once checked, text is a word or coordinates, and a file is a `Path`."""
