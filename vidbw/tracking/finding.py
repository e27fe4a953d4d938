"""Make the outlines to learn from where the user drew none: a detector's boxes, outlined by SAM."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from vidbw.errors import VidbwError
from vidbw.frames import Doubles, Frame, Mask, Pixels, Size
from vidbw.imaging import Roi, resize_mask
from vidbw.networks import NetworkUnavailable, fetch
from vidbw.networks.catalogue import DETR, SAM
from vidbw.networks.sam import Sam
from vidbw.outlines import Ids, Outline
from vidbw.sources import FrameSource
from vidbw.subjects.instances import outline_instances
from vidbw.tracking.activity import Activity, thumbnail
from vidbw.tracking.attention import is_ignored
from vidbw.tracking.detection import detect
from vidbw.tracking.parts import Detection, Detector
from vidbw.tracking.recorded import RecordedDetector
from vidbw.tracking.segmentation import propose

_SURE, _LIKELY = 0.9, 0.5
"""The least score of an example: from DETR, and from the user's detector."""
_LOOKS, _MOST_LOOKS = 4, 12
"""Frames that the detector is shown: always, and of one set of samples if examples are lacking."""
_DENSER_SAMPLES = (500, 4000)
_GOOD = 0.25
"""The merit of an example that ends the search. One that is cut off or stands still has less."""
_LEAST_MOVING = 0.1
"""The share of its box in which at least one example of a frame must differ from the background."""
_MOST_FRAMES = 3
_UNNAMED = Detection._field_defaults["label"]

_log = logging.getLogger("vidbw")


class NothingFound(VidbwError):
    """The detector sees nothing to learn from."""


class _Candidate(NamedTuple):
    """A frame with its sure detections."""

    frame: Frame
    found: list[Detection]
    merits: Doubles
    """How good an example each is, from 0 to 1."""

    def good_kinds(self) -> set[str]:
        return {
            it.label for it, merit in zip(self.found, self.merits, strict=True) if merit > _GOOD
        }

    def rank(self) -> tuple[int, float]:
        """Poor examples count against a frame with good ones, as they are learned from too."""
        return len(self.good_kinds()), float(self.merits.sum() * self.merits.mean() ** 0.5)


def find_examples(
    source: FrameSource,
    samples: Sequence[Frame],
    kinds: Sequence[str],
    detector: Detector | None = None,
    ignore: Mask | None = None,
) -> list[tuple[Pixels, Outline]]:
    """Choose a frame with good examples, and outline all that is surely detected in it.

    A further frame is taken only for a kind that the first lacks, because with several frames,
    whoever the detector overlooks is taught as background.

    Args:
        source: The footage.
        samples: Frames spread evenly through it.
        kinds: Keys of `KINDS`. With a detector there may be none, and then all its labels count.
        detector: The user's, in place of DETR. No network is needed then.
        ignore: True where nothing is to be tracked.

    Returns:
        Examples for `learn_tracker`.

    Raises:
        NothingFound: No frame that was looked at shows anything of those kinds that moves.
        NetworkUnavailable: DETR or SAM is needed, and cannot be had.
    """
    if detector is None:
        fetch([DETR.name, SAM.name])
    ignore = np.zeros(source.size.shape, bool) if ignore is None else ignore
    chosen = _chosen(_candidates(source, samples, kinds, detector, ignore)) if samples else []
    try:
        sam = Sam() if chosen else None
    except NetworkUnavailable as error:
        _log.warning("%s Examples are outlined by motion instead.", str(error).splitlines()[0])
        sam = None
    examples = []
    for frame, found, _ in chosen:
        boxes = _corners(found, source.size)
        ids = outline_instances(sam, frame.pixels, boxes) if sam else _moving(samples, frame, boxes)
        labels = {id: it.label for id, it in enumerate(found, 1) if id in ids}
        if labels:
            examples.append((frame.pixels, Outline(ids, frame.number, labels)))
    if not examples:
        raise NothingFound(
            f"found no {' or '.join(kinds)} that moves. The detector misses what is tiny or "
            "seen from straight above; for that, outline a frame and give --outlines."
            if detector is None
            else "no sure detection lies on anything that moves. "
            "Check that they are of this footage, or outline a frame and give --outlines."
        )
    if len(samples) > 1 and not chosen[0].good_kinds():
        _log.warning(
            "frame %d has the best examples found, but they are cut off or crowded. "
            "If the result is poor, outline a frame and give --outlines.",
            chosen[0].frame.number,
        )
    taught = {label for _, outline in examples for label in outline.labels.values()}
    if detector is None and (lacking := [kind for kind in kinds if kind not in taught]):
        _log.warning("found no %s to learn from", " or ".join(lacking))
    return examples


def _candidates(
    source: FrameSource,
    samples: Sequence[Frame],
    kinds: Sequence[str],
    detector: Detector | None,
    ignore: Mask,
) -> list[_Candidate]:
    """Look at a few busy frames, and at more until there is a good example."""
    activity = Activity(samples, ignore)
    candidates: list[_Candidate] = []
    good: set[str] = set()
    seen: set[tuple[int, int]] = set()
    for numbers, turns in _rounds(source, samples, activity, detector):
        frames = filter(None, (source.frame(it) for it in numbers if (it, turns) not in seen))
        for looks, frame in enumerate(islice(frames, _MOST_LOOKS), 1):
            seen.add((frame.number, turns))
            found = (
                _given(detector, frame, kinds) if detector else _sure(frame.pixels, kinds, turns)
            )
            if found := [it for it in found if not is_ignored(it, ignore)]:
                motion = resize_mask(activity.motion(frame), source.size)
                moving = np.array([motion[_roi(it)].mean() for it in _corners(found, source.size)])
                # From parked cars alone, whatever does move would be tracked as a car.
                if moving.max() > _LEAST_MOVING or len(samples) == 1:
                    candidates.append(_Candidate(frame, found, _merits(found, moving, source.size)))
                    good |= candidates[-1].good_kinds()
            if looks >= _LOOKS and (good >= set(kinds) if good else turns):
                break
        if good:
            break
    return candidates


def _rounds(
    source: FrameSource, samples: Sequence[Frame], activity: Activity, detector: Detector | None
) -> Iterator[tuple[list[int], int]]:
    """The frames worth a look, and the quarter turns to give them.

    DETR knows things upright, and a camera that looks down may be turned either way. Then come
    ever denser samples, as people may pass seldom.
    """
    if isinstance(detector, RecordedDetector):  # It may have skipped every one of the samples.
        sure = detector.frames[detector.scores >= _LIKELY]
        sure = sure[(sure >= source.first) & (sure <= samples[-1].number)]
        spread = [part[len(part) // 2] for part in np.array_split(sure, _MOST_LOOKS) if len(part)]
        yield [int(it) for start in range(3) for it in spread[start::3]], 0
    busiest = activity.busiest(samples, _LOOKS)
    for turns in (0,) if detector else (0, 1, -1):
        yield busiest, turns
    for count in _DENSER_SAMPLES:
        denser = source.sample(count, thumbnail)
        if len(denser) > len(samples):
            yield activity.busiest(denser, _LOOKS), 0
        if len(denser) < count:
            return


def _sure(pixels: Pixels, kinds: Sequence[str], turns: int) -> list[Detection]:
    """What DETR is sure of, when it sees the picture after -1, 0 or 1 quarter `turns`."""
    width, height = Size.of(pixels)
    found = []
    for it in detect(np.ascontiguousarray(np.rot90(pixels, turns)), kinds):
        x, y, across, down = it.box
        corner = (width - y - down, x) if turns == 1 else (y, height - x - across)
        found.append(it._replace(box=(*corner, down, across)) if turns else it)
    return [it for it in found if it.score >= _SURE]


def _given(detector: Detector, frame: Frame, kinds: Sequence[str]) -> list[Detection]:
    found = [it for it in detector(frame) if it.score >= _LIKELY and np.isfinite(it.box).all()]
    return [it for it in found if not kinds or it.label in (*kinds, _UNNAMED)]


def _merits(found: Sequence[Detection], moving: Doubles, size: Size) -> Doubles:
    """An example is the better for being sure, whole, clear of the others, and moving."""
    boxes = _corners(found, size)
    starts, ends = boxes[:, :2], boxes[:, 2:]
    common = (np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)).clip(0).prod(2)
    covered = (common.sum(axis=1) / common.diagonal() - 1).clip(0, 1)
    margin = 0.01 * min(size)
    is_whole = (starts > margin).all(axis=1) & (ends < np.subtract(size, margin)).all(axis=1)
    scores = np.array([it.score for it in found]).clip(0, 1)
    factors = scores, np.where(is_whole, 1, 0.2), 1 - 0.9 * covered**0.5, (4 * moving).clip(0.1, 1)
    return np.asarray(np.prod(factors, axis=0))


def _chosen(candidates: list[_Candidate]) -> list[_Candidate]:
    chosen: list[_Candidate] = []
    for candidate in sorted(candidates, key=_Candidate.rank, reverse=True):
        known = {it.label for taken in chosen for it in taken.found}
        if not chosen or candidate.good_kinds() - known:
            chosen.append(candidate)
    return chosen[:_MOST_FRAMES]


def _moving(samples: Sequence[Frame], frame: Frame, boxes: Doubles) -> Ids:
    """Share out what moves among the boxes. The lower in the picture is in front."""
    foreground = propose(samples, frame)
    ids = np.zeros(foreground.shape, np.int32)
    for index in np.argsort(boxes[:, 3], kind="stable"):
        roi = _roi(boxes[index])
        if foreground[roi].mean() > 0.15:  # Less is a scrap of someone who stands still.
            ids[roi][foreground[roi]] = index + 1
    return ids


def _corners(found: Sequence[Detection], size: Size) -> Doubles:
    """Rows of left, top, right and bottom, in whole pixels within the picture."""
    boxes = np.array([it.box for it in found], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return np.asarray(boxes.round().clip(0, size * 2))


def _roi(corners: Doubles) -> Roi:
    left, top, right, bottom = corners.astype(int)
    return slice(top, bottom), slice(left, right)
