"""Tell shake, which comes back, from a pan or zoom, which adds up, and a glitch from a cut."""

import numpy as np

from vidbw.camera import Affine
from vidbw.errors import CannotGoOn
from vidbw.frames import Size
from vidbw.imaging import resize
from vidbw.tracking.segmentation.registration import Registration, displacement
from vidbw.tracking.segmentation.tuning import DAMAGE, REGISTRATION

_CUT = "the footage cuts to another scene, or the camera turns away,"


class ViewChanged(CannotGoOn):
    """The camera panned or zoomed, or the footage cut to another scene."""

    def __init__(self, frame: int, what: str = "the view changes") -> None:
        """Record the change.

        Args:
            frame: The number of the first frame that shows the other view.
            what: What happened, as the start of a sentence.
        """
        super().__init__(frame, what)
        self.frame, self.what = frame, what

    def __str__(self) -> str:
        return (
            f"{self.what} at frame {self.frame}, and tracking needs one fixed view; "
            "track each view apart, with --start, --end and an outlined frame of its own"
        )


class ViewMonitor:
    """Follows the registrations of consecutive frames of the working `size`."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._drift = np.eye(2, 3)
        self._previous: Registration | None = None
        self._lost: list[int] = []
        """The numbers of the frames since the view was last recognised."""
        self._cause, self._patience = _CUT, 0
        self._is_abrupt = self._is_occluded = False
        self._damaged_frames = 0

    def update(self, current: Registration, number: int, is_damaged: bool) -> tuple[bool, bool]:
        """Take in frame `number`, and return whether it is registered and whether it is occluded.

        An occluded frame is not recognised because something covers the view, so it can still be
        segmented. A damaged one is passed over, unless the damage outlasts a group of pictures.
        Raise `ViewChanged` once a move or a loss of the view has lasted.
        """
        self._damaged_frames = self._damaged_frames + 1 if is_damaged else 0
        if current.is_blank or 0 < self._damaged_frames <= DAMAGE.max_frames:
            return False, False
        affine, is_central = current.affine, current.is_matched_centrally
        previous, self._previous = self._previous, current
        is_shake = displacement(affine, self._size) <= REGISTRATION.max_shake
        if not self._lost:
            # An occluder comes in bit by bit. A cut changes all but a burnt-in clock at once.
            self._is_abrupt = not is_central and previous is not None and _is_cut(previous, current)
        if current.is_matched and is_shake and (is_central or not self._is_abrupt):
            self._lost.clear()
            self._drift += (affine - self._drift) / REGISTRATION.drift_frames
            if displacement(self._drift, self._size) > REGISTRATION.max_drift:
                raise ViewChanged(number, self._describe(affine))
            return True, False
        if not self._lost:
            has_turned = is_central and not is_shake
            self._cause = self._describe(affine) if has_turned else _CUT
            self._is_abrupt |= has_turned
            self._is_occluded = previous is not None and not self._is_abrupt
            # Footage that starts unrecognised is more likely to be of another scene.
            gradual = REGISTRATION.max_occluded_frames // (1 if previous else 2)
            self._patience = REGISTRATION.max_glitch_frames if self._is_abrupt else gradual
        self._lost.append(number)
        if len(self._lost) > self._patience:
            raise ViewChanged(self._lost[0], self._cause)
        return False, self._is_occluded

    def _describe(self, affine: Affine) -> str:
        is_zoom = abs(np.hypot(*affine[0, :2]) - 1) / 2 > displacement(affine, self._size) / 3
        return "the camera zooms" if is_zoom else "the camera pans"


def _is_cut(*frames: Registration) -> bool:
    """Whether the middles of two frames have nothing in common, even roughly."""
    middles = (resize(frame.normalised, Size(32, 24), "halving")[3:-3, 3:-3] for frame in frames)
    one, other = (middle - middle.mean() for middle in middles)
    return bool((one * other).sum() < 0.3 * np.linalg.norm(one) * np.linalg.norm(other))
