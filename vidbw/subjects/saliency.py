"""Which patches stand out from the rest of a picture, by DINOv2's attention and features."""

from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Doubles, Floats, Mask, Size
from vidbw.imaging import dilate, resize, to_uint8
from vidbw.networks.dino import PatchFeatures
from vidbw.subjects.tuning import TUNING


class Saliency(NamedTuple):
    """What DINOv2 makes of each place in a picture."""

    attention: Floats
    """Where the network looks. It sums to 1."""
    foreground: Floats
    """About 1 on what stands out, and 0 on the rest."""
    enclosed: Mask
    """What is unlike the picture's rim, whether or not it draws attention."""
    features: Floats
    """For each patch, which is coarser than the maps."""

    def attention_on(self, mask: Mask) -> float:
        """Return the share of attention on a mask, with what spills over its border."""
        return float(self.attention[dilate(mask, 2)].sum())

    def likeness(self, first: Mask, second: Mask) -> float:
        """Return the cosine similarity of two regions' mean features."""
        shares = (
            resize(it.astype(np.float32), Size.of(self.features), "area") for it in (first, second)
        )
        one, other = (np.einsum("yx,yxc->c", it, self.features) for it in shares)
        return float(one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-9))


def measure_saliency(patches: PatchFeatures, size: Size) -> Saliency:
    """Return the maps at `size`. What draws attention stands out, unless it also lines the rim."""
    shape = patches.features.shape[:2]
    features = patches.features.reshape(shape[0] * shape[1], -1).astype(np.float64)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    likeness = features @ features.T
    bonds = np.exp(likeness / TUNING.likeness_scale)
    np.fill_diagonal(bonds, 0)
    bonds /= bonds.sum(axis=1, keepdims=True)

    raw = patches.attention.mean(axis=0).ravel()
    rim = np.ones(shape)
    rim[1:-1, 1:-1] = 0
    rim[-1, 1:-1] = 0.5  # Subjects are often cut off below.
    capped = np.minimum(raw, np.quantile(raw, TUNING.attention_quantile))
    spread = np.stack([capped, rim.ravel() / rim.mean()], axis=1)
    for _ in range(TUNING.diffusion_steps):
        spread = bonds @ spread
    attention, rim_likeness = spread.T
    score = (attention - attention.min()) / np.ptp(attention)
    score = to_uint8(255 * (score - TUNING.rim_weight * np.minimum(rim_likeness, 1)))
    labels = cv2.threshold(score, 0, 1, cv2.THRESH_OTSU)[1].ravel()

    kernel = likeness + 1
    fitted = kernel @ np.linalg.solve(kernel + TUNING.ridge * np.eye(len(kernel)), labels)
    enclosure = np.minimum(TUNING.rim_likeness - rim_likeness, _cut(likeness, rim.ravel()))
    looked, foreground, enclosed = (
        resize(values.reshape(shape).astype(np.float32), size, "bilinear")
        for values in (bonds @ raw, fitted.clip(0, 1), enclosure)
    )
    return Saliency(looked / looked.sum(), foreground, enclosed > 0, patches.features)


def _cut(likeness: Doubles, rim: Doubles) -> Doubles:
    """Return a normalized cut (Shi and Malik), by power iteration. The rim's side is negative."""
    affinity = likeness.clip(0) ** 2
    degree = affinity.sum(axis=1)
    side = -rim
    for _ in range(TUNING.cut_steps):
        side = affinity @ side / degree
        side = (side - np.average(side, weights=degree)) / side.std()
    return side
