"""Artificial patterns to learn from when there is no example.

A scene is a dead-leaves pile of shapes, whose occlusions make junctions. Each has a colour, a
texture, shading and markings of its own, and only the borders between shapes are contours.
"""

import cv2
import numpy as np
from numpy.random import Generator

from vidbw.contouring.examples import Example
from vidbw.frames import Floats, Pixels
from vidbw.imaging import gaussian

_SIZE = 320
_SHAPE = (_SIZE, _SIZE)


def artificial_scene(seed: int) -> Example:
    """Return a generated picture with its true contours, the same for the same seed."""
    random = np.random.default_rng(seed)
    tint = np.array([random.uniform(35, 65), random.normal(0, 6), random.normal(8, 10)])
    variety = np.array([20, 7, 11]) * random.uniform(0.5, 1.3)
    lab = _surface(random, tint + variety * random.normal(size=3))
    owners = np.zeros(_SHAPE, np.uint8)
    radii = np.exp(random.uniform(np.log(14), np.log(190), random.integers(5, 16)))
    for number, radius in enumerate(np.sort(radii)[::-1], 1):
        cover = _silhouette(random, radius)
        owners[cover > 0.5] = number
        cover = gaussian(cover, random.choice([0.4, 0.5, 0.7, 1, 1.8]))
        surface = _surface(random, tint + variety * random.normal(size=3))
        # Round things darken towards their rim, and throw a soft shadow.
        surface[..., 0] += random.normal(4, 8) * (gaussian(cover, random.uniform(2, 8)) - 1)
        shadow = np.roll(gaussian(cover, random.uniform(2, 6)), random.integers(-5, 6, 2), (0, 1))
        lab[..., 0] *= 1 - random.uniform(0, 0.7) ** 2 * shadow
        lab += cover[..., None] * (surface - lab)
    lines = owners != cv2.dilate(owners, np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], np.uint8))
    return Example(_photographed(random, lab), lines.astype(np.float32))


def _silhouette(random: Generator, radius: float) -> Floats:
    corners = random.integers(3, 9) if random.random() < 0.25 else 200
    angles = (np.arange(corners) + random.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners
    waves = np.arange(2, 30)[:, None]
    sizes = random.normal(0, 0.45, waves.shape) / waves ** random.uniform(1.1, 1.8)
    wobble = (sizes * np.cos(waves * angles + random.uniform(0, 7, waves.shape))).sum(axis=0)
    rim = radius * np.exp(wobble + 1j * angles)
    stretch = np.exp(random.uniform(0, 0.9))
    rim = (rim.real * stretch + 1j * rim.imag / stretch) * np.exp(1j * random.uniform(0, 7))
    points = np.stack([rim.real, rim.imag], axis=1) + random.uniform(0, _SIZE, 2)
    cover = np.zeros(_SHAPE, np.uint8)
    cv2.fillPoly(cover, [(points * 16).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return np.divide(cover, 255, dtype=np.float32)


def _surface(random: Generator, colour: np.ndarray) -> Floats:
    lab = np.full((*_SHAPE, 3), colour.clip([8, -60, -60], [92, 60, 60]), np.float32)
    layers = [(_noise(random, random.uniform(25, 90)), random.uniform(1, 8))]
    if random.random() < 0.8:
        patchy = np.exp(random.uniform(0, 0.6) * _noise(random, random.uniform(15, 60)))
        layers += [
            (_texture(random) * patchy, np.exp(random.uniform(0, 2.6)))
            for _ in range(random.integers(1, 4))
        ]
    if random.random() < 0.5:
        layers.append((_markings(random), random.uniform(5, 30)))
    for layer, contrast in layers:
        hue = np.array([1, random.normal(0, 0.15), random.normal(0.1, 0.25)], np.float32)
        lab += layer[..., None] * (hue * np.float32(contrast))
    return lab


def _texture(random: Generator) -> Floats:
    grain = np.exp(random.uniform(0, 2.6))
    stretch = np.exp(random.uniform(0, 2.2)) if random.random() < 0.45 else 1.0
    field = _noise(random, grain, stretch)
    match random.integers(5):
        case 0:  # Spots, or stripes when stretched.
            field = np.tanh(3 * (field - random.uniform(0, 1.5)))
        case 1:  # Cracks and twigs.
            field = np.exp(-12 * field**2) * random.choice([-1, 1])
        case _:  # Detail at several scales.
            for octave in range(1, min(3, int(np.log2(grain)) + 1)):
                field += _noise(random, grain / 2**octave, stretch) * 0.7**octave
    return np.asarray((field - field.mean()) / (field.std() + 1e-6), np.float32)


def _markings(random: Generator) -> Floats:
    """Scattered specks and scratches: sharp, but nobody would outline them."""
    marks = np.full(_SHAPE, 128, np.uint8)
    length = np.exp(random.uniform(1, 3.3))
    for _ in range(int(np.exp(random.uniform(2.5, 6.5)))):
        start = random.uniform(0, _SIZE, 2)
        ends = np.array([start, start + random.normal(0, length, 2)], np.int32)
        grey, width = int(random.integers(256)), int(random.choice([1, 1, 1, 2, 3, 5]))
        cv2.polylines(marks, [ends], False, (grey,), width, cv2.LINE_AA)
    return (marks - np.float32(128)) / np.float32(100)


def _noise(random: Generator, grain: float, stretch: float = 1) -> Floats:
    """Smooth noise of about unit variance, in blobs `grain` wide and `stretch` times as long."""
    cells = random.standard_normal((int(1.5 * _SIZE / grain) + 4,) * 2, np.float32)
    angle = random.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turn /= [[grain * stretch], [grain]]
    matrix = np.column_stack([turn, len(cells) / 2 - turn.sum(axis=1) * _SIZE / 2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(cells, matrix, _SHAPE, flags=flags), np.float32)


def _photographed(random: Generator, lab: Floats) -> Pixels:
    """Add uneven light, a lens, a sensor and a JPEG encoder."""
    lab[..., 0] = (lab[..., 0] * (1 + 0.08 * _noise(random, 120))).clip(0, 100)
    if random.random() < 0.08:
        lab[..., 1:] = 0
    rgb = np.asarray(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), np.float32)
    rgb = gaussian(rgb * 255, random.uniform(0.3, 0.8))
    rgb += random.normal(0, random.uniform(0, 3), (*_SHAPE, 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 98))]
    _, jpeg = cv2.imencode(".jpg", rgb.clip(0, 255).astype(np.uint8)[..., ::-1], quality)
    return np.ascontiguousarray(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])
