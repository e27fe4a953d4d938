"""Setting a subject off from its background: separate pictures to measure, and the outline."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import Roi, as_grey, dilate, erode, gaussian, inpaint, resize, to_uint8
from vidbw.settings.stylize import StylizeSettings
from vidbw.stylizing.artwork import Artwork
from vidbw.stylizing.borders import border_distance, coverage, steepened
from vidbw.stylizing.pyramid import resized_like
from vidbw.stylizing.statistics import Statistics
from vidbw.stylizing.tuning import TUNING

WHOLE: Roi = np.s_[:, :]


def soft_margin(cover: Pixels, size: Size) -> Floats:
    """Return a soft mask of the working size, from -1 on the background to 1 on the subject."""
    return gaussian(resize(cover, size, "area").astype(np.float32), 1) / 127.5 - 1


def working_scale(size: Size, resolution: int) -> float:
    """Return the working pixels to one pixel of a whole picture."""
    return resolution / float(size.area**0.5) if resolution else 1.0


def window(cover: Pixels, settings: StylizeSettings) -> tuple[Roi, float]:
    """Return the part of a photograph that holds its subject, and the scale at which to draw it."""
    size = Size.of(cover)
    whole = working_scale(size, settings.resolution)
    left, top, width, height = cv2.boundingRect((cover > 127).view(np.uint8))
    room = round(TUNING.subject_room / whole + _outline_width(settings, whole))
    roi = np.s_[
        max(top - room, 0) : min(top + height + room, size.height),
        max(left - room, 0) : min(left + width + room, size.width),
    ]
    filling = working_scale(Size.of(cover[roi]), settings.resolution)
    # Zooming past the photograph's own pixels would only draw its grain.
    return roi, min(filling, TUNING.subject_zoom * whole, max(whole, 1))


def subject_alone(picture: Pixels, cover: Pixels) -> Pixels:
    """Return a working picture with the subject continued over its background."""
    inside = resized_like(cover, picture) > 127
    # Enlarging spreads the border over two of the photograph's pixels.
    fringe = max(TUNING.subject_fringe, round(2 * len(picture) / len(cover)))
    core = erode(inside, fringe)
    # Thin parts have no core, and keep their own pixels.
    known = core | (erode(inside, 1) & ~dilate(core, 2 * fringe))
    if not known.any():
        return picture
    # Continued without end, a rim of light would count for more than all of the subject.
    far, picture = ~dilate(inside, TUNING.subject_reach), picture.copy()
    picture[far] = picture[known].mean(axis=0).round()
    return _continued(picture, known | far)


def background_alone(picture: Pixels, cover: Pixels) -> Pixels:
    """Return a working picture with the background continued over its subject."""
    return _continued(picture, ~dilate(resized_like(cover, picture) > 0, TUNING.subject_fringe))


def as_figure(
    stats: Statistics, picture: Pixels, cover: Pixels, settings: StylizeSettings
) -> Statistics:
    """Correct the statistics of `subject_alone`, for a light or flat subject, and a loose mask."""
    # Against its own tones alone, half of a white subject would be ink.
    level = np.minimum(stats.level, stats.to_lightness[TUNING.subject_light] - settings.brightness)
    grey = resized_like(as_grey(picture), stats.level)
    if grey.std() < TUNING.flat_spread and grey.mean() < TUNING.flat_white:
        # A logo of one colour has no tones of its own, and is judged against the paper.
        return replace(stats, level=stats.cells + 1 - settings.brightness, is_flat=True)
    # Light lines just inside the outline are mostly the old background.
    contrast = stats.local_contrast
    inner = gaussian(erode(resized_like(cover, contrast), 2 * TUNING.subject_fringe), 2)
    contrast = np.maximum(contrast, contrast * (inner / np.float32(255)))
    # Fine details are drawn from the photograph itself, which still has its background.
    within = erode(resized_like(cover, level) > 127, 3).astype(np.float32)
    return replace(stats, level=level, local_contrast=contrast, may_be_fine=within)


def calm_settings(settings: StylizeSettings) -> StylizeSettings:
    """Return the settings for a calm background: finer lines than the subject's, and no spots."""
    radius = max(round(TUNING.calm_radius * settings.radius), 1)
    speckle = round(TUNING.calm_speckle * settings.speckle)
    tone = max(settings.tone, 1)  # It holds the flat colour.
    return settings.model_copy(update={"radius": radius, "speckle": speckle, "tone": tone})


def calmed(stats: Statistics, picture: Pixels, settings: StylizeSettings) -> Statistics:
    """Leave a background its boldest lines, on one flat colour: paper, unless it is dark.

    Flat areas would outweigh the subject, and fewer of them would only be blots.
    """
    lightness = float(np.median(as_grey(picture))) + TUNING.calm_sigma * settings.brightness
    side = 1 if lightness > TUNING.calm_dark else -1
    # Contrast is in the background's own sigmas, which magnify the grain of a plain wall.
    gain = stats.gain * np.float32(TUNING.calm_gain * min(stats.sigma / TUNING.calm_sigma, 1))
    return replace(stats, gain=gain, level=stats.cells - 3 * side, is_flat=True)


def emphasized(stats: Statistics, inside: Floats, *, calm: bool = True) -> Statistics:
    """Draw more where `inside` is positive and, if `calm`, less elsewhere."""
    share = resized_like(np.asarray((inside + 1) / 2, np.float32), stats.gain)
    on_subject = dilate(share, 1) * np.maximum(stats.gain, TUNING.people_gain)
    if not calm:
        return replace(stats, gain=np.maximum(stats.gain, on_subject))
    gain = np.maximum(stats.gain * TUNING.background_gain, on_subject)
    texture = np.maximum(stats.texture, 1 - dilate(share, 2))
    return replace(stats, gain=gain, texture=texture, may_be_fine=share)


def set_off(
    figure: Artwork,
    ground: Artwork | None,
    cover: Pixels,
    settings: StylizeSettings,
    marks: Floats | None,
    roi: Roi = WHOLE,
    scale: float | None = None,
) -> Artwork:
    """Join the drawings of a subject and of its background, with an outline between them.

    The outline lies just inside the mask, so the cut-out has the mask's shape. A background that is
    drawn keeps the same distance outside it: whatever meets there, one of the two lines shows.

    Args:
        figure: The subject's drawing, of the size of `roi`.
        ground: The background's, of the whole picture. None is flat.
        cover: The subject's coverage, at full size.
        settings: The background, and how to draw.
        marks: Scribbles over the whole picture, at any size. They overrule outline and background.
        roi: The part that `figure` shows.
        scale: The pixels on which to measure the outline's width, to one of the picture. None
            is for video: the working size, and a thin outline that does not change in width.
    """
    size, background = Size.of(cover), settings.background
    whole = working_scale(size, settings.resolution)
    extent = (figure.size.area / size.area) ** 0.25 if scale else 0
    width = _outline_width(settings, whole / max(extent, TUNING.thinnest_outline))
    depth = _signed_distance(cover[roi], scale or whole)

    def deeper(than: float) -> Pixels:
        distance = np.clip(depth - than * (scale or whole), -2, 2) / 2
        return _pasted(_drawn(distance, figure.size, settings.binary), roi, size)

    inner, sheet = deeper(width), _pasted(_crisp(cover[roi], settings.binary), roi, size)
    inner = np.minimum(inner, sheet)
    outer = ~deeper(-width) if ground else None
    is_cut_out = background == "transparent" and figure.paper is not None
    # An ink background is a paper one in negative. Flat ones keep their colour under `invert`.
    is_negative = background == "ink" or (settings.invert and background != "paper")
    is_negative &= background != "transparent" or is_cut_out
    layers = []
    for place, layer in enumerate(figure.layers):
        flip = np.uint8(255 * (is_negative and not place))
        plane = _pasted(layer.coverage, roi, size) ^ flip
        plane = np.minimum(plane, inner) if place else np.maximum(plane, ~inner)
        if not is_cut_out:
            plane = np.minimum(plane, sheet)
        if ground and outer is not None:
            plane = np.maximum(plane, np.minimum(ground.layers[place].coverage ^ flip, outer))
        layers.append(replace(layer, coverage=plane ^ flip))
    if marks is not None:
        added = ~inner if outer is None else np.minimum(~inner, ~outer)
        ink, paper = (np.minimum(added, _stroke(marks * it > 0, size, settings)) for it in (-1, 1))
        scribbled = np.minimum(np.maximum(layers[0].coverage, ink), ~paper)
        layers[0] = replace(layers[0], coverage=scribbled)
    planes = {name: _padded(it, roi, size) for name, it in figure.intermediates.items()}
    shape = sheet if is_cut_out else None
    return replace(figure, layers=tuple(layers), intermediates=planes, sheet=shape)


def _outline_width(settings: StylizeSettings, scale: float) -> float:
    """In the picture's pixels. It grows with the radius, as the drawing's own lines do."""
    return max(TUNING.outline_width * settings.radius**0.5 / scale, TUNING.min_outline_width)


def _continued(picture: Pixels, known: Mask) -> Pixels:
    return to_uint8(inpaint(picture.astype(np.float32), known))


def _signed_distance(cover: Pixels, scale: float) -> Floats:
    """Positive inside, at `scale` and in its pixels. The picture's own edge is no border."""
    inside = resize(cover, Size.of(cover).scaled(scale), "area") > 127
    inwards, outwards = (
        np.clip(cv2.distanceTransform(it.view(np.uint8), cv2.DIST_L2, 5) - 0.5, 0, 1e4)
        for it in (inside, ~inside)
    )
    return gaussian(np.asarray(inwards - outwards, np.float32), 1)


def _drawn(distance: Floats, size: Size, binary: bool) -> Pixels:
    """The coverage of a distance in units of two pixels, which leaves room for enlarging it."""
    zoom = (size.area / distance.size) ** 0.5
    levels = resize(cv2.convertScaleAbs(distance, alpha=127, beta=127.5), size, "area")
    return steepened(np.asarray(levels, np.uint8), max(4 * zoom, 2), binary)


def _crisp(cover: Pixels, binary: bool) -> Pixels:
    """Anti-aliased over one pixel, whether the mask is two-level or feathered."""
    hard = steepened(cover, 1, binary=True)
    smooth = gaussian(np.minimum(np.maximum(cover, erode(hard, 1)), dilate(hard, 1)), 0.7)
    # No pixel changes sides, so the thinnest parts stay.
    smooth = np.minimum(np.maximum(smooth, hard & 128), hard | 127)
    return steepened(smooth, 1.7, binary)


def _stroke(marked: Mask, size: Size, settings: StylizeSettings) -> Pixels:
    return coverage(border_distance(marked, None), size, binary=settings.binary)


def _pasted(part: Pixels, roi: Roi, size: Size) -> Pixels:
    if Size.of(part) == size:
        return part
    whole = np.zeros(size.shape, np.uint8)
    whole[roi] = part
    return whole


def _padded(plane: NDArray[Any] | None, roi: Roi, size: Size) -> NDArray[Any] | None:
    """A plane of the part `roi`, at any scale, with zeros for the rest of the picture."""
    if plane is None:
        return None
    widths = []
    for part, side, length in zip(roi, size.shape, plane.shape, strict=True):
        start, stop, _ = part.indices(side)
        widths.append([round(gap * length / (stop - start)) for gap in (start, side - stop)])
    return np.pad(plane, widths)
