"""What all settings share.

A field's type, range, default and docstring make its keyword argument, flag, YAML key, studio
control and reference entry. For each command, `...Settings` holds what the algorithm needs, and
`...Options` adds what only a job on files needs.
"""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vidbw.errors import UsageError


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
        is_on = {name for name in values if type(self).model_fields[name].default is True}
        unset = {name for name, it in values.items() if it is False or it in (None, ())} - is_on
        return [name for name in values if name not in unset]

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
