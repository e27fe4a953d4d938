"""Mould and Grant's future work: telling features from texture and blur, and seeing colour.

Lightness and chroma are in sigmas, at the analysis size. Maps are on cells.
"""

import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import box_blur, dilate, erode, gaussian, opening
from vidbw.kernels import kernel
from vidbw.stylizing.gradients import StructureTensor, gradient_magnitude
from vidbw.stylizing.pyramid import halved, quantile, resized_like
from vidbw.stylizing.tuning import TUNING


def clutter(lightness: Floats) -> Floats:
    """Return a map of how rough the background is.

    Letters, eyes and stripes lie on a plain ground, so either the upper or the lower envelope
    around them is level. In grass and hair neither is.
    """
    upper, lower = (
        box_blur(halved(np.abs(envelope - box_blur(envelope, 2))), 1)
        for envelope in (dilate(lightness, 1), erode(lightness, 1))
    )
    return np.asarray(box_blur(opening(np.minimum(upper, lower), TUNING.texture_radius), 2))


def saliency(
    cells: Floats, chroma: Floats, clutter: Floats, tensor: StructureTensor, sigma: float
) -> Floats:
    """Return a map of gain: high where regions meet and along clean lines, low amid texture.

    It is lower in a dull picture, whose every flaw would otherwise be drawn.
    """
    roughness = box_blur(halved(tensor.gradient), 1)
    colour_edges = colour_gradient(gaussian(halved(chroma), 1.2))
    colour_step, colour_around = dilate(colour_edges, 1), box_blur(box_blur(colour_edges, 8), 8)

    edge = 1 + TUNING.edge_weight * (_step(cells, 1.8) + TUNING.colour_edge_weight * colour_step)
    change_of_texture = _step(np.log(roughness + TUNING.roughness_floor), 2.2) + 0.1
    change_of_texture **= TUNING.texture_edge_exponent
    colour_edge = ((colour_step + 0.05) / (colour_around + 0.05)) ** TUNING.colour_edge_exponent
    line = 1 + TUNING.line_weight * (halved(tensor.coherence) - 1)
    widespread = box_blur(erode(roughness, TUNING.texture_radius), 2)
    texture = 1 + TUNING.clutter_weight * clutter + TUNING.roughness_weight * widespread
    dullest, usual = TUNING.sigma_range
    scale = TUNING.saliency_gain * (max(sigma, dullest) / usual) ** TUNING.sigma_exponent
    return np.asarray(scale * edge * change_of_texture * colour_edge * line / texture, np.float32)


def max_gain(lightness: Floats, sigma: float) -> Floats:
    """Return the gain past which grain would be drawn, or a halo round bold edges."""
    peak = dilate(halved(np.abs(box_blur(lightness, 2) - lightness)), 1)
    return np.asarray(1 / (TUNING.halo_weight * peak + TUNING.grain / sigma), np.float32)


def limited(gain: Floats, most: Floats) -> Floats:
    """Return a gain that levels off softly towards `most`."""
    return np.asarray(gain / (1 + gain / most), np.float32)


def defocus(lightness: Floats) -> Floats:
    """Return a map from 0 to 1 of how little is sharp nearby, against the sharpest parts."""
    near, wide = TUNING.focus_radius, TUNING.background_radius
    sharpness = box_blur(dilate(halved(np.abs(lightness - box_blur(lightness, 1))), near), near)
    sharpest = quantile(sharpness, 0.95) + 1e-6
    soft: Floats = np.clip((TUNING.defocus_below - sharpness / sharpest) / 0.1, 0, 1)
    # A cheek is soft too, but it is small.
    share = box_blur(box_blur(soft, wide), wide)
    return np.asarray(soft * np.clip(5 * share - 1.75, 0, 1), np.float32)


def add_colour_contrast(contrast: Floats, chroma: Floats, radius: int) -> None:
    """Strengthen, in place, contrast within `radius` working pixels by the difference of colour."""
    reach = max(round((radius + 0.5) * len(chroma) / len(contrast)), 1)
    squared = resized_like(_sum_of_squares(box_blur(chroma, reach) - chroma), contrast)
    _boost(contrast.ravel(), squared.ravel())


@kernel
def _boost(contrast: Floats, squared: Floats) -> None:
    for p in range(contrast.size):
        # The constant keeps noise from choosing the sign where lightness does not differ at all.
        share = squared[p] / (contrast[p] * contrast[p] + np.float32(0.06))
        contrast[p] *= np.sqrt(np.float32(1) + share)


def colour_gradient(chroma: Floats) -> Floats:
    """Return the joint Sobel magnitude of the two chroma channels."""
    return np.sqrt(_sum_of_squares(gradient_magnitude(chroma)))


def _step(plane: Floats, scale: float) -> Floats:
    return dilate(gradient_magnitude(gaussian(plane, scale)), 1)


def _sum_of_squares(pair: Floats) -> Floats:
    squares = pair * pair
    return np.asarray(squares[..., 0] + squares[..., 1], np.float32)
