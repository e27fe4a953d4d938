"""The kinds of thing that the detector knows, and that move."""

import difflib
import re

from vidbw.errors import UsageError

KINDS = {
    "person": 1,
    "bicycle": 2,
    "car": 3,
    "motorcycle": 4,
    "airplane": 5,
    "bus": 6,
    "train": 7,
    "truck": 8,
    "boat": 9,
    "bird": 16,
    "cat": 17,
    "dog": 18,
    "horse": 19,
    "sheep": 20,
    "cow": 21,
    "elephant": 22,
    "bear": 23,
    "zebra": 24,
    "giraffe": 25,
}
"""Each with its category id in COCO."""

_SYNONYMS = {
    "people": "person",
    "pedestrian": "person",
    "human": "person",
    "bike": "bicycle",
    "motorbike": "motorcycle",
    "aeroplane": "airplane",
    "plane": "airplane",
    "lorry": "truck",
    "lorries": "truck",
    "busses": "bus",
    "ship": "boat",
    "cattle": "cow",
}
_SPELLINGS = {
    word + ending: kind
    for word, kind in ({kind: kind for kind in KINDS} | _SYNONYMS).items()
    for ending in ("", "es" if word.endswith("s") else "s")
}


def parse_kinds(names: object) -> tuple[str, ...]:
    """Return the keys of `KINDS` that a text such as "People, cars" names, or a list of texts."""
    texts = names if isinstance(names, list | tuple | set) else [] if names is None else [names]
    words = re.findall(r"[^\s,;+&]+", " ".join(map(str, texts)).lower())
    if texts and not words:
        raise UsageError(f"name a kind to find. The kinds are {', '.join(KINDS)}.")
    kinds = {_kind(word) for word in words if word != "and" or len(words) == 1}
    return tuple(kind for kind in KINDS if kind in kinds)


def _kind(word: str) -> str:
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    nearest = difflib.get_close_matches(word, _SPELLINGS, n=1, cutoff=0.8)
    advice = f"did you mean {_SPELLINGS[nearest[0]]!r}?" if nearest else "outline one instead."
    raise UsageError(f"unknown kind {word[:40]!r}; {advice} The kinds are {', '.join(KINDS)}.")
