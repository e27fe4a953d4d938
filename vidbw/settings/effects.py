"""When a setting has an effect. One that is given where it has none gets a warning."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from vidbw.settings.base import Settings


@dataclass(frozen=True)
class Use:
    """What settings are put to, as far as that decides which of them matter."""

    suffixes: frozenset[str] = frozenset()
    """Of the outputs."""
    makes_pixels: bool = True
    makes_curves: bool = False
    is_still: bool = False
    has_own_rate: bool = False
    is_timed: bool = True
    """Something depends on the frames' times."""
    has_people: bool = True
    has_model: bool = False


@dataclass(frozen=True)
class Needs:
    """In a setting's annotation: it has an effect only while `holds(settings, use)`."""

    otherwise: str
    """What follows "has no effect"."""
    holds: Callable[[Any, Use], object]


MOTION = Needs("on a single picture", lambda _, use: not use.is_still)
PIXELS = Needs("on curves (SVG, PDF, DXF)", lambda _, use: use.makes_pixels)


def idle_settings(settings: Settings, use: Use) -> dict[str, list[str]]:
    """The names of the settings that were given and can do nothing, by the reason."""
    idle = defaultdict(list)
    for name in settings.given():
        needs = (it for it in type(settings).model_fields[name].metadata if isinstance(it, Needs))
        if unmet := next((need for need in needs if not need.holds(settings, use)), None):
            idle[unmet.otherwise].append(name)
    return idle


def warn_of_idle(settings: Settings, use: Use, *, as_flags: bool = False) -> None:
    """Log a warning for the given settings that have no effect, named as flags or keywords."""
    for reason, names in idle_settings(settings, use).items():
        spelled = [f"--{name.replace('_', '-')}" if as_flags else name for name in names]
        verb = "has" if len(names) == 1 else "have"
        logging.getLogger("vidbw").warning("%s %s no effect %s", ", ".join(spelled), verb, reason)
