import zipfile

import numpy as np
import pytest
from limits import capped

import vidbw
from vidbw.io import models

KINDS = ["learned", "reference", "patterns"]


@pytest.fixture(scope="module")
def learned(portrait, head):
    pairs = [(portrait[:100, 60:160], head[:100, 60:160] * np.uint8(255))]
    return {
        "learned": vidbw.learn_contours(pairs, size=200),
        "reference": vidbw.learn_contours(pairs, method="patches"),
        "patterns": vidbw.learn_contours([], method="patches", levels=[3, 9]),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_finds_the_same_contours(learned, portrait, tmp_path, kind):
    vidbw.save_contour_model(tmp_path / "model", learned[kind])
    loaded = vidbw.load_contour_model(tmp_path / "model")
    before, after = (vidbw.contours(portrait, each, soft=True) for each in (learned[kind], loaded))
    assert before.any() and np.array_equal(before, after)


@pytest.mark.parametrize(
    ("kind", "version", "message"),
    [("track", 1, "'track' model"), ("contours", 2, "upgrade vidbw"), ("contours", 1, "lacks")],
)
def test_other_kinds_and_versions_are_explained(tmp_path, kind, version, message):
    (tmp_path / "m").write_bytes(models.encode_model(kind, version, {}))
    with pytest.raises(vidbw.VidbwError, match=message):
        vidbw.load_contour_model(tmp_path / "m")


def test_pickles_and_oversized_archives_are_refused(tmp_path, monkeypatch):
    np.savez(tmp_path / "pickle.npz", vidbw_kind=np.array([{}], object))
    with pytest.raises(vidbw.VidbwError, match="not a vidbw model"):
        vidbw.load_contour_model(tmp_path / "pickle.npz")
    with zipfile.ZipFile(tmp_path / "large", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(2**21))
    monkeypatch.setattr(models, "MAX_BYTES", 2**20)
    with pytest.raises(vidbw.VidbwError, match="too large"):
        vidbw.load_contour_model(tmp_path / "large")


@pytest.mark.parametrize("kind", KINDS)
@capped()
def test_a_damaged_model_is_refused_by_name_or_works(learned, portrait, tmp_path, kind):
    random, arrays = np.random.default_rng(0), learned[kind].to_arrays()
    whole = models.encode_model("contours", 1, arrays)
    files = [whole[: random.integers(len(whole))] for _ in range(10)]
    for place in random.integers(-1500, 300, 40) % len(whole):
        files.append(whole[:place] + random.bytes(2) + whole[place + 2 :])
    odd = [np.array(-1), np.array(np.inf), np.array("x"), np.zeros((0, 2), np.int32), np.ones(3)]
    for name, array in arrays.items():
        for value in (*odd, array.ravel()[:-1], array.astype("S3"), np.flip(array)):
            files.append(models.encode_model("contours", 1, {**arrays, name: value}))
    refused = 0
    for data in files:
        (tmp_path / "m.npz").write_bytes(data)
        try:
            model = vidbw.load_contour_model(tmp_path / "m.npz")
        except vidbw.VidbwError as error:
            assert "m.npz" in str(error)
            refused += 1
        else:
            assert vidbw.contours(portrait[:40, 70:110], model).shape == (40, 40)
    assert refused > len(files) / 2
