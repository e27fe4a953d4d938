"""The borders of a silhouette as polygons. Whole coordinates are the corners of pixels."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from vidbw.tracking.silhouettes import Silhouette


def borders(silhouette: Silhouette) -> tuple[list[np.ndarray], bool]:
    """Return the exact outer contour of each piece as (x, y), and whether there are holes.

    OpenCV follows the centres of pixels, which would shave half a pixel all round. At twice the
    size, each centre that it finds is nearest to one corner.
    """
    doubled = silhouette.mask.repeat(2, axis=0).repeat(2, axis=1)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = []
    for contour, node in zip(contours, hierarchy[0], strict=True):
        if node[3] < 0:
            corners = (contour[:, 0].astype(np.int32) + 1) // 2
            is_new = (corners != np.roll(corners, 1, axis=0)).any(axis=1)
            outer.append(corners[is_new] + silhouette.corner)
    return outer, len(outer) < len(contours)


def single_polygon(silhouette: Silhouette) -> np.ndarray:
    """Return (x, y) vertices, few enough to edit. Pieces are joined by cuts of no width."""
    whole, *pieces = sorted(map(_simplified, borders(silhouette)[0]), key=len, reverse=True)
    for piece in pieces:
        distances, nearest = KDTree(whole).query(piece)
        entry = distances.argmin()
        at = nearest[entry]
        whole = np.concatenate([whole[: at + 1], piece[entry:], piece[: entry + 1], whole[at:]])
    return whole


def _simplified(polygon: np.ndarray) -> np.ndarray:
    fewer = cv2.approxPolyDP(polygon.astype(np.int32), 0.8, True)[:, 0]
    return fewer if len(fewer) >= 4 else polygon
