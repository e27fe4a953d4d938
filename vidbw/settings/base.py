"""What all settings share.

A field's type, range, default and docstring make its keyword argument, flag, YAML key, studio
control and reference entry. For each command, `...Settings` holds what the algorithm needs, and
`...Options` adds what only a job on files needs.
"""

import difflib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from vidbw.errors import UsageError

Role: TypeAlias = Literal["input", "output"]

InputPath: TypeAlias = Annotated[Path, "input"]
"""A file that a job reads besides its source."""

OutputPath: TypeAlias = Annotated[Path, "output"]
"""A file or folder that a job writes besides its outputs."""


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build the settings, or raise a one-line error that names the one at fault."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise UsageError(cls.explain(error.errors()[0])) from None

    def given(self) -> list[str]:
        """The names of the settings that the user chose, but for those left empty or off."""
        values = {name: value for name, value in self if name in self.model_fields_set}
        return [name for name, it in values.items() if it is not False and it not in (None, ())]

    @classmethod
    def explain(cls, error: Mapping[str, Any]) -> str:
        """Return one line that names the setting, for an item of `ValidationError.errors()`."""
        name = str(error["loc"][0]) if error["loc"] else ""
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            nearest = difflib.get_close_matches(name, cls.model_fields, n=1, cutoff=0)
            return f"unknown setting {name!r}; did you mean {nearest[0]!r}?"
        reason = error["msg"].removeprefix("Value error, ")
        if error["type"] != "value_error":
            reason = f"{reason[0].lower()}{reason[1:]}, not {error['input']!r}"
        return f"{name}: {reason}" if name else reason


class JobOptions(Settings):
    command: ClassVar[str]
    """The command that these options belong to, and its module in `vidbw.jobs`."""

    overwrite: bool = False
    """Replace outputs that already exist."""

    def paths(self, role: Role) -> list[Path]:
        """The files named by the InputPath, or by the OutputPath, options."""
        values = (getattr(self, name) for name in _path_fields(type(self), role))
        return [path for value in values if value for path in _paths(value)]

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        """A copy with every InputPath and OutputPath changed."""
        names = (*_path_fields(type(self), "input"), *_path_fields(type(self), "output"))
        given = (name for name in names if name in self.model_fields_set)
        changed = {name: _changed(getattr(self, name), change) for name in given}
        return self.model_copy(update=changed)


@cache
def _path_fields(options: type[JobOptions], role: Role) -> tuple[str, ...]:
    def is_marked(hint: object) -> bool:
        parts = get_args(hint)
        return (parts[:1] == (Path,) and role in parts) or any(map(is_marked, parts))

    fields = options.model_fields.items()
    return tuple(name for name, field in fields if is_marked(field.rebuild_annotation()))


def _paths(value: object) -> list[Path]:
    if isinstance(value, tuple):
        return [path for part in value for path in _paths(part)]
    return [value] if isinstance(value, Path) else []


def _changed(value: object, change: Callable[[Path], Path]) -> object:
    if isinstance(value, tuple):
        return tuple(_changed(part, change) for part in value)
    return change(value) if isinstance(value, Path) else value
