"""Our boosted trees beside LightGBM and scikit-learn, on the tracker's own training sets.

    uv run --with lightgbm --with scikit-learn python benchmarks/learner.py [--repeats N]

The tracker is trained on samples/pets.mp4, and the tables that its two final stages are fitted to
are kept. Every fifth run of 2,000 rows is held out, so that few neighbours of a held-out pixel are
trained on. Each learner gets the same number of trees, depth, learning rate, L2 penalty, bins and
share of features, and one thread. Times are CPU times, the best of the repeats. Prediction is timed
on whichever memory layout is faster for the learner, and also in calls of 3,000 rows, which is
about one person. Ratios are to our trees.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from time import process_time
from unittest.mock import patch

import lightgbm
import numpy as np
from footage import SAMPLES
from PIL import Image
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from vidbw import open_source
from vidbw.learner import fit_boosted_trees
from vidbw.outlines import Outline
from vidbw.tracking.segmentation import classifier, learn_scene

DEPTH, L2_PENALTY, BINS, FEATURE_FRACTION = 6, 5.0, 64, 0.5
HELD_OUT_RUN, REGION_ROWS = 2000, 3000

IMPORTS = {
    "vidbw": "vidbw.learner",
    "LightGBM": "lightgbm",
    "scikit-learn": "sklearn.ensemble",
}


def ours(features, labels, weights, trees, learning_rate):
    options = {"depth": DEPTH, "l2_penalty": L2_PENALTY, "feature_fraction": FEATURE_FRACTION}
    return fit_boosted_trees(
        features, labels, weights, trees=trees, learning_rate=learning_rate, **options
    ).predict


def light(features, labels, weights, trees, learning_rate, **extra):
    options = {
        "objective": "binary",
        "learning_rate": learning_rate,
        "max_depth": DEPTH,
        "num_leaves": 2**DEPTH,
        "lambda_l2": L2_PENALTY,
        "max_bin": BINS,
        "feature_fraction": FEATURE_FRACTION,
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    booster = lightgbm.train(
        options | extra, lightgbm.Dataset(features, labels, weight=weights), trees
    )
    return partial(booster.predict, raw_score=True, num_threads=1)


def scikit(features, labels, weights, trees, learning_rate):
    model = HistGradientBoostingClassifier(
        learning_rate=learning_rate,
        max_iter=trees,
        max_depth=DEPTH,
        max_leaf_nodes=2**DEPTH,
        l2_regularization=L2_PENALTY,
        max_bins=BINS,
        max_features=FEATURE_FRACTION,
        early_stopping=False,
        random_state=0,
    )
    return model.fit(features, labels, weights).decision_function


LEARNERS = {
    "vidbw": ours,
    "LightGBM": light,
    # Our trees sample rows by their gradient, and this is LightGBM's way of doing so.
    "LightGBM, GOSS": partial(light, data_sample_strategy="goss"),
    "scikit-learn": scikit,
}


def training_sets() -> list:
    """The calls that fit the final stages. The draft's come before them."""
    frames = list(open_source(SAMPLES / "pets.mp4").frames())
    outline = Outline(np.array(Image.open(SAMPLES / "pets-outline.png"), np.int32))
    with patch.object(classifier, "fit_boosted_trees", wraps=fit_boosted_trees) as fit:
        learn_scene([(frames[0].pixels, outline)], frames[::2])
    return fit.call_args_list[-2:]


def best(work: Callable[[], object], repeats: int) -> tuple[float, object]:
    seconds = []
    for _ in range(repeats):
        start = process_time()
        result = work()
        seconds.append(process_time() - start)
    return min(seconds), result


def predict_in_parts(predict: Callable, parts: list[np.ndarray]) -> list[np.ndarray]:
    return [predict(part) for part in parts]


def compare(features, labels, weights, repeats: int, **options) -> None:
    held = np.arange(len(labels)) // HELD_OUT_RUN % 5 == 0
    weights = weights / weights.mean()
    train = np.asfortranarray(features[~held]), labels[~held], weights[~held]
    print(f"\n{options['trees']} trees, {train[0].shape[0]} rows of {train[0].shape[1]} features")
    print(f"{'':16}{'fit, s':>15}{'predict, ns/row':>20}{'in regions':>20}  log loss  errors")
    first = None
    for name, learner in LEARNERS.items():
        fit_time, predict = best(partial(learner, *train, **options), repeats)
        times = [fit_time]
        for rows in (len(features), REGION_ROWS):
            parts = np.array_split(features, len(features) // rows)
            layouts = ([np.array(part, order=order) for part in parts] for order in "CF")
            runs = (best(partial(predict_in_parts, predict, each), repeats) for each in layouts)
            times.append(min(seconds for seconds, _ in runs) * 1e9 / len(features))
        first = first or times
        fit, whole, regions = np.divide(times, first)
        margins = predict(features[held]) * np.where(labels[held], 1, -1)
        loss = np.average(np.logaddexp(0, -margins), weights=weights[held])
        errors = np.average(margins < 0, weights=weights[held])
        print(
            f"{name:16}{times[0]:7.2f} ({fit:4.1f}x){times[1]:12.0f} ({whole:4.1f}x)"
            f"{times[2]:12.0f} ({regions:4.1f}x){loss:10.4f}{errors:8.2%}"
        )


def import_time(module: str, repeats: int) -> float:
    """CPU seconds in a new process that has loaded NumPy and numba, as the tracker has anyway."""
    # LightGBM loads scikit-learn if it can, and would not find it among our dependencies.
    hide = "sys.modules['sklearn'] = None" if module == "lightgbm" else "pass"
    code = (
        f"import sys, time, numpy, numba; {hide}; start = time.process_time(); "
        f"import {module}; print(time.process_time() - start)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(repeats))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--repeats", type=int, default=2, help="the best of these counts")
    repeats = parser.parse_args().repeats
    with threadpool_limits(1):
        for call in training_sets():
            compare(*call.args, repeats, **call.kwargs)
    print()
    for name, module in IMPORTS.items():
        print(f"import {name:13}{import_time(module, repeats):6.2f} s")
