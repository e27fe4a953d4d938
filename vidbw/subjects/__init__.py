"""Find the subject of a photograph: with no help, from a click, or from a box."""

from vidbw.subjects.finding import find_subject, networks_for

__all__ = ["find_subject", "networks_for"]
