"""Errors whose message is meant for the user: which file, what is wrong, what to do."""


class VidbwError(Exception):
    """A job cannot be done. The command exits with 1."""


class CannotGoOn(VidbwError):
    """Something in the footage ends the work there. The frames before it are sound."""


class StoppedEarly(VidbwError):
    """A job could not go on. Its outputs are whole, and hold the frames before."""


class UsageError(VidbwError, ValueError):
    """The request itself is wrong. The command exits with 2."""
