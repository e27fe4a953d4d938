"""Which things are the subject: of the picture as a whole, or of a click."""

from functools import cached_property

import numpy as np

from vidbw.frames import Doubles, Mask
from vidbw.imaging import dilate, label_components, opening
from vidbw.networks.detr import DetrBoxes
from vidbw.subjects.saliency import Saliency
from vidbw.subjects.things import Outliner, Thing, box_of, innermost, overlap, union
from vidbw.subjects.tuning import TUNING

# COCO's category ids.
_PERSON = 1
_FIGURES = [_PERSON, *range(2, 10), *range(16, 26)]
_GEAR = range(27, 44)
"""What is worn, carried or ridden: bags, umbrellas, ties and the equipment of sports."""
_FURNITURE = [15, 62, 63, 65, 67]


class Chooser:
    """The things in one picture. Figures are the people, vehicles and animals that DETR finds."""

    def __init__(self, outliner: Outliner, detected: DetrBoxes, saliency: Saliency) -> None:
        self._outliner, self._saliency = outliner, saliency
        self._figures: list[Thing] = []
        self._people: list[Thing] = []
        self._gear: list[Thing] = []
        self._objects: list[Thing] = []
        boxes, probabilities = detected
        kinds = probabilities.argmax(axis=1)
        # A wolf may be half a dog and half a bear, and still surely a figure.
        is_figure = probabilities[:, _FIGURES].sum(axis=1) > TUNING.least_probability
        is_sure = is_figure | (probabilities.max(axis=1) > TUNING.least_probability)
        areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
        wanted = np.flatnonzero(is_sure & ~np.isin(kinds, _FURNITURE) & (areas > 0))
        for number in sorted(wanted, key=lambda it: -areas[it])[: TUNING.most_detections]:
            thing = outliner.in_box(boxes[number].astype(np.float64), saliency.attention)
            if not thing.area or thing.quality < TUNING.least_detected_quality:
                continue
            if not is_figure[number]:
                (self._gear if kinds[number] in _GEAR else self._objects).append(thing)
            elif kinds[number] == _PERSON:
                self._figures.append(thing)
                self._people.append(thing)
            else:
                self._figures.append(self._tightened(thing))
        self._figures = _without_repeats(self._figures)
        self._people = [it for it in self._people if it in self._figures]

    def evident(self) -> list[Thing]:
        """Return the things that the picture is of. A landscape or a texture has none."""
        if self._chief_figures:
            own = union(self._chief_figures)
            companions = [it for it in self._figures if it.touches(own)]
            things = self._with_attachments(self._cover(self._chief_figures, companions))
            return self._completed(things, rivals=[])
        salient = self._cover([], self._candidates + self._gear + self._figures)
        if salient and self._evidence(salient) > TUNING.least_evidence:
            return self._completed(salient, rivals=[])
        whole = self._enclosing(np.ones_like(self._saliency.enclosed))
        return [whole] if whole and self._evidence([whole]) > TUNING.least_quiet_evidence else []

    def at(self, point: Doubles) -> list[Thing]:
        """Return the whole thing that holds a point, in one or more pieces."""
        things = self._holding(point)
        return self._completed(things, self._rivals(union(things)))

    def _holding(self, point: Doubles) -> list[Thing]:
        if holders := [it for it in self._figures if it.holds(point)]:
            return self._with_attachments([max(holders, key=lambda it: it.logit_at(point))])
        readings = self._outliner.readings(point)
        readings = [it for it in readings if it.holds(point)] or readings
        best = max(readings, key=lambda it: it.quality)
        good = [it for it in readings if it.quality > TUNING.least_quality] or [best]
        detected = [it for it in self._gear + self._objects if it.holds(point)]
        whole = max(good + detected, key=lambda it: it.area)
        for figure in self._chief_figures:
            things = self._with_attachments([figure])
            if any(it.holds(point) for it in things):
                return things
            if _is_held(whole, point, figure):
                return [*things, whole]
        salient = self._cover([], self._candidates + good)
        if holders := [it for it in salient if it.holds(point)]:
            return self._with_attachments([max(holders, key=lambda it: it.area)])
        return [whole]

    @cached_property
    def _chief_figures(self) -> list[Thing]:
        """Those that are not bystanders, if they are what the picture shows."""
        chief = self._prominent(self._figures, TUNING.least_prominence)
        if chief and self._saliency.attention_on(union(chief)) < TUNING.least_attention:
            chief = [it for it in chief if it.mask.mean() > TUNING.close_figure]
        # People matter more to a viewer than to DINOv2, so they are judged among themselves too.
        people = self._prominent(self._people, TUNING.least_human_prominence)
        if any(it.mask.mean() > TUNING.close_person for it in people):
            chief += [it for it in people if it not in chief]
        return chief

    def _prominent(self, things: list[Thing], least_share: float) -> list[Thing]:
        drawn = {it: self._saliency.attention[it.mask].sum() for it in things}
        return [it for it in things if drawn[it] >= least_share * max(drawn.values())]

    @cached_property
    def _salient(self) -> list[Thing]:
        return self._outline_regions(self._saliency.foreground > 0.5)

    @cached_property
    def _candidates(self) -> list[Thing]:
        """Things that may be no figure: salient ones, alone or beside a figure, and objects."""
        beside: list[Thing] = []
        if self._figures:
            rest = (self._saliency.foreground > 0.5) & ~dilate(union(self._figures), 2)
            beside = self._outline_regions(opening(rest, 1))
        return self._salient + beside + self._objects

    def _outline_regions(self, salient: Mask) -> list[Thing]:
        labels = label_components(salient)
        areas = np.bincount(labels.ravel())[1:]
        things = []
        for number in np.argsort(-areas, kind="stable")[: TUNING.most_regions]:
            if areas[number] >= TUNING.least_region * areas.max():
                region = labels == number + 1
                things += self._outliner.readings(box=box_of(region))
                things += self._outliner.readings(innermost(region))
        return [it for it in things if it.area and it.quality > TUNING.least_quality]

    def _tightened(self, figure: Thing) -> Thing:
        """Mend a box that took in background. This is not for people, whose faces draw most."""
        drawn = self._saliency.attention_on
        cores = [
            it
            for it in self._salient
            if it.area < TUNING.core_area * figure.area
            and it.share_in(figure.mask) > 0.5
            and drawn(it.mask) > TUNING.core_attention * drawn(figure.mask)
        ]
        return max([figure, *cores], key=lambda it: it.soundness)

    def _with_attachments(self, things: list[Thing]) -> list[Thing]:
        """Add what they wear, hold or ride, but no other figure, and no scenery."""
        own, attention = union(things), self._saliency.attention
        rivals = self._rivals(own)
        gear = [it for it in self._gear if it.touches(own) and it.area < own.sum()]
        candidates = [
            it
            for it in self._candidates
            if it.touches(own)
            and not _is_scenery(it.mask)
            and attention[it.mask].mean() > TUNING.attachment_attention * attention[own].mean()
            and not any(_collide(it, rival) for rival in rivals)
        ]
        return self._cover(things + gear, candidates)

    def _cover(self, things: list[Thing], candidates: list[Thing]) -> list[Thing]:
        """Add candidates, the best first, while each covers more that is salient than is not."""
        worth = self._saliency.foreground - TUNING.salient_level
        while candidates:
            covered = union(things) if things else np.zeros(worth.shape, bool)
            free = ~dilate(covered, 1)
            gains = [worth[it.mask & free].sum() * it.quality for it in candidates]
            if max(gains) <= TUNING.least_gain * (1 - TUNING.salient_level) * covered.sum():
                break
            things = [*things, candidates[int(np.argmax(gains))]]
        return things

    def _rivals(self, own: Mask) -> list[Thing]:
        return [it for it in self._figures if it.share_in(own) < 0.5]

    def _completed(self, things: list[Thing], rivals: list[Thing]) -> list[Thing]:
        """Attention may dwell on a flower's heart. Add the whole, if that stands out more."""
        own = union(things)
        whole = self._enclosing(own)
        if (
            whole is None
            or _is_scenery(whole.mask)
            or any(_collide(whole, rival) for rival in rivals)
        ):
            return things
        likeness = self._likeness_to_surround(own | whole.mask)
        is_better = likeness < self._likeness_to_surround(own) - TUNING.least_completion_gain
        is_distinct = whole.soundness - likeness > TUNING.least_completion_evidence
        return [*things, whole] if is_better and is_distinct else things

    def _enclosing(self, own: Mask) -> Thing | None:
        """Outline the enclosed region that has most of a mask."""
        labels = label_components(opening(self._saliency.enclosed, 1))
        areas = np.bincount(labels[own], minlength=2)[1:]
        if not areas.any():
            return None
        region = labels == areas.argmax() + 1
        box = box_of(region)
        readings = self._outliner.readings(box=box)
        readings += self._outliner.readings(innermost(region), box)
        weight = TUNING.agreement_weight
        return max(readings, key=lambda it: it.soundness + weight * overlap(it.mask, region))

    def _likeness_to_surround(self, mask: Mask) -> float:
        surround = dilate(mask, TUNING.surround[1]) & ~dilate(mask, TUNING.surround[0])
        return self._saliency.likeness(mask, surround) if surround.any() else 1.0

    def _evidence(self, things: list[Thing]) -> float:
        """A subject has a sure outline, is unlike what is round it, and draws attention."""
        mask, attention = union(things), self._saliency.attention
        rest = ~dilate(mask, TUNING.surround[0])
        if _is_scenery(mask) or not (mask.any() and rest.any()):
            return -np.inf
        density = attention[mask].mean() / attention[rest].mean()
        distinctness = things[0].soundness - self._likeness_to_surround(mask)
        return distinctness + TUNING.density_weight * float(np.log(density))


def _without_repeats(things: list[Thing]) -> list[Thing]:
    """DETR may give one figure several boxes, of which the worse take in background."""
    kept: list[Thing] = []
    for thing in sorted(things, key=lambda it: -it.soundness):
        if all(overlap(thing.mask, it.mask) < TUNING.repeat_overlap for it in kept):
            kept.append(thing)
    return kept


def _is_scenery(mask: Mask) -> bool:
    """Ground, water and hills run from side to side, and a texture lines the rim."""
    sides = [mask[:, :2].any(axis=1).mean(), mask[:, -2:].any(axis=1).mean()]
    rim = np.mean([*sides, mask[:2].any(axis=0).mean(), mask[-2:].any(axis=0).mean()])
    return bool(min(sides) > TUNING.scenery_sides or rim > TUNING.scenery_rim)


def _collide(first: Thing, second: Thing) -> bool:
    return max(first.share_in(second.mask), second.share_in(first.mask)) > 0.5


def _is_held(thing: Thing, point: Doubles, figure: Thing) -> bool:
    is_before = (figure.box[:2] < point).all() and (point < figure.box[2:]).all()
    is_small = thing.area < TUNING.largest_held * figure.area
    return bool(is_before and is_small and thing.touches(figure.mask))
