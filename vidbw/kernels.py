"""The one way in which inner loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba's cache does not notice edits across files, so kernels that call each other share a file.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _say_once("no folder can hold compiled code; set NUMBA_CACHE_DIR to start faster")
    return cast("Function", compiled)


@cache
def _say_once(message: str) -> None:
    logging.getLogger("vidbw").info(message)


class _CompileNotice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        _say_once("first run: compiling for this computer, which takes a few seconds")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
