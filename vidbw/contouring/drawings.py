"""Read the lines out of a user's drawing."""

import cv2
import numpy as np

from vidbw.contouring.tuning import TUNING
from vidbw.errors import VidbwError
from vidbw.frames import Floats, Mask, Pixels, Size
from vidbw.imaging import LUMA, area_opening, as_rgb, closing, dilate

_CHANGED, _FAINT = TUNING.changed_level, TUNING.faint_level
_NO_LINES = "the drawing has no lines; draw them in a colour that stands out"
_SAMPLES = 250_000


def line_strengths(photo: Pixels, drawing: Pixels) -> Floats:
    """Return the strength of the drawn lines, from 0 to 1, at the width that they were drawn.

    The drawing is the photograph with lines over it in one colour, or lines on a plain ground.
    """
    photo, drawing = _as_rgb_pair(photo, drawing)
    if is_drawn_over(photo, drawing):
        if _is_swapped(photo, drawing):
            raise VidbwError("the lines are on the photograph; give it first, and then the drawing")
        return marker_lines(photo, drawing).astype(np.float32)
    return _lines_on_plain_ground(drawing)


def is_drawn_over(photo: Pixels, drawing: Pixels) -> bool:
    """Tell whether `drawing` shows the photograph, and not a plain ground."""
    shown, drawn = map(_subsampled, _as_rgb_pair(photo, drawing))
    ground = np.median(drawn, axis=0)
    # Only pixels where the photograph is unlike that ground can tell the two apart.
    telling = np.abs(shown - ground).max(axis=1) > _FAINT
    from_photo = np.abs(drawn - shown).max(axis=1)[telling]
    from_ground = np.abs(drawn - ground).max(axis=1)[telling]
    kept = (from_photo < from_ground) & (from_photo < _FAINT)
    return bool(2 * kept.sum() > len(kept))


def marker_lines(photo: Pixels, drawing: Pixels) -> Mask:
    """Return where `drawing` has lines of one marker colour over `photo`.

    Things of that colour in the photograph are not lines, except for the short stretches where a
    line crosses them. The drawing may have been saved as JPEG.
    """
    photo, drawing = _as_rgb_pair(photo, drawing)
    change = _difference(photo, drawing)
    changed = change > _CHANGED
    if changed.sum() < TUNING.min_line_pixels:
        raise VidbwError(_NO_LINES)
    if changed.mean() > 0.5:
        raise VidbwError("the drawing shows another picture; draw the lines over the same one")
    marker = _marker_colour(photo[changed], drawing[changed])

    near = dilate(changed, 2)
    under = photo[near].astype(np.float32)
    moved, full = _balanced(drawing[near] - under), _balanced(marker - under)
    reach = (full * full).sum(axis=1)
    cover = np.zeros(change.shape, np.float32)
    cover[near] = ((moved * full).sum(axis=1) / np.maximum(reach, _FAINT**2)).clip(0, 1)
    # A thin line loses much of its colour to JPEG, so it is compared with its own peak.
    lines = (cover > 0.3) & (cover >= 0.55 * dilate(cover, 1)) & (change > _FAINT)
    hidden = np.zeros_like(lines)
    hidden[near] = np.abs(marker - under).max(axis=1) <= _CHANGED
    lines = area_opening(lines | (hidden & closing(lines, 2)), 4)
    if not lines.any() or np.median(change[lines]) < 2 * _FAINT:
        raise VidbwError("the drawing has no lines, only specks; use a colour that stands out")
    if stray_share(photo, drawing) > TUNING.max_stray_share:
        raise VidbwError(
            "the drawing differs from its picture in more than lines of one colour; "
            "draw over the very same picture, with one pen"
        )
    return lines


def stray_share(photo: Pixels, drawing: Pixels) -> float:
    """Return the share of the clear differences between RGB pictures that no marker explains."""
    changed = _difference(photo, drawing) > _CHANGED
    if changed.sum() < TUNING.min_line_pixels:
        return 0.0
    under, drawn = photo[changed], drawing[changed]
    marker, before = _marker_colour(under, drawn), under.astype(np.float32)
    moved, full = _balanced(drawn - before), _balanced(marker - before)
    lengths = np.linalg.norm(moved, axis=1) * np.linalg.norm(full, axis=1)
    return float(((moved * full).sum(axis=1) <= 0.6 * lengths).mean())


def _as_rgb_pair(photo: Pixels, drawing: Pixels) -> tuple[Pixels, Pixels]:
    if Size.of(photo) != Size.of(drawing):
        raise VidbwError(
            f"the drawing is {Size.of(drawing)} but its picture is {Size.of(photo)}; "
            "save it at the same size"
        )
    return as_rgb(photo), as_rgb(drawing)


def _is_swapped(photo: Pixels, drawing: Pixels) -> bool:
    """A marker's colour is foreign to what lies beside its lines, and what it covers is not."""
    change = _difference(photo, drawing)
    changed = change > _CHANGED
    beside = photo[dilate(changed, 3) & (change < _FAINT)]
    if not len(beside):
        return False
    one, other = photo[changed], drawing[changed]
    covered, drawn = (
        (np.abs(beside - colour).max(axis=1) < _CHANGED).mean()
        for colour in (_marker_colour(other, one), np.median(other, axis=0))
    )
    return bool(covered < 0.01 and drawn > 0.1 and _spread(one) < _spread(other))


def _spread(colours: Pixels) -> float:
    return float(np.quantile(np.abs(colours - np.median(colours, axis=0)).max(axis=1), 0.3))


def _lines_on_plain_ground(drawing: Pixels) -> Floats:
    some = _subsampled(drawing)
    ground = np.median(some, axis=0)
    if np.quantile(np.abs(some - ground).max(axis=1), 0.5) > _FAINT / 2:
        raise VidbwError(
            "the drawing is neither its picture with lines over it nor lines on a plain ground"
        )
    ink = _difference(drawing, np.full_like(drawing, ground))
    inked = ink[ink > _FAINT]
    if len(inked) < TUNING.min_line_pixels:
        raise VidbwError(_NO_LINES)
    strengths = np.minimum(ink / np.float32(np.quantile(inked, 0.99)), 1)
    return np.where(ink > _FAINT, strengths, np.float32(0))


def _marker_colour(under: Pixels, drawn: Pixels) -> Floats:
    """The lines' colour, taken from their least diluted pixels."""
    middle = np.median(drawn, axis=0)
    away = middle - under.mean(axis=0)
    purity = drawn @ away
    colour: Floats = np.median(drawn[purity >= np.quantile(purity, 0.7)], axis=0)
    return colour.astype(np.float32)


def _balanced(colours: Floats) -> Floats:
    """Brightness, then colour at half its weight: JPEG keeps the first and smears the second."""
    luma = colours @ LUMA
    return np.stack([luma, (colours[:, 0] - luma) / 2, (colours[:, 2] - luma) / 2], axis=1)


def _difference(one: Pixels, other: Pixels) -> Pixels:
    """The largest absolute difference in any channel."""
    gaps = cv2.absdiff(one, other)
    return np.asarray(np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2]))


def _subsampled(picture: Pixels) -> Floats:
    pixels = picture.reshape(-1, 3)
    return pixels[:: len(pixels) // _SAMPLES | 1].astype(np.float32)
