from contextlib import suppress

import numpy as np
import pytest
from limits import capped

import vidbw
from vidbw.io.models import encode_model


@pytest.fixture(scope="module")
def frames():
    ground = np.random.default_rng(0).integers(150, 170, (48, 64, 3), np.uint8)
    pictures = np.stack([ground] * 12)
    for number, picture in enumerate(pictures):
        picture[10:34, 4 * number + 4 : 4 * number + 14] = 20
    return [vidbw.Frame(picture, n, n / 10) for n, picture in enumerate(pictures)]


@pytest.fixture(scope="module")
def model(frames):
    outline = vidbw.Outline((frames[0].pixels[..., 0] < 99).astype(np.int32))
    return vidbw.learn_tracker([(frames[0].pixels, outline)], frames)


def test_a_saved_model_is_the_same_and_is_not_overwritten(model, tmp_path):
    path = tmp_path / "new" / "camera.npz"
    vidbw.save_track_model(path, model)
    np.testing.assert_equal(vidbw.load_track_model(path).to_arrays(), model.to_arrays())
    with pytest.raises(vidbw.VidbwError, match="exists"):
        vidbw.save_track_model(path, model)


@capped()
def test_a_damaged_model_is_refused_by_name_or_works(model, frames, tmp_path):
    random, arrays, path = np.random.default_rng(0), model.to_arrays(), tmp_path / "camera.npz"
    refused = 0
    for name, array in arrays.items():
        extremes = [-1, 0, 2**30] + [np.nan, np.inf] * (array.dtype.kind == "f")
        harmed = [array.ravel()[:-1], array.astype("S3"), np.flip(array)]
        for extreme in extremes if array.size else ():
            harmed.append(array.copy())
            harmed[-1].flat[random.integers(array.size)] = np.array(extreme).astype(array.dtype)
        for value in harmed:
            path.write_bytes(encode_model("track", 1, arrays | {name: value}))
            try:
                loaded = vidbw.load_track_model(path)
            except vidbw.VidbwError as error:
                assert "camera.npz" in str(error)
                refused += 1
                continue
            with suppress(vidbw.VidbwError):  # A harmed scene may look like another view.
                assert len(list(vidbw.Tracker(loaded).run(frames[:2]))) == 2
    assert refused > len(arrays)
