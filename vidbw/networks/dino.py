"""DINOv2 (Oquab et al., 2023): features that say which patches show the same kind of thing."""

from typing import NamedTuple

import cv2
import numpy as np

from vidbw.frames import Floats, Pixels, Size
from vidbw.networks.catalogue import DINO
from vidbw.networks.graph import Graph, Tensor, normalized

_PATCH, _CHANNELS, _HEADS, _LAYERS, _TRAINED_GRID = 14, 384, 6, 12, 37


class PatchFeatures(NamedTuple):
    """What the network makes of a picture."""

    features: Floats
    """(rows, columns, 384)"""
    attention: Floats
    """(6, rows, columns): where each head of the class token looks, in the last layer."""


class Dino:
    """The small vision transformer, for pictures of any shape."""

    def __init__(self) -> None:
        graph = Graph(DINO)
        codes = graph.weight("embeddings.position_embeddings")[0]
        self._codes = codes[1:].T.reshape(_CHANNELS, _TRAINED_GRID, _TRAINED_GRID)
        patches = graph.input().convolve("embeddings.patch_embeddings.projection", _PATCH)
        patches = (patches + graph.input()).reshape(_CHANNELS, -1).transpose(1, 0)
        class_token = graph.weight("embeddings.cls_token")[0] + codes[:1]
        tokens = graph.apply("Concat", class_token, patches, axis=0)
        for number in range(_LAYERS):
            tokens, queries, keys = _transform(tokens, f"encoder.layer.{number}")
        self._run = graph.compile([tokens.layer_norm("layernorm"), queries, keys])

    def describe(self, pixels: Pixels, grid: Size) -> PatchFeatures:
        """Return the features of a grey or RGB picture that is cut into `grid` patches."""
        codes = [cv2.resize(plane, grid, interpolation=cv2.INTER_CUBIC) for plane in self._codes]
        tokens, queries, keys = self._run(normalized(pixels, grid.scaled(_PATCH)), np.stack(codes))
        width = _CHANNELS // _HEADS
        query, keys = queries[0, 0].reshape(_HEADS, width), keys[0, 1:].reshape(-1, _HEADS, width)
        logits = np.einsum("hc,phc->hp", query, keys) / width**0.5
        attention = np.exp(logits - logits.max(axis=1, keepdims=True))
        attention /= attention.sum(axis=1, keepdims=True)
        features = tokens[1:].reshape(*grid.shape, -1)
        return PatchFeatures(features, attention.reshape(_HEADS, *grid.shape))


def _transform(tokens: Tensor, layer: str) -> tuple[Tensor, Tensor, Tensor]:
    """Return the tokens after one layer, with its queries and keys."""
    weight = tokens.graph.weight
    normed = tokens.layer_norm(f"{layer}.norm1")
    queries, keys, values = (
        normed.linear(f"{layer}.attention.attention.{name}").reshape(1, -1, _CHANNELS)
        for name in ("query", "key", "value")
    )
    attended = queries.attend(keys, values, _HEADS).reshape(-1, _CHANNELS)
    attended = attended.linear(f"{layer}.attention.output.dense")
    tokens += attended * weight(f"{layer}.layer_scale1.lambda1")
    hidden = tokens.layer_norm(f"{layer}.norm2").linear(f"{layer}.mlp.fc1").apply("Gelu")
    tokens += hidden.linear(f"{layer}.mlp.fc2") * weight(f"{layer}.layer_scale2.lambda1")
    return tokens, queries, keys
