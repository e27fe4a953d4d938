"""SAM 2.1's image encoder: a Hiera transformer and a feature pyramid (Ravi et al., 2024).

A map of features is a matrix here, with a row for each place in a square, in reading order.
"""

from typing import NamedTuple

import numpy as np

from vidbw.frames import Floats, Size
from vidbw.imaging import resize
from vidbw.networks.graph import Graph, Tensor

_BACKBONE = "vision_encoder.backbone"
_HEAD_WIDTH, _PYRAMID_CHANNELS = 96, 256


class _Block(NamedTuple):
    channels: int
    window: int | None
    """The side of the squares within which it attends. None is the whole picture."""
    halves: bool = False


_STAGES = (
    [_Block(96, 8)],
    [_Block(192, 8, halves=True), _Block(192, 4)],
    [_Block(384, 4, halves=True), *[_Block(384, 14), _Block(384, None)] * 3],
    [_Block(768, 14, halves=True), _Block(768, 7)],
)


def feature_pyramid(image: Tensor, positions: Tensor) -> list[Tensor]:
    """Return features at strides 4, 8 and 16. Windows fit if the side is a multiple of 224."""
    patches = image.convolve(f"{_BACKBONE}.patch_embed.projection", stride=4, padding=3)
    side = patches.length(2)
    features = (patches + positions).reshape(_STAGES[0][0].channels, -1).transpose(1, 0)
    levels, number = [], 0
    for stage, blocks in enumerate(_STAGES):
        for block in blocks:
            features = _transform(features, f"{_BACKBONE}.blocks.{number}", block, side)
            side, number = side // 2 if block.halves else side, number + 1
        levels.append(features.linear(f"vision_encoder.neck.convs.{3 - stage}"))
    *fine, middle, coarse = levels
    merged = middle.reshape(side, 2, side, 2, -1) + coarse.reshape(side, 1, side, 1, -1)
    return [*fine, merged.reshape(-1, _PYRAMID_CHANNELS)]


class PositionCodes:
    """The learnt codes of the patches' places: one stretched over the picture, and one tiled."""

    def __init__(self, graph: Graph) -> None:
        self._whole = graph.weight(f"{_BACKBONE}.pos_embed")[0]
        self._tile = graph.weight(f"{_BACKBONE}.pos_embed_window")[0]

    def at(self, side: int) -> Floats:
        """Return them for a picture of `side` pixels, with the channels first."""
        size = Size(side // 4, side // 4)
        planes = np.stack([resize(plane, size, "cubic") for plane in self._whole])
        tiles = np.tile(self._tile, (size.width // self._tile.shape[1],) * 2)
        return np.asarray(planes + tiles, np.float32)


def _transform(features: Tensor, layer: str, block: _Block, side: Tensor) -> Tensor:
    normed = features.layer_norm(f"{layer}.layer_norm1")
    if block.halves:
        features = _max_pool(normed.linear(f"{layer}.proj"), side, block.channels)
    features += _window_attention(normed, f"{layer}.attn", block, side)
    hidden = features.layer_norm(f"{layer}.layer_norm2").linear(f"{layer}.mlp.proj_in")
    return features + hidden.apply("Gelu").linear(f"{layer}.mlp.proj_out")


def _window_attention(features: Tensor, layer: str, block: _Block, side: Tensor) -> Tensor:
    window, channels = block.window or side, block.channels
    count = side // block.window if block.window else 1
    windows = features.reshape(count, window, count, -1).transpose(0, 2, 1, 3)
    windows = windows.reshape(-1, features.length(1))
    weights, biases = (
        np.split(features.graph.weight(f"{layer}.qkv.{part}"), 3) for part in ("weight", "bias")
    )
    queries, keys, values = map(windows.affine, weights, biases)
    if block.halves:
        queries, window = _max_pool(queries, window, channels), window // 2
    batch = count * count if isinstance(count, Tensor) else 1
    queries, keys, values = (it.reshape(batch, -1, channels) for it in (queries, keys, values))
    attended = queries.attend(keys, values, channels // _HEAD_WIDTH)
    rows = attended.reshape(count, count, window, -1).transpose(0, 2, 1, 3)
    return rows.reshape(-1, channels).linear(f"{layer}.proj")


def _max_pool(features: Tensor, side: int | Tensor, channels: int) -> Tensor:
    rows = features.reshape(-1, 2, side, channels)
    columns = rows.slice(1, 0, 1).apply("Max", rows.slice(1, 1, 2)).reshape(-1, 2, channels)
    return columns.slice(1, 0, 1).apply("Max", columns.slice(1, 1, 2)).reshape(-1, channels)
