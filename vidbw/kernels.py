"""The one way in which inner loops are compiled."""

import logging
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., object])

_NOT_KEPT = "compiled code cannot be kept; to start faster, set NUMBA_CACHE_DIR to a folder for it"


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL.

    numba's cache does not notice edits across files, so kernels that call each other share a file.
    `options` are further ones for `numba.njit`.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _say_once(_NOT_KEPT)
    return cast("Function", compiled)


def borrowing_kernel(function: Function) -> Function:
    """Compile as `kernel` does, without reference counting: for code that makes no arrays."""
    return kernel(function, _nrt=False)


class _Cache(FunctionCache):
    """numba's cache, made quicker to load, and harmless when the disk is full."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)  # type: ignore[no-untyped-call]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler and SciPy, a quarter of our start-up.
        # Kernels on numbers and arrays need only its runtime; hashing text would need more.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except OSError:
            _say_once(_NOT_KEPT)


class _CheckedFiles(IndexDataCacheFile):
    """A file that is damaged or stale counts as missing, so it is compiled and written anew.

    Catching errors would not do: damaged machine code unpickles well, and then crashes.
    """

    def save(self, key: Any, data: Any) -> None:
        # Two runs at once can give one file's number to different signatures.
        super().save(key, (key, data))  # type: ignore[no-untyped-call]

    def load(self, key: Any) -> Any:
        saved = super().load(key)  # type: ignore[no-untyped-call]
        return saved[1] if saved and saved[0] == key else None

    def _load_index(self) -> Any:
        return self._load_data(self._index_name) or {}

    def _save_index(self, overloads: Any) -> None:
        self._save_data(self._index_name, overloads)

    def _load_data(self, name: str) -> Any:
        try:
            content = Path(self._cache_path, name).read_bytes()
        except OSError:
            return None
        pickled, checksum = content[:-4], content[-4:]
        return pickle.loads(pickled) if checksum == self._checksum(pickled) else None

    def _save_data(self, name: str, data: Any) -> None:
        pickled = self._dump(data)  # type: ignore[no-untyped-call]
        with self._open_for_write(str(Path(self._cache_path, name))) as file:
            file.write(pickled + self._checksum(pickled))

    def _checksum(self, pickled: bytes) -> bytes:
        origin = repr((self._version, self._source_stamp)).encode()
        return zlib.crc32(pickled, zlib.crc32(origin)).to_bytes(4)


@cache
def _say_once(message: str) -> None:
    logging.getLogger("vidbw").info(message)


class _CompileNotice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        _say_once("first run: compiling for this computer, which takes a few seconds")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
