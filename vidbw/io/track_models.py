"""The file that carries what the tracker learned to another recording."""

from pathlib import Path

from vidbw.io.models import encode_model, load_model, save_model
from vidbw.tracking.model import TrackModel

_KIND, _VERSION = "track", 1


def save_track_model(path: Path | str, model: TrackModel, *, overwrite: bool = False) -> None:
    """Save what `learn_tracker` returned, as `--save-model` does."""
    save_model(Path(path), encode_track_model(model), overwrite)


def load_track_model(path: Path | str) -> TrackModel:
    """Read a model that `save_track_model` or `--save-model` wrote."""
    return load_model(Path(path), _KIND, _VERSION, lambda arrays, _: TrackModel.from_arrays(arrays))


def encode_track_model(model: TrackModel) -> bytes:
    return encode_model(_KIND, _VERSION, model.to_arrays())
