"""Errors whose message is meant for the user: which file, what is wrong, what to do."""


class VidbwError(Exception):
    """A job cannot be done. The command exits with 1."""


class UsageError(VidbwError, ValueError):
    """The request itself is wrong. The command exits with 2."""
