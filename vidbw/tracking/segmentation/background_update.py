"""Update the background model while a recording plays.

The update is selective: a running mean and variance follow the footage, but never under the
foreground, so an object that stops stays outlined. Ghosts are therefore removed explicitly.
"""

from copy import deepcopy
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from vidbw import imaging
from vidbw.frames import Floats, Mask, Pixels
from vidbw.imaging import Roi, box_blur, connected_components, dilate
from vidbw.kernels import kernel
from vidbw.tracking.segmentation.background_model import MIN_VARIANCE, BackgroundModel, residual_of
from vidbw.tracking.segmentation.ghosts import edge_ratio
from vidbw.tracking.segmentation.illumination import IlluminationCompensator
from vidbw.tracking.segmentation.tuning import UPDATE


class BackgroundUpdater:
    """Holds the current background `model` of one recording. The initial one is left as it is."""

    def __init__(self, initial: BackgroundModel) -> None:
        self.model = deepcopy(initial)
        self._initial = initial
        self._mean = initial.image.astype(np.float32)
        self._holes = list(connected_components(initial.unobserved, 8))
        """The parts of the background that are not yet wholly observed, as boxes and masks."""
        self._previous = initial.occluders
        self._still_ages = np.zeros(initial.unobserved.shape, np.uint8)
        self._count = 0

    def update(self, pixels: Pixels, foreground: Mask) -> bool:
        """Take in an aligned frame, which is kept, and return whether the model has changed."""
        model = self.model
        is_due = self._count % UPDATE.interval == 0
        self._count += 1
        self._holes = [(roi, m) for roi, m in self._holes if model.unobserved[roi][m].any()]
        if not is_due and not self._holes:
            return False
        for roi, hole in self._holes:
            self._fill_unobserved(pixels, foreground, roi, hole)
        if is_due:
            self._remove_ghosts(pixels, foreground)
            self._previous = pixels
            residuals, noise = residual_of(pixels, model.image), model.noise
            frozen = dilate(foreground, UPDATE.foreground_margin) | model.unobserved
            margin = dilate(foreground, UPDATE.shadow_margin)
            # Near the foreground only small residuals are taken in, which keeps shadows out.
            frozen |= margin & (residuals[0] >= UPDATE.shadow_sigmas * noise[0])
            _update_mean(self._mean, UPDATE.learning_rate, pixels, frozen)
            _update_noise(noise, UPDATE.noise_learning_rate, residuals, margin, MIN_VARIANCE)
        self.model = replace(model, image=cast("Pixels", cv2.convertScaleAbs(self._mean)))
        return True

    def correct_drift(self) -> None:
        """Return the background to its initial illumination.

        Frames are compensated towards the background and the background follows them, so over
        hours the two would drift off together.
        """
        illumination = IlluminationCompensator(self._initial.image)
        image = illumination.compensate(self.model.image, self._initial.unobserved)
        self._mean += image.astype(np.float32) - self.model.image
        self.model = replace(self.model, image=image)

    def _remove_ghosts(self, pixels: Pixels, foreground: Mask) -> None:
        """Copy the frame into the background where still foreground turns out to be a ghost."""
        ages = np.zeros_like(self._still_ages)
        for roi, blob in connected_components(foreground, 6, min_area=6):
            self._restore_initial(pixels, roi, blob)
            now, image, unobserved = pixels[roi], self.model.image[roi], self.model.unobserved[roi]
            still = self._still(pixels, roi)
            ages[roi] += (blob & still) * np.minimum(self._still_ages[roi] + 1, UPDATE.old_age)
            if unobserved.any():
                still &= ~unobserved | self._disoccluded(pixels, roi)
            area = blob.sum()
            for box, part in connected_components(blob & still, 10, min_area=max(6, area / 20)):
                others, is_most = foreground[roi][box], 2 * part.sum() > area
                limit = UPDATE.ghost_edge_ratio if is_most else UPDATE.part_ghost_edge_ratio
                if (ages[roi][box][part] == UPDATE.old_age).sum() > 0.7 * area:
                    is_sliver = area > UPDATE.sliver_elongation * imaging.thickness(blob) ** 2
                    is_inpainted = unobserved[box][part].mean() > 0.6
                    limit = 1 if is_sliver or is_inpainted else UPDATE.old_ghost_edge_ratio
                # The sharpest edges of someone who sways are never still, and must be counted.
                grown = dilate(part, UPDATE.sway) & blob[box]
                # The less of its border lies open, the plainer the evidence must be.
                ring = dilate(grown, 1) & ~grown
                prior = 3 * ((ring.sum() + 1) / ((ring & ~others).sum() + 1)) ** 2
                if edge_ratio(now[box], image[box], grown, others, prior) < limit:
                    ghost = dilate(part, 3) & still[box] & (part | ~others)
                    self._mean[roi][box][ghost] = now[box][ghost]
                    unobserved[box][ghost] = False
        self._still_ages = ages

    def _restore_initial(self, pixels: Pixels, roi: Roi, blob: Mask) -> None:
        """Undo what was wrongly absorbed, once the initial background shows again."""
        to_initial = _change(pixels, self._initial.image, roi, 2)
        to_current = _change(pixels, self.model.image, roi, 2)
        back = (to_initial < self._tolerance(roi)) & (2 * to_initial < to_current)
        back &= ~self._initial.unobserved[roi]
        back = dilate(back, 2) & dilate(blob, 4) & (to_initial < to_current)
        self._mean[roi][back] = self._initial.image[roi][back]

    def _fill_unobserved(self, pixels: Pixels, foreground: Mask, roi: Roi, hole: Mask) -> None:
        """Fill in the background that an outlined object, by moving, shows for the first time."""
        now, occluders = pixels[roi], self.model.occluders[roi]
        unobserved = hole & self.model.unobserved[roi]
        changed, still = unobserved & self._disoccluded(pixels, roi), self._still(pixels, roi)
        shown = changed & ~dilate(foreground[roi], 2)
        for box, part in connected_components(changed & still, 6, min_area=12):
            score = edge_ratio(now[box], occluders[box], part, unobserved[box])
            if score < UPDATE.ghost_edge_ratio:
                shown[box] |= part
        # Once the object has gone, what has not changed is background that happens to look like it.
        has_gone = not (foreground[roi] & ~dilate(unobserved, 3)).any()
        if has_gone and unobserved.sum() < 0.35 * hole.sum():
            shown |= unobserved & still
        if shown.any():
            self._mean[roi][shown] = now[shown]
            self.model.unobserved[roi] &= ~shown
            self._mean[roi] = imaging.inpaint(self._mean[roi], ~self.model.unobserved[roi])

    def _disoccluded(self, pixels: Pixels, roi: Roi) -> Mask:
        """The unobserved background that no longer looks like the object that hid it."""
        change = _change(pixels, self.model.occluders, roi, 1)
        return self.model.unobserved[roi] & (change > self._tolerance(roi) + 4)

    def _still(self, pixels: Pixels, roi: Roi) -> Mask:
        return _change(pixels, self._previous, roi, 1) < self._tolerance(roi)

    def _tolerance(self, roi: Roi) -> Floats:
        return UPDATE.still_sigmas * self.model.noise[0, *roi]


def _change(one: Pixels, other: Pixels, roi: Roi, radius: int) -> Floats:
    return box_blur(imaging.colour_difference(one[roi], other[roi]), radius)


@kernel
def _update_mean(mean: Floats, rate: float, pixels: Pixels, skip: Mask) -> None:
    """Step the running mean towards the frame."""
    for y in range(len(mean)):
        rates, now, row = np.float32(rate) * ~skip[y], pixels[y].ravel(), mean[y].ravel()
        for x in range(len(rates)):
            for channel in range(3):
                row[3 * x + channel] += rates[x] * (now[3 * x + channel] - row[3 * x + channel])


@kernel
def _update_noise(noise: Floats, rate: float, residuals: Floats, skip: Mask, floor: Floats) -> None:
    """Step the running variance, with outliers clipped. `noise` holds its square root."""
    for channel, y in np.ndindex(noise.shape[:2]):
        least = floor[channel]
        for x in range(noise.shape[2]):
            sigma = noise[channel, y, x]
            residual = min(residuals[channel, y, x], np.float32(2.5) * sigma)
            error = residual * residual + least - sigma * sigma
            step = np.float32(rate) * (not skip[y, x]) * error
            noise[channel, y, x] = np.sqrt(sigma * sigma + step)
