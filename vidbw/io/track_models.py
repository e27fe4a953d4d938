"""The file that carries what the tracker learned to another recording."""

from pathlib import Path

from vidbw.io.models import encode_model, load_model, save_model
from vidbw.tracking.model import TrackModel

_KIND, _VERSION = "track", 1


def save_track_model(path: Path | str, model: TrackModel, *, overwrite: bool = False) -> None:
    """Save a model as `--save-model` does. The file appears whole or not at all.

    Args:
        path: The file to write, by convention `.npz`.
        model: What `learn_tracker` returned.
        overwrite: Replace the file if it exists.

    Raises:
        VidbwError: The file exists, or cannot be written.
    """
    save_model(Path(path), encode_track_model(model), overwrite)


def load_track_model(path: Path | str) -> TrackModel:
    """Read a saved model.

    Args:
        path: A file from `save_track_model` or `--save-model`, of this release or an earlier one.

    Returns:
        The model, for `Tracker`.

    Raises:
        VidbwError: The file is missing or damaged, or holds another kind or a later format.
    """
    return load_model(Path(path), _KIND, _VERSION, TrackModel.from_arrays)


def encode_track_model(model: TrackModel) -> bytes:
    """Return the bytes of a model's file."""
    return encode_model(_KIND, _VERSION, model.to_arrays())
