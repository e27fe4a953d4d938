"""Saved models: a NumPy `.npz` archive of numeric arrays, with a kind and a format version."""

import io
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from vidbw.errors import VidbwError
from vidbw.io.staging import Staging

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")

MAX_BYTES = 2**30
MAX_ARRAYS = 1000
_KIND, _VERSION = "vidbw_kind", "vidbw_version"


def save_model(path: Path, encoded: bytes, overwrite: bool) -> None:
    """Write what `encode_model` returned, whole or not at all."""
    with Staging(overwrite=overwrite) as staging:
        staging.add_file(path).write_bytes(encoded)


def encode_model(kind: str, version: int, arrays: Arrays) -> bytes:
    """Return a model's file. It holds no date, so the same model gives the same bytes."""
    file = io.BytesIO()
    labelled = {_KIND: np.array(kind), _VERSION: np.array(version, np.int32), **arrays}
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in labelled.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def load_model(path: Path, kind: str, version: int, build: Callable[[Arrays], Model]) -> Model:
    """Read a model of `kind`, in any format up to `version`, and return `build(arrays)`.

    What `build` raises over a missing or unsound array is reported with the file's name.
    """
    arrays = _read(path)
    found_kind, found_version = str(arrays.pop(_KIND, "")), arrays.pop(_VERSION, np.array(0))
    if not found_kind or found_version.shape or found_version.dtype.kind != "i":
        raise VidbwError(f"{path}: not a vidbw model; make one with --save-model")
    if found_kind != kind:
        raise VidbwError(f"{path}: a {found_kind[:20]!r} model, where a {kind!r} model is needed")
    if not 1 <= found_version <= version:
        raise VidbwError(
            f"{path}: model format {found_version}, but this vidbw reads up to {version}; "
            "upgrade vidbw"
        )
    try:
        return build(arrays)
    except KeyError as missing:
        raise VidbwError(f"{path}: the model lacks {missing}; learn it again") from None
    except (VidbwError, ValueError, TypeError, IndexError, OverflowError) as error:
        raise VidbwError(f"{path}: the model cannot be used: {error}; learn it again") from None


def _read(path: Path) -> dict[str, NDArray[Any]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise VidbwError(f"{path}: cannot read the model: {error.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_ARRAYS or sum(each.file_size for each in entries) > MAX_BYTES:
                raise VidbwError(
                    f"{path}: too large for a model, which holds at most {MAX_ARRAYS} arrays "
                    f"and {MAX_BYTES >> 20} MiB"
                )
            return {
                entry.filename.removesuffix(".npy"): np.lib.format.read_array(
                    archive.open(entry), allow_pickle=False
                )
                for entry in entries
            }
    except VidbwError:
        raise
    except Exception:  # zipfile, zlib and NumPy's header parser raise a dozen kinds between them.
        raise VidbwError(
            f"{path}: not a vidbw model, or a damaged one; make one with --save-model"
        ) from None
