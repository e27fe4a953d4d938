"""The three kinds of model, and how settings and examples choose among them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from vidbw.contouring.examples import Example, prepare_example
from vidbw.contouring.learned import LearnedModel, artificial_model
from vidbw.contouring.patterns import ALL_LEVELS, PatternModel
from vidbw.contouring.reference import ReferenceModel
from vidbw.contouring.training import fit_learned
from vidbw.errors import UsageError, VidbwError
from vidbw.frames import checked_pixels
from vidbw.settings.contours import DEFAULT_SIZE, MAX_SIZE, MIN_SIZE, ContoursSettings
from vidbw.settings.effects import RunContext, warn_of_no_effect

ContourModel: TypeAlias = LearnedModel | PatternModel | ReferenceModel

_KINDS: dict[str, type[ContourModel]] = {
    "learned": LearnedModel,
    "patterns": PatternModel,
    "reference": ReferenceModel,
}


def learn_contours(
    examples: Iterable[tuple[ArrayLike, ArrayLike]], **settings: Any
) -> ContourModel:
    """Learn from (photograph, drawing) pairs which contours to find.

    Args:
        examples: Pairs of uint8 pictures of one size. A drawing is its photograph with lines over
            it in one colour, or lines on a plain ground. A sequence is read a pair at a time,
            three times over, so one that loads on demand keeps memory flat.
        **settings: Those of `contours`. The ones that matter are `method`, `size` and `patch_size`.

    Returns:
        A model for `contours` and `save_contour_model`.

    Raises:
        UsageError: A setting is wrong, or the examples are not pairs of pictures.
        VidbwError: A drawing has no lines, or does not belong to its photograph.
    """
    chosen = ContoursSettings.of(**settings)
    warn_of_no_effect(chosen, RunContext(makes_pixels=False))
    pairs = examples if isinstance(examples, Sequence) else list(examples)

    def example(index: int) -> Example:
        if len(pair := pairs[index]) != 2:
            raise UsageError("examples must be pairs: [(photograph, drawing), ...]")
        photo, drawing = map(checked_pixels, pair)
        try:
            return prepare_example(photo, drawing, chosen.size or DEFAULT_SIZE)
        except VidbwError as error:
            raise VidbwError(f"example {index}: {error}") from None

    return model_for(chosen, fit_model(len(pairs), example, chosen) if pairs else None)


def fit_model(
    count: int, example: Callable[[int], Example], settings: ContoursSettings
) -> ContourModel:
    """Fit the settings' method to `example(0)` up to `example(count - 1)`."""
    size = settings.size or DEFAULT_SIZE
    if settings.method == "patches":
        return ReferenceModel.of(map(example, range(count)), size, settings.patch_size)
    return fit_learned(count, example, size, artificial_model())


def model_for(settings: ContoursSettings, model: ContourModel | None) -> ContourModel:
    """Return `model`, or else the method's artificial patterns, as the settings adjust it."""
    if model is None:
        patches = settings.method == "patches"
        model = PatternModel(DEFAULT_SIZE, settings.patch_size) if patches else artificial_model()
    elif not isinstance(model, ContourModel):
        raise UsageError("a model must come from learn_contours or load_contour_model")
    if settings.method == "patches" and isinstance(model, LearnedModel):
        raise UsageError("the model is of the method `learned`; leave the method out")
    if settings.levels:
        if not isinstance(model, PatternModel):
            raise UsageError("levels choose among the artificial patterns; leave the example out")
        model = replace(model, levels=tuple(n for n in ALL_LEVELS if n in settings.levels))
    return replace(model, size=settings.size) if settings.size else model


def model_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> ContourModel:
    """Rebuild a saved model of any kind, or raise a VidbwError if it is damaged."""
    kind, size = _KINDS.get(str(arrays["method"])), arrays["size"]
    if kind is None or size.shape or not MIN_SIZE <= size <= MAX_SIZE:
        raise VidbwError("its method or size is damaged")
    return kind.from_arrays(arrays)
