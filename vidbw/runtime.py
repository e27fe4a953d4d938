"""Settings for a whole process, which a command may choose and a library must not."""

import atexit
import ctypes
import gc
import os
import sys

# Our own threads fill the cores, and the libraries' would only spin beside them.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_THREAD_POOL_ACTIVE_WAIT_MAIN": "0",
    "OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER": "0",
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.


def tune_process() -> None:
    """Suit the process to streams of frames. Call it before NumPy and OpenCV are imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    atexit.register(gc.freeze)  # Searching the libraries for garbage would delay the exit.
    if sys.platform == "linux":
        # glibc would hand each frame's arrays back to the system, and fault them in again for the
        # next. With one heap, what any thread frees serves them all, so keeping it costs no memory.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The most that it allows. A 4K frame fits.
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def return_freed_memory() -> None:
    """Hand the heap's gaps back to the system. It changes no setting, so a library may call it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
