"""The halo goes, and what is faint or thin stays."""

import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import erode
from vidbw.tracking.segmentation.boundary import without_halo


def _body(core: float, border: float) -> Floats:
    scores = np.full((40, 40), -5, np.float32)
    scores[10:30, 10:26] = border
    scores[11:29, 11:25] = core
    return scores


def test_a_plain_object_loses_its_doubtful_border() -> None:
    scores = _body(core=6, border=1)
    assert np.array_equal(without_halo(scores > 0, scores), erode(scores > 0, 1))


def test_a_sure_border_stays() -> None:
    scores = _body(core=6, border=4)
    assert np.array_equal(without_halo(scores > 0, scores), scores > 0)


def test_a_faint_object_stays_whole() -> None:
    scores = _body(core=3, border=1)
    assert np.array_equal(without_halo(scores > 0, scores), scores > 0)


def test_a_thin_limb_stays_on_its_body() -> None:
    scores = _body(core=6, border=1)
    arm = np.s_[18:21, 25:36]
    scores[arm] = 1
    assert without_halo(scores > 0, scores)[arm][1].all()
