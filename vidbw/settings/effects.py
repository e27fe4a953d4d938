"""When a setting has an effect. One that is given where it has none gets a warning."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vidbw.settings.base import Settings


@dataclass(frozen=True)
class RunContext:
    """A run's source and outputs, as far as they decide which settings matter."""

    suffixes: frozenset[str] = frozenset()
    """Of the outputs."""
    makes_pixels: bool = True
    makes_curves: bool = False
    is_still: bool = False
    has_own_rate: bool = False
    is_timed: bool = True
    """Something depends on the frames' times."""
    has_people: bool = True
    has_mask: bool = False
    """The subject comes with the picture, as its alpha or as an array."""
    has_model: bool = False


@dataclass(frozen=True)
class Needs:
    """In a setting's annotation: it has an effect only while `holds(settings, run)`."""

    otherwise: str
    """What follows "has no effect"."""
    holds: Callable[[Any, RunContext], object]


MOTION = Needs("on a single picture", lambda _, run: not run.is_still)
PIXELS = Needs("on curves (SVG, PDF, DXF)", lambda _, run: run.makes_pixels)


def warn_of_no_effect(settings: Settings, run: RunContext, *, as_flags: bool = False) -> None:
    """Log a warning for the given settings that have no effect, named as flags or keywords."""
    by_reason = defaultdict(list)
    for name in settings.given():
        needs = (it for it in type(settings).model_fields[name].metadata if isinstance(it, Needs))
        if unmet := next((need for need in needs if not need.holds(settings, run)), None):
            by_reason[unmet.otherwise].append(f"--{name.replace('_', '-')}" if as_flags else name)
    for reason, names in by_reason.items():
        verb = "has" if len(names) == 1 else "have"
        logging.getLogger("vidbw").warning("%s %s no effect %s", ", ".join(names), verb, reason)
