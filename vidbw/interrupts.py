"""Every request to stop becomes one KeyboardInterrupt, at a moment when it can unwind.

Unwinding removes unfinished outputs and stops ffmpeg. This module is loaded before anything handles
Ctrl-C, so it imports next to nothing.
"""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType


def _signals(*names: str) -> list[int]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


_QUITS = _signals("SIGQUIT", "SIGBREAK")
_STOPS = _signals("SIGINT", "SIGTERM", "SIGHUP", "SIGXCPU") + _QUITS

# C code calls back into these, and prints an exception, turns it into another, or crashes on it.
_UNINTERRUPTIBLE = ("importlib._bootstrap", "llvmlite.")
_SECONDS_BETWEEN_TRIES = 0.01


def run(command: Callable[[], int], *, is_last: bool = False) -> int:
    """Return a command's exit code, or 130 if it is stopped.

    If it `is_last` in the process, signals are then ignored, so that the exit is quiet too.
    """
    interrupter = _SignalHandler()
    # What is ignored stays so, as under nohup.
    handlers = {n: handler for n in _STOPS if (handler := signal.getsignal(n)) != signal.SIG_IGN}
    try:
        try:
            sys.unraisablehook = interrupter.recover
            for number in handlers:
                signal.signal(number, interrupter.handle)
            return command()
        finally:
            interrupter.is_over = True
    except BaseException as error:
        if not (interrupter.number or isinstance(error, KeyboardInterrupt)):
            raise
        try:
            print("vidbw: interrupted", file=sys.stderr, flush=True)
        except OSError:  # The terminal has closed, and the flush at exit would fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        return 130
    finally:
        sys.unraisablehook = interrupter.previous_hook
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_IGN if is_last else handler)


@contextmanager
def diverted(action: Callable[[int], object]) -> Iterator[None]:
    """Within the block, a request to stop only calls `action` with the signal's number."""
    with ExitStack() as undo:
        with suppress(ValueError):  # Not the main thread, which alone is interrupted.
            for number in _STOPS:
                if callable(handler := signal.getsignal(number)):
                    signal.signal(number, lambda number, frame: action(number))
                    undo.callback(signal.signal, number, handler)
        yield


@contextmanager
def held() -> Iterator[None]:
    """A request to stop waits for the end of the block."""
    waiting: list[int] = []
    try:
        with diverted(waiting.append):
            yield
    finally:
        if waiting:
            signal.raise_signal(waiting[0])


def allow_quitting() -> None:
    """Let Ctrl-\\ or Ctrl-Break end the process at once, should its stopping hang."""
    for number in _QUITS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)


class _SignalHandler:
    def __init__(self) -> None:
        self.number = 0
        self.is_over = False
        self.previous_hook = sys.unraisablehook

    def handle(self, number: int, frame: FrameType | None) -> None:
        if self.is_over or _is_unwinding():
            return
        self.number = number
        if _is_uninterruptible(frame):
            _thread.start_new_thread(self._try_again, ())
        else:
            allow_quitting()
            raise KeyboardInterrupt

    def recover(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """An interrupt that lands in a finalizer would be printed, and then lost."""
        if self.number and unraisable.exc_type is KeyboardInterrupt:
            _thread.start_new_thread(self._try_again, ())
        else:
            self.previous_hook(unraisable)

    def _try_again(self) -> None:
        time.sleep(_SECONDS_BETWEEN_TRIES)
        if not self.is_over:
            _thread.interrupt_main(signal.Signals(self.number))


def _is_unwinding() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _is_uninterruptible(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not run.__code__:
        if frame.f_globals.get("__name__", "").startswith(_UNINTERRUPTIBLE):
            return True
        frame = frame.f_back
    return False
