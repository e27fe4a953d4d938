"""Each graph does its network's job. benchmarks/networks.py compares the numbers."""

import os

import numpy as np
import pytest

from vidbw.frames import Size
from vidbw.networks.catalogue import DINO
from vidbw.networks.detr import Detr
from vidbw.networks.dino import Dino
from vidbw.networks.graph import Graph
from vidbw.networks.sam import Sam

pytestmark = pytest.mark.usefixtures("weights")


def test_a_graph_computes_what_numpy_does(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    random = np.random.default_rng(0)
    rows, weight, bias = (random.random(it, np.float32) for it in ((6, 300), (200, 300), 200))
    graph = Graph(DINO)
    result = graph.input().affine(weight, bias).apply("LeakyRelu", alpha=0.5)
    session = graph.compile([result.reshape(result.length(0) // 2, -1).slice(1, -150, -1)])
    for count in (6, 2):
        expected = (rows[:count] @ weight.T + bias).reshape(count // 2, -1)[:, -150:-1]
        np.testing.assert_allclose(session(rows[:count])[0], expected, rtol=1e-5)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_sam_outlines_a_disc_at_any_size():
    sam = Sam()
    for side in (224, 448):
        rows, columns = np.indices((side, side)) / side
        disc = np.hypot(columns - 0.6, rows - 0.3) < 0.2
        encoding = sam.encode(np.where(disc, 220, 40).astype(np.uint8), side)
        for prompt in ({"points": [(0.6, 0.3)]}, {"box": (0.4, 0.1, 0.8, 0.5)}):
            logits, quality = sam.decode(encoding, **prompt)
            assert ((logits[0] > 0) == disc[2::4, 2::4]).mean() > 0.98
            assert 0.8 < quality[0] <= 1


def test_detr_finds_the_astronaut(astronaut):
    boxes, probabilities = Detr().detect(astronaut, Size(400, 390))
    person = probabilities[:, 1].argmax()
    assert probabilities[person, 1] > 0.95
    np.testing.assert_allclose(boxes[person], [0.04, 0.03, 0.71, 1], atol=0.05)


def test_dino_finds_the_suit_like_itself(astronaut):
    features, attention = Dino().describe(astronaut, Size(16, 20))
    np.testing.assert_allclose(attention.sum(axis=(1, 2)), 1, rtol=1e-4)
    units = features / np.linalg.norm(features, axis=2, keepdims=True)
    sleeve, shoulder, flag = units[13, 2], units[11, 10], units[3, 1]
    assert sleeve @ shoulder > sleeve @ flag + 0.2
