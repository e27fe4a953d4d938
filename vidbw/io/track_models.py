"""The file that carries what the tracker learned to another recording."""

from pathlib import Path

from vidbw.io.models import load_model, save_model
from vidbw.tracking.tracker import TrackModel

_KIND, _VERSION = "track", 1


def save_track_model(model: TrackModel, path: Path | str) -> None:
    save_model(Path(path), _KIND, _VERSION, model.to_arrays())


def load_track_model(path: Path | str) -> TrackModel:
    return load_model(Path(path), _KIND, _VERSION, lambda arrays, _: TrackModel.from_arrays(arrays))
