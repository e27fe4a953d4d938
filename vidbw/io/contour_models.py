"""Contour models as files."""

from os import PathLike
from pathlib import Path

from vidbw.contouring.models import ContourModel, model_from_arrays
from vidbw.io.models import encode_model, load_model, save_model

_KIND = "contours"
_FORMAT = 1


def save_contour_model(
    path: str | PathLike[str], model: ContourModel, *, overwrite: bool = False
) -> None:
    """Save what `learn_contours` returned, as `--save-model` does."""
    save_model(Path(path), encode_contour_model(model), overwrite)


def load_contour_model(path: str | PathLike[str]) -> ContourModel:
    """Read a model that `save_contour_model` or `--save-model` wrote."""
    return load_model(Path(path), _KIND, _FORMAT, lambda arrays, _: model_from_arrays(arrays))


def encode_contour_model(model: ContourModel) -> bytes:
    return encode_model(_KIND, _FORMAT, model.to_arrays())
