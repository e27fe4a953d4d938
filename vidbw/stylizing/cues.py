"""Mould and Grant's future work: telling features from texture and blur, and seeing colour.

Lightness and chroma are in sigmas. Maps are at a quarter of the working size.
"""

import cv2
import numpy as np

from vidbw.frames import Floats
from vidbw.imaging import box_blur, dilate, erode, gaussian, opening
from vidbw.stylizing.gradients import gradient_magnitude
from vidbw.stylizing.pyramid import halved, quartered, resized_like
from vidbw.stylizing.tuning import TUNING


def clutter(half: Floats) -> Floats:
    """Return a map of how rough the background is, from lightness at half size.

    Letters, eyes and stripes lie on a plain ground, so either the upper or the lower envelope
    around them is level. In grass and hair neither is.
    """
    upper, lower = (
        box_blur(halved(np.abs(envelope - box_blur(envelope, 2))), 1)
        for envelope in (dilate(half, 1), erode(half, 1))
    )
    return np.asarray(box_blur(opening(np.minimum(upper, lower), TUNING.texture_radius), 2))


def saliency(
    lightness: Floats, small: Floats, chroma: Floats, clutter: Floats, coherence: Floats
) -> Floats:
    """Return a map of gain: high where regions meet and along clean lines, low amid texture.

    `lightness` is at full size and `small` at a quarter; `chroma` and `coherence` are at half.
    """
    roughness = box_blur(quartered(gradient_magnitude(lightness)), 1)
    colour_edges = colour_gradient(gaussian(halved(chroma), 1.2))
    colour_step, colour_around = dilate(colour_edges, 1), box_blur(box_blur(colour_edges, 8), 8)

    edge = 1 + TUNING.edge_weight * (_step(small, 1.8) + TUNING.colour_edge_weight * colour_step)
    change_of_texture = (_step(np.log(roughness + 0.15), 2.2) + 0.1) ** TUNING.texture_edge_exponent
    colour_edge = ((colour_step + 0.05) / (colour_around + 0.05)) ** TUNING.colour_edge_exponent
    line = (1 + 0.6 * halved(coherence)) / 1.6
    widespread = box_blur(erode(roughness, TUNING.texture_radius), 2)
    texture = 1 + TUNING.clutter_weight * clutter + TUNING.roughness_weight * widespread
    gain = TUNING.saliency_gain * edge * change_of_texture * colour_edge * line / texture
    return np.asarray(gain, np.float32)


def limited(gain: Floats, contrast: Floats, sigma: float) -> Floats:
    """Keep a gain from drawing grain, a dull picture's every flaw, or a halo round bold edges."""
    dullest, usual = TUNING.sigma_range
    gain = gain * np.float32((max(sigma, dullest) / usual) ** TUNING.sigma_exponent)
    peak = dilate(quartered(np.abs(contrast)), 1)
    return np.asarray(gain / (1 + gain * (peak / 4 + 1 / sigma)), np.float32)


def defocus(lightness: Floats, denoised: Floats) -> Floats:
    """Return a map from 0 to 1 of how little is sharp nearby, against the sharpest parts."""
    near, wide = TUNING.focus_radius, TUNING.background_radius
    sharpness = box_blur(dilate(quartered(np.abs(denoised - box_blur(lightness, 2))), near), near)
    sharpest = float(np.percentile(sharpness[::4, ::4], 95)) + 1e-6
    soft: Floats = np.clip((TUNING.defocus_below - sharpness / sharpest) / 0.1, 0, 1)
    # A cheek is soft too, but it is small.
    share = box_blur(box_blur(soft, wide), wide)
    return np.asarray(soft * np.clip(5 * share - 1.75, 0, 1), np.float32)


def diffused(plane: Floats, defocus: Floats) -> Floats:
    """Level the lightness of what is out of focus, by diffusion that stops at anything sharp."""
    share = np.minimum(defocus, 1)
    conductance = quartered(share)
    level, weight = quartered(plane * share), conductance
    for _ in range(TUNING.diffusion_steps):
        level, weight = box_blur(level, 1) * conductance, box_blur(weight, 1) * conductance
    level, weight = resized_like(level, plane), resized_like(weight, plane)
    change, most = (level - plane * weight) / (weight + 1e-6), TUNING.diffusion_max_change * defocus
    return np.asarray(plane + share * np.clip(change, -most, most), np.float32)


def with_colour_contrast(contrast: Floats, chroma: Floats, radius: int) -> Floats:
    """Strengthen a difference of lightness by the difference of colour within `radius` pixels."""
    squared = resized_like(_sum_of_squares(box_blur(chroma, (radius + 1) // 2) - chroma), contrast)
    # The constant keeps noise from choosing the sign where lightness does not differ at all.
    boost: Floats = np.sqrt(1 + squared / (np.square(contrast) + 0.06))
    return contrast * boost


def colour_gradient(chroma: Floats) -> Floats:
    """Return the joint Sobel magnitude of the two chroma channels."""
    return np.sqrt(_sum_of_squares(gradient_magnitude(chroma)))


def _step(plane: Floats, scale: float) -> Floats:
    return dilate(gradient_magnitude(gaussian(plane, scale)), 1)


def _sum_of_squares(pair: Floats) -> Floats:
    return np.asarray(cv2.transform(pair * pair, np.ones((1, 2))), np.float32)
