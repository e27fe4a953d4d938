"""Contour models as files."""

from pathlib import Path

from vidbw.contouring.models import ContourModel, model_from_arrays
from vidbw.io.models import encode_model, load_model, save_model

_KIND, _VERSION = "contours", 1


def save_contour_model(path: Path | str, model: ContourModel, *, overwrite: bool = False) -> None:
    """Save a model as `--save-model` does. The file appears whole or not at all.

    Args:
        path: The file to write, by convention `.npz`.
        model: What `learn_contours` returned.
        overwrite: Replace the file if it exists.

    Raises:
        VidbwError: The file exists, or cannot be written.
    """
    save_model(Path(path), encode_contour_model(model), overwrite)


def load_contour_model(path: Path | str) -> ContourModel:
    """Read a saved model.

    Args:
        path: A file from `save_contour_model` or `--save-model`, of this release or an earlier one.

    Returns:
        The model, for `contours`.

    Raises:
        VidbwError: The file is missing or damaged, or holds another kind or a later format.
    """
    return load_model(Path(path), _KIND, _VERSION, model_from_arrays)


def encode_contour_model(model: ContourModel) -> bytes:
    """Return the bytes of a model's file."""
    return encode_model(_KIND, _VERSION, model.to_arrays())
