"""The one way in which inner loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

_NOT_KEPT = "compiled code cannot be kept; to start faster, set NUMBA_CACHE_DIR to a folder for it"


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba's cache does not notice edits across files, so kernels that call each other share a file.
    """
    return _compiled(function)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so need not count references each time it passes one."""
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: bool) -> Function:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:
        _say_once(_NOT_KEPT)
    return cast("Function", compiled)


class _Cache(FunctionCache):
    """numba's cache, made quicker to load, and harmless when the disk is full."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler and SciPy, a quarter of our start-up.
        # Kernels on numbers and arrays need only its runtime; hashing text would need more.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except OSError:
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except OSError:
            _say_once(_NOT_KEPT)


@cache
def _say_once(message: str) -> None:
    logging.getLogger("vidbw").info(message)


class _CompileNotice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        _say_once("first run: compiling for this computer, which takes a few seconds")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
