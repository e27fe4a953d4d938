"""Errors whose message is meant for the user: which file, what is wrong, what to do."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

_ADVICE = {
    errno.ENOSPC: "the disk is full. Free some space, or write elsewhere.",
    errno.EACCES: "permission denied. Choose a folder that you may write to.",
    errno.EROFS: "the disk is read-only. Write elsewhere.",
}


class VidbwError(Exception):
    """A job cannot be done. The command exits with 1."""


class CannotGoOn(VidbwError):
    """Something in the footage ends the work there. The frames before it are sound."""


class StoppedEarly(VidbwError):
    """A job could not go on. Its outputs are whole, and hold the frames before."""


class UsageError(VidbwError, ValueError):
    """The request itself is wrong. The command exits with 2."""


def write_error(name: object, error: OSError) -> VidbwError:
    """Return the error that tells the user why the output `name` failed, and what to do."""
    reason = _ADVICE.get(error.errno or 0) or error.strerror or error
    return VidbwError(f"{name}: cannot be written: {reason}")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn an `OSError` in the block into the `write_error` of the output `name`."""
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from error
